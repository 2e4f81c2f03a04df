"""What each compiler promises to the commands: nvcc's flags in, a stage or a script out."""

import pytest

from cuda_repros.toolchain.choosing import open_compiler
from support import ROOT, call

CRASHES_PTXAS = (ROOT / "repros/ptxas/bf16-min-chain-crash/repro.cu").read_text()
SCALED = 'extern "C" __global__ void k(float* x) { *x *= FACTOR; }\n'
OTHERS = ["ptxas", "nvrtc", "nvjitlink", "clang-23"]


def outcome_of(name, folder, source, *flags):
    (folder / "a b.cu").write_text(source)
    return open_compiler(name, "12.6.85").run(["-arch=sm_90", *flags, "a b.cu"], folder).outcome


@pytest.mark.parametrize("name", OTHERS)
def test_a_script_builds_what_run_does(tmp_path, name):
    flags = ["-D", "FACTOR=(1 + 2)", "-Xptxas", "-O1", "-Xcompiler", "-fPIC", "-cubin"]
    assert outcome_of(name, tmp_path, SCALED, *flags).status == "ok"
    cubin = tmp_path / "a b.cubin"
    built = cubin.rename(tmp_path / "first").read_bytes()
    script = open_compiler(name, "12.6.85").script(["-arch=sm_90", *flags, "a b.cu"])
    for file, text in script.files.items():
        (tmp_path / file).write_text(text)
    done = call(
        "bash", "-c", f"{script.setup}\n{script.command}", env=script.variables, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert cubin.read_bytes() == built


@pytest.mark.parametrize(
    ("name", "source", "flags", "told"),
    [
        ("nvrtc", CRASHES_PTXAS, [], ("failed", "ptxas", 11)),
        ("nvrtc", SCALED, [], ("failed", "front-end", 0)),
        ("nvrtc", "#include <cstdio>\n", [], ("failed", "preprocessor", 0)),
        ("nvrtc", SCALED, ["--no-such-flag"], ("error", "", 0)),
        (
            "nvjitlink",
            "__device__ int f(); __global__ void k() { f(); }",
            [],
            ("failed", "nvjitlink", 0),
        ),
        ("clang-23", '#include "absent.h"\n', [], ("failed", "preprocessor", 0)),
        ("clang-23", SCALED, [], ("failed", "clang-front-end", 0)),
        ("clang-23", '__global__ void k() { asm("nonsense;"); }', [], ("failed", "ptxas", 0)),
        ("clang-23", SCALED, ["--no-such-flag"], ("error", "", 0)),
    ],
)
def test_a_failure_names_its_stage(tmp_path, name, source, flags, told):
    outcome = outcome_of(name, tmp_path, source, "-cubin", *flags)
    assert (outcome.status, outcome.stage, outcome.signal) == told


def test_nvrtc_instantiates_a_named_template(tmp_path):
    source = "template <int N> __global__ void k(int* x) { *x = N; }\n"
    assert outcome_of("nvrtc", tmp_path, source, "-ptx", "--name-expression=k<7>").status == "ok"
    assert ".entry _Z1kILi7EEvPi" in (tmp_path / "a b.ptx").read_text()


def test_nvjitlink_inlines_across_files_only_with_lto(tmp_path):
    (tmp_path / "f.cu").write_text('extern "C" __device__ int callee() { return 7; }\n')
    source = 'extern "C" __device__ int callee(); __global__ void k(int* x) { *x = callee(); }\n'
    for flags, kept in (([], True), (["-dlto"], False)):
        assert outcome_of("nvjitlink", tmp_path, source, *flags, "-o", "out", "f.cu").status == "ok"
        assert (b".text.callee" in (tmp_path / "out").read_bytes()) == kept
