#include "repro.hpp"

namespace {

void end_captures(repro::Gpu& gpu, int inner_first) {
  constexpr int not_supported = 801;
  const auto status = gpu.try_call("end_nested_captures", inner_first, gpu.output<int>(1));
  if (status.code == not_supported) {
    gpu.skip("this GPU has no conditional nodes");
  }
  EXPECT_STATUS("ends", status, 0);
}

}  // namespace

REPRO(inner_first) { end_captures(gpu, 1); }

REPRO(outer_first) { end_captures(gpu, 0); }
