#include "repro.hpp"

REPRO(nvrtc_debug_state_leaks) {
  EXPECT_MATCH("the kernel", build.listing(), R"(\.entry pick)");
  // cvta.param gives a generic address, which ld.param does not take.
  EXPECT_NO_MATCH("generic address read as a parameter address", build.listing(),
                  R"(cvta\.param.*ld\.param[^;]*\[%)");
}
