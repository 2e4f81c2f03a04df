// The two ways in which a launch ends early.
#pragma once

#include <stdexcept>

namespace repro::interpreter {

/// The interpreter does not know what a GPU would do. Never a pass, and never a failure.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfSteps : public Refusal {
 public:
  OutOfSteps() : Refusal("the budget of steps is spent") {}
};

/// Every GPU would stop with this error.
struct Fault {
  int code;
};

constexpr int invalid_value = 1;
constexpr int illegal_address = 700;
constexpr int misaligned_address = 716;

}  // namespace repro::interpreter
