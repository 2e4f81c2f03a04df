"""Exports and new repros for each way of compiling, run as their reader would run them."""

import json
import os
import shutil
import subprocess

import pytest

from cuda_repros.export.symptoms import patterns_of
from cuda_repros.toolchain.find import resolve_toolkit
from support import ROOT, build, call, cli, run_pack, write_kernel_repro

OLD, NEW = "12.6.85", "13.2.51"
CRASHING_PTX = (ROOT / "repros/ptxas/bf16-min-chain-crash/repro.ptx").read_text()
WITH_INPUT = """#include <cstdio>
#include <cstring>
int main(int argc, char** argv) {
  int a = 0, b = 0;
  FILE* file = argc == 3 && !strcmp(argv[2], "it's \\"$x\\"") ? fopen(argv[1], "r") : nullptr;
  if (!file || fscanf(file, "%d", &a) != 1 || scanf("%d", &b) != 1) return 3;
  remove(argv[1]);
#ifdef RIGHT
  b = -b;
#endif
  return a + b != 0;
}
"""


def export(*arguments, folder, cwd=None):
    done = cli("export", "-o", folder, "--json", *arguments, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def clean_run(folder, *arguments, **variables):
    """With nothing of ours in its environment."""
    env = {"PATH": "/usr/bin:/bin"} | {name: str(value) for name, value in variables.items()}
    command = [folder / "run.sh", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout.strip().rpartition("\n")[2]


def test_ptx_needs_only_ptxas_and_leaves_its_debugging_data_at_home(tmp_path):
    folder = "".join(f".b8 {byte}\n" for byte in b"/home/bob")
    (tmp_path / "a.ptx").write_text(f"{CRASHING_PTX}.section .debug_info {{\n{folder}}}\n")
    out = tmp_path / "out"
    result = export(tmp_path / "a.ptx", "--toolkit", OLD, "--toolkit", NEW, folder=out)
    assert (result["shows_bug"], result["good_passes"], result["unread"]) == (True, True, [])
    assert ".b8" not in (out / "repro.ptx").read_text()
    assert "ptxas -arch=sm_90 repro.ptx" in (out / "report.md").read_text()

    (tmp_path / "bin").mkdir()
    for program in map(shutil.which, ("dirname", "grep", resolve_toolkit(OLD).ptxas)):
        (tmp_path / "bin" / os.path.basename(program)).symlink_to(program)  # noqa: PTH119
    assert clean_run(out, PATH=tmp_path / "bin")[0] == 1
    assert clean_run(out, PTXAS=resolve_toolkit(NEW).ptxas) == (0, "The bug does not show.")
    (out / "repro.ptx").write_text(CRASHING_PTX.replace("ret;", "nonsense;"))
    assert clean_run(out, PATH=tmp_path / "bin") == (
        2,
        "cannot tell: the build fails in another way",
    )


@pytest.mark.parametrize(
    "command", [("export", "-o", "out"), ("new", "mine", "--catalogue=.", "--from")]
)
def test_source_for_another_compiler_is_no_bug(tmp_path, command):
    (tmp_path / "k.cu").write_text("int f() { return 1; }\n__global__ void k(int* p) { *p = f(); }")
    done = cli(*command, "k.cu", "--toolkit", NEW, cwd=tmp_path)
    assert done.returncode == 2
    assert "--compiler nvrtc" in done.stderr
    assert os.listdir(tmp_path) == ["k.cu"]  # noqa: PTH208


def test_a_file_in_another_language_is_no_bug(tmp_path):
    (tmp_path / "k.ll").write_text("define void @k() { ret void }\n")
    done = cli("export", "k.ll", "-o", "out", "--toolkit", NEW, cwd=tmp_path)
    assert (done.returncode, "neither CUDA nor PTX" in done.stderr) == (2, True)


def test_ptx_that_only_the_driver_fails_on_needs_only_the_driver(tmp_path, fake_gpu):
    (tmp_path / "a.ptx").write_text(CRASHING_PTX)
    crashing = fake_gpu | {"FAKE_CUDA_LOAD": "crash"}
    cli("export", "a.ptx", "-o", "out", "--toolkit", NEW, env=crashing, cwd=tmp_path)
    assert "Stage at fault: driver-jit" in (tmp_path / "out/report.md").read_text()
    assert clean_run(tmp_path / "out", **crashing)[0] == 1
    assert clean_run(tmp_path / "out", **fake_gpu)[0] == 0
    assert clean_run(tmp_path / "out", **fake_gpu, FAKE_CUDA_INIT="100")[0] == 2


def test_a_kernel_of_nvrtc_is_launched_by_the_driver(tmp_path, fake_gpu):
    write_kernel_repro(tmp_path, "a")
    out, options = tmp_path / "out", ("--catalogue", tmp_path, "--compiler", "nvrtc")
    variables = export("a", *options, "--toolkit", NEW, folder=out)["variables"]
    assert clean_run(out, **variables, CUDA_VISIBLE_DEVICES="")[0] == 2
    # NVRTC would not survive the test double, so only the program gets it.
    assert call(out / "repro", env=fake_gpu, cwd=out).returncode == 0
    wrong = call(out / "repro", env=fake_gpu | {"FAKE_CUDA_AS_a": "wrong"}, cwd=out)
    assert (wrong.returncode, wrong.stdout) == (1, "out[0]: got 7, want 42\n")


def test_a_repro_of_nvrtc_is_exported_with_nvrtc(tmp_path):
    result = export("nvrtc-debug-state-leaks", "--toolkit", NEW, folder=tmp_path)
    assert (result["compiler"], result["good_passes"]) == (f"nvrtc {NEW}", True)
    assert clean_run(tmp_path, **result["variables"])[0] == 1


def test_a_missing_folder_or_library_is_no_pass(tmp_path):
    (tmp_path / "system").mkdir()
    (tmp_path / "system/nvrtc.h").write_text("#define BROKEN\n")
    source = "#include <nvrtc.h>\n#ifdef BROKEN\nint a = ;\n#endif\n"
    (tmp_path / "a.cu").write_text(source)
    out, flags = tmp_path / "out", ("--", "-isystem", tmp_path / "system")
    variables = export(tmp_path / "a.cu", "--toolkit", NEW, *flags, folder=out)["variables"]
    assert clean_run(out, **variables)[0] == 1
    status, said = clean_run(out, **variables | {"PATH_1": tmp_path / "absent"})
    assert (status, said.endswith("set PATH_1")) == (2, True)
    if variables.pop("CUDA_LIBRARIES", None):
        lacking = "cannot tell: this toolkit lacks NVRTC; set CUDA_LIBRARIES"
        assert clean_run(out, **variables) == (2, lacking)


def test_a_flag_that_makes_the_code_valid_stays(tmp_path):
    source = "static_assert(__CUDACC_VER_MAJOR__ < 13 && VALID);\n"
    (tmp_path / "a.cu").write_text(f"#ifndef VALID\n#define VALID 0\n#endif\n{source}")
    options = ("--toolkit", OLD, "--toolkit", NEW, "--", "-DVALID=1", "-ptx")
    assert export(tmp_path / "a.cu", *options, folder=tmp_path / "out")["shows_bug"]
    assert clean_run(tmp_path / "out", NVCC=resolve_toolkit(OLD).nvcc)[0] == 0


@pytest.fixture
def with_input(tmp_path):
    (tmp_path / "a.cu").write_text(WITH_INPUT)
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/in.txt").write_text("4\n")
    (tmp_path / "keys").write_text("4\n")
    words = """'my data/in.txt' 'it'"'"'s "$x"'"""
    return "--args", words, "--stdin", "keys", "--toolkit", NEW, "--control=-DRIGHT"


def test_a_program_brings_its_arguments_and_files(tmp_path, with_input):
    result = export("a.cu", *with_input, folder=tmp_path / "out", cwd=tmp_path)
    assert (result["shows_bug"], result["good_passes"], result["caveats"]) == (True, True, [])
    assert sorted(result["unread"]) == ["input/my data/in.txt", "stdin.txt"]
    assert clean_run(tmp_path / "out", **result["variables"])[0] == 1
    (tmp_path / "out/input/my data/in.txt").unlink()
    assert clean_run(tmp_path / "out", **result["variables"])[0] == 2


def verdicts(catalogue, env, toolkit):
    pack = build(catalogue, catalogue / "pack", "--toolkit", toolkit, only="mine")
    cells = run_pack(pack, catalogue / "results.jsonl", env=env).results.cells
    return {(cell.compiler, cell.is_control): cell.observation.status for cell in cells}


def test_a_new_repro_holds_its_programs_input(tmp_path, with_input, no_gpu):
    done = cli("new", "mine", "--from", "a.cu", "--catalogue", tmp_path, *with_input, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert verdicts(tmp_path, no_gpu, NEW) == {("nvcc", False): "fail", ("nvcc", True): "pass"}


def test_ptx_becomes_a_repro_of_ptxas(tmp_path, no_gpu):
    (tmp_path / "a.ptx").write_text(CRASHING_PTX)
    done = cli(
        "new", "mine", "--from", tmp_path / "a.ptx", "--catalogue", tmp_path, "--toolkit", OLD
    )
    assert done.returncode == 0, done.stderr
    assert 'effect = "crash"' in (tmp_path / "repros/ptxas/mine/repro.toml").read_text()
    assert verdicts(tmp_path, no_gpu, OLD) == {("ptxas", False): "fail", ("ptxas", True): "pass"}


def test_the_template_in_ptx_passes_as_it_is(tmp_path, no_gpu):
    assert cli("new", "mine", "--compiler", "ptxas", "--catalogue", tmp_path).returncode == 0
    assert verdicts(tmp_path, no_gpu, NEW)["ptxas", False] == "pass"


@pytest.mark.parametrize(
    ("summary", "same", "other"),
    [
        (
            'error: identifier "a" is undefined',
            'x.cu(3): error: identifier "a" is undefined',
            'identifier "b" is undefined',
        ),
        (
            "error: '__T#' was not declared (1)",
            "x.cu:1: '__T7' was  not declared (2)",
            "was declared",
        ),
        (
            'error: no match for "f" (declared at line 2 of a.h)',
            'no match for "f" (declared at line 9 of /x/a.h)',
            "no match",
        ),
    ],
)
def test_a_symptom_is_the_message_without_what_varies(summary, same, other):
    def finds(text):
        command = ["grep", "-Eq", "-e", *patterns_of([summary])]
        return subprocess.run(command, input=text, text=True, check=False).returncode == 0

    assert (finds(same), finds(other)) == (True, False)
