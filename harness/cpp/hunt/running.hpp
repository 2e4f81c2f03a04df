// Runs a module's kernels, in the interpreter or on a GPU, and compares them with the evaluator.
#pragma once

#include "data.hpp"

namespace hunt {

struct Outcome {
  /// right; wrong; fault; endless; refused, by the interpreter; or unvetted, for want of a program.
  std::string state;
  LaneMask wrong = 0;
  std::string detail{};
  Bytes got{};
};

struct Images {
  std::string cubin;
  std::string program;  // The cubin for the interpreter, or empty.
  std::string ptx;      // If it is not empty, the GPU runs this in place of the cubin.
  int jit_level = 4;
};

std::vector<Outcome> interpret(std::span<const Kernel> kernels, const std::string& program);

/// It launches only what is sure to end, or has ended in the interpreter. A fault is a
/// DriverError, after which this process is of no more use.
std::vector<Outcome> run_on_gpu(std::span<const Kernel> kernels, const Images& images);

}  // namespace hunt
