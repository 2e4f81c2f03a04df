// A kernel that needs no toolkit, on which a GPU, the sanitizer and the debugger prove themselves.
#pragma once

#include <cstddef>

#include "gpu/module.hpp"

namespace repro {

class Canary {
 public:
  static constexpr int answer = 42;

  /// Has the driver compile the kernel `canary`, in the current context.
  Canary();
  /// The kernel stores the answer so many bytes into a buffer of one int, which is returned.
  [[nodiscard]] int run(std::size_t offset) const;

 private:
  Module module_;
  CUfunction kernel_ = nullptr;
};

/// For a tool: writes just past the buffer, but inside its page, so the GPU does not fault.
void run_canary_out_of_bounds(int gpu);

}  // namespace repro
