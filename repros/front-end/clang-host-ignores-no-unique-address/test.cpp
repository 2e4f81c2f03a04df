#include "repro.hpp"

// GCC and clang both make a View of 4 bytes, in every standard.
REPRO(clang_host_ignores_no_unique_address) {
  EXPECT_MATCH("a parameter of the host's size", build.listing(), R"(read_size_param_0\[4\])");
}
