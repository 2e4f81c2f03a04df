#include "repro.hpp"

REPRO(move_assignment_changes_layout) {
  const auto out = gpu.output<int>(1);
  gpu.call("compare_sizes", out);
  EXPECT_HOLDS(out, {1});
}
