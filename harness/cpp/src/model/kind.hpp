// The kinds of cell: what its image is, and so what can be done with it.
#pragma once

#include <cstdint>
#include <string>

namespace repro {

enum class Kind : std::uint8_t {
  none,
  compile,  // At most a listing of what was built.
  kernel,   // A module, whose kernels the test launches.
  runtime,  // A shared object that uses the GPU through the CUDA runtime.
  host,     // A shared object that leaves the GPU alone.
  program   // A user's executable.
};

std::string name_of(Kind kind);

constexpr bool has_device_code_to_run(Kind kind) {
  return kind == Kind::kernel || kind == Kind::runtime;
}

}  // namespace repro
