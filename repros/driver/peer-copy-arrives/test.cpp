#include "repro.hpp"

namespace {

void copy_to(repro::Gpu& gpu, int peer) {
  const auto wrong_words = gpu.host_output<int>(1);
  gpu.call("copy_to", peer, wrong_words);
  EXPECT_HOLDS(wrong_words, {0});
}

}  // namespace

REPRO(one_gpu) { copy_to(gpu, 0); }

REPRO(two_gpus) { copy_to(gpu, 1); }
