"""A guard skips itself on a healthy GPU that cannot run it, and only there."""

import pytest

from support import ROOT, build, run_pack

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
