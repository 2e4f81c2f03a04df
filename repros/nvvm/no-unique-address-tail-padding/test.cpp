#include "repro.hpp"

REPRO(constant) {
  const auto out = gpu.output<int>(2);
  gpu.launch("default_packet", {}, out);
  EXPECT_HOLDS(out, {2, 3});
}
