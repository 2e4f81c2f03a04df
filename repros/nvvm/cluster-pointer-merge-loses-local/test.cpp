#include "repro.hpp"

REPRO(cluster_pointer_merge_loses_local) {
  EXPECT_MATCH("the other block's address", build.listing(), R"(mapa\.)");
  // The kernel chooses between two buffers, and never between a value and 0.
  EXPECT_NO_MATCH("0 in place of the block's own address", build.listing(),
                  R"(selp\.b32[[:space:]]+%r[0-9]+, (%r[0-9]+, 0|0, %r[0-9]+),)");
}
