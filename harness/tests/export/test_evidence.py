"""What a report says of a failure that was seen elsewhere, and what its script needs."""

import json
import os
import shutil

import pytest

from cuda_repros.export.evidence import newest_release
from cuda_repros.toolchain.find import resolve_toolkit
from support import call, cli

TOOLKIT = "13.2.51"


def report_on(name, folder, *options):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = cli("export", name, "-o", folder, "--toolkit", TOOLKIT, *options, env=hidden)
    assert done.returncode == 0, done.stderr
    return (folder / "report.md").read_text()


def test_with_no_gpu_a_report_has_what_was_measured(tmp_path):
    report = report_on("max3-drops-negation", tmp_path)
    assert report.startswith("> **Not checked here")
    assert "max3<<<1, 2>>>" in report
    assert r"on an sm\_90 GPU (H100 class), under driver 580.178.04 (CUDA 13.0)" in report
    assert "out: got 24, 70; want 60, 70" in report
    assert "fixed since 13.4.92" in report
    assert "VIMNMX" in report.partition("## SASS")[2]
    assert "## PTX" in report
    assert "Not seen" not in report


def test_interpreted_values_are_labelled(tmp_path):
    report = report_on("signed-shift-range", tmp_path, "--arch", "sm_100")
    actual = report.partition("## Actual behaviour")[2].partition("##")[0]
    assert actual.strip().startswith("Interpreted, and not measured on a GPU")
    assert "out: got 7, 7; want" in actual
    assert "**Newest release.** Interpreted:" in report


@pytest.mark.parametrize(
    ("fails", "said"),
    [
        ({"12.0.76": False, "99.0.1": True}, "99.0.1, the newest that we know, still has the bug."),
        ({"12.0.76": True, "12.1.1": False, "12.2.1": True, "12.4.1": False}, "since 12.4.1. CUDA"),
        ({"12.0.76": True}, "the newest that was tried, still has the bug. CUDA"),
    ],
)
def test_the_newest_release(fails, said):
    assert said in newest_release("nvcc", fails)


def test_a_named_host_compiler_is_the_scripts_too(tmp_path):
    (tmp_path / "a.cu").write_text("#ifdef __clang__\nint a = ;\n#endif\n")
    options = ("-o", tmp_path / "out", "--toolkit", TOOLKIT, "--json")
    done = cli("export", tmp_path / "a.cu", *options, "--", "-ccbin", "clang++-14")
    assert json.loads(done.stdout)["shows_bug"]
    assert "nvcc -ccbin clang++-14 repro.cu" in (tmp_path / "out/report.md").read_text()
    script, nvcc = tmp_path / "out/run.sh", {"NVCC": resolve_toolkit(TOOLKIT).nvcc}
    assert call(script, env=nvcc).returncode == 1
    assert call(script, env=nvcc | {"NVCC_CCBIN": "g++"}).returncode == 0

    (tmp_path / "bin").mkdir()
    for program in ("dirname", "grep", "g++", "gcc"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    lacking = call(script, env=nvcc | {"PATH": os.fspath(tmp_path / "bin")})
    assert lacking.returncode == 2
    assert "cannot tell: this needs clang++-14" in lacking.stdout
