"""A guard skips itself on a healthy GPU that cannot run it, and only there."""

import pytest

from support import ROOT, build, run_pack, write_repro

SIZE, WATCHDOG, MPS = (f"FAKE_CUDA_ATTRIBUTE_{number}" for number in (16, 17, 133))
WIDEST_GRID = ("grid-launch-shapes", "widest-grid")
DEVICE_LAUNCH = ("grid-launch-under-debugger", "device-launch")


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("guards") / "pack", only="grid-launch-*")


@pytest.mark.parametrize(
    ("case", "gpu", "reason"),
    [
        (WIDEST_GRID, {SIZE: 132}, None),
        (WIDEST_GRID, {SIZE: 170, WATCHDOG: 1}, "watchdog"),
        (WIDEST_GRID, {SIZE: 16}, "too small"),
        (DEVICE_LAUNCH, {}, None),
        (DEVICE_LAUNCH, {MPS: 1}, "MPS"),
    ],
)
def test_a_guard_asks_what_the_gpu_can_do(case, gpu, reason, pack, fake_gpu, tmp_path):
    repro, shape = case
    ran = run_pack(pack, tmp_path / "results.jsonl", "--only", repro, env=fake_gpu | gpu)
    (cell,) = [cell for cell in ran.cells(repro) if cell.shape == shape]
    assert (cell.verdict == "skipped") == bool(reason), ran.output
    assert reason is None or reason in cell.reason


SEES_GPUS = """\
#include <cstdlib>
extern "C" int look(int* seen) {
  const char* list = getenv("CUDA_VISIBLE_DEVICES");
  *seen = list[1] == ',' && list[2] != list[0] && list[3] == 0;
  return 0;
}
"""
WANTS_TWO = """\
#include "repro.hpp"
REPRO(two) {
  const auto seen = gpu.host_output<int>(1);
  gpu.call("look", seen);
  EXPECT_HOLDS(seen, {1});
}
"""


def test_only_a_repro_with_a_peer_sees_a_second_gpu(fake_gpu, tmp_path):
    for name, peer in (("paired", "true"), ("alone", "false")):
        settings = f'routes = ["sass"]\npeer = {peer}'
        write_repro(tmp_path, name, SEES_GPUS, WANTS_TWO, kind="runtime", settings=settings)
    pack = build(tmp_path, tmp_path / "pack")

    def run(gpus):
        return run_pack(pack, tmp_path / "r.jsonl", env=fake_gpu | {"FAKE_CUDA_GPUS": gpus})

    three = run("90,90,90")
    assert [cell.verdict for cell in three.cells("paired")] == ["pass"] * 3, three.output
    assert three.verdicts("alone") == {"regressed"}
    assert "needs a second GPU" in run("90").cells("paired")[0].reason
