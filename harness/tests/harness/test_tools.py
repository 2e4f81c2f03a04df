"""Cells under the sanitizer, with scripts in its place."""

from pathlib import Path

import pytest

from support import KERNEL, KERNEL_TEST, build, run_pack, write_kernel_repro, write_repro
from support.slurm import wait_until

TEST = (
    KERNEL_TEST.format(name="a")
    + 'REPRO(checked) { EXPECT_NO_MATCH("report", gpu.under_sanitizer("answer"), "Invalid"); }'
)
SCRIPT = """#!/bin/sh
case "$*" in
  --version) echo "Using python3.12"; echo "Version 2025.3.1.0" ;;
  *canary*) echo "{on_canary}" ;;
  *) {on_cell} ;;
esac
"""
CAUGHT = "Invalid __global__ write of size 4 bytes"
UNTRACKED = "and didn't track the launch. Errors might go undetected."


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    settings = 'routes = ["sass"]\ndeadline = 4\n[shapes.checked]\ntool = "compute-sanitizer"'
    write_repro(folder, "a", KERNEL.format(name="a"), TEST, kind="kernel", settings=settings)
    write_kernel_repro(folder, "plain")
    return build(folder, folder / "pack")


@pytest.fixture
def run(pack, fake_gpu, tmp_path):
    def run(*arguments, on_canary=CAUGHT, on_cell='"$@"', **env):
        tool = tmp_path / "sanitizer"
        tool.write_text(SCRIPT.format(on_canary=on_canary, on_cell=on_cell))
        tool.chmod(0o755)
        env |= fake_gpu | {"CUDA_REPROS_COMPUTE_SANITIZER": tool}
        return run_pack(pack, tmp_path / "results.jsonl", *arguments, env=env)

    return run


@pytest.mark.parametrize(
    ("on_canary", "on_cell", "verdict", "checks"),
    [
        (CAUGHT, '"$@"', "pass", []),
        (CAUGHT, '"$@"; echo Invalid read', "regressed", ["report"]),
        (CAUGHT, 'FAKE_CUDA_AS_a=wrong "$@"', "regressed", ["out"]),
        (CAUGHT, "echo never ran it", "regressed", ["compute-sanitizer"]),
        ("Device not supported", '"$@"', "skipped", []),
    ],
)
def test_tool(run, on_canary, on_cell, verdict, checks):
    (cell,) = run(on_canary=on_canary, on_cell=on_cell).cells("a")
    assert (cell.verdict, cell.tool_version) == (verdict, "2025.3.1")
    assert [failure.check for failure in cell.observation.failures] == checks
    assert ("Device not supported" in cell.reason) == (verdict == "skipped")


def test_a_launch_that_the_sanitizer_did_not_track_is_no_pass(run):
    (cell,) = run(on_cell=f'"$@"; echo "{UNTRACKED}"').cells("a")
    assert (cell.verdict, "did not track" in cell.reason) == ("skipped", True)


def test_the_canary_sees_one_gpu_and_none_of_the_users_jit_switches(run):
    seen = "JIT off: $CUDA_DISABLE_PTX_JIT, GPUs: $CUDA_VISIBLE_DEVICES, ordinal: $3"
    ran = run(on_canary=seen, FAKE_CUDA_GPUS="90,90", CUDA_DISABLE_PTX_JIT=1)
    assert {cell.gpu: cell.reason.partition("saying: ")[2] for cell in ran.cells("a")} == {
        gpu: f"JIT off: 0, GPUs: {gpu}, ordinal: 0" for gpu in (0, 1)
    }


def test_the_canary_launches_its_kernel(run, tmp_path):
    ran = run(on_canary=f'$("$@" && echo {CAUGHT})', FAKE_CUDA_LOG=tmp_path / "log")
    assert ran.verdicts("a") == {"pass"}
    assert "canary" in (tmp_path / "log").read_text().split()


def test_a_tool_that_worked_in_the_baseline_must_still_work(run, tmp_path):
    working = run().results.path.rename(tmp_path / "working.jsonl")
    broken = run(on_canary="no").results.path.rename(tmp_path / "broken.jsonl")
    assert run("--baseline", broken, on_canary="no").status == 0
    ran = run("--baseline", working, on_canary="no")
    assert (ran.status, ran.verdicts("a")) == (2, {"error"})
    assert "it worked in the baseline" in ran.output


def test_a_hung_program_does_not_outlive_its_tool(run, tmp_path):
    log = tmp_path / "log"
    ran = run("--only=a", on_cell='"$@"; true', FAKE_CUDA_AS_a="hang", FAKE_CUDA_LOG=log)
    assert ran.cells("a")[0].observation.failures[0].got == "timeout"
    programs = [Path("/proc", pid, "exe") for pid in log.read_text().split()[::2]]
    assert programs
    wait_until(lambda: not any(program.exists() for program in programs), seconds=15)
