import os
import shutil

import pytest

from cuda_repros.model.pack import read_manifest
from support import ROOT, call, cli, write_repro
from support.sweeping import CRASHES_THE_MIDDLE_PTXAS, MIDDLE, NEW, OLD, outcomes, sweep

BURIED = ROOT / "harness/benchmarks/buried"


def test_a_crash_gets_its_range_stage_flags_and_relatives(source, tmp_path):
    signature = '[[signature]]\ncheck = "build/ptxas"\ngot = "{}"\n[[fails]]\ntoolkit = "==12.6"\n'
    write_repro(tmp_path, "alike", "", expected=signature.format("crashed with SIGSEGV"))
    write_repro(tmp_path, "unlike", "", expected=signature.format("crashed with SIGABRT"))
    flags = ["--", "-cubin", "-DIDLE", "-arch=sm_90"]
    path = source(CRASHES_THE_MIDDLE_PTXAS)
    done, result = sweep(path, [NEW, OLD, MIDDLE], "--catalogue", tmp_path, *flags)
    assert done.returncode == 1
    assert list(outcomes(result).items()) == [(OLD, "pass"), (MIDDLE, "fail"), (NEW, "pass")]
    assert (result["stage"], result["fewest_flags"]) == ("ptxas", ["-cubin", "-arch=sm_90"])
    assert {"add": ["-Xptxas", "-O0"], "drop": []} in result["avoided_by"]
    assert {"alike", "unlike"} & {one["id"] for one in result["similar"]} == {"alike"}
    assert result["own_fault"] == []


def test_odd_paths_crlf_and_byte_order_marks_work(tmp_path):
    folder = tmp_path / "my files, $(v2) 'x'"
    (folder / "sub dir").mkdir(parents=True)
    (folder / "a b.cu").write_bytes(
        b'\xef\xbb\xbf#include "near.h"\r\n#include <far.h>\r\nT t;\r\n'
    )
    (folder / "near.h").write_bytes(b"\xef\xbb\xbfstruct S {};\r\n")
    (folder / "sub dir/far.h").write_bytes(b"using T = S;\r\n")
    before = set(tmp_path.rglob("*"))
    done = cli("sweep", "a b.cu", "--toolkit", NEW, "--", "-ptx", "-Isub dir", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "It was not run" in done.stdout
    assert set(tmp_path.rglob("*")) == before


def test_a_missing_header_is_bad_input(source):
    done, _ = sweep(source('#include "absent.h"\n'), [OLD, NEW])
    assert done.returncode == 2
    assert "a header is missing" in done.stderr
    assert "app.cu:1:10: fatal error: absent.h" in done.stderr


@pytest.mark.parametrize(
    ("line", "is_own"),
    [("*x = undeclared;", True), ("union { int a : 4; } u{5}; *x = u.a + __popc(*x);", False)],
)
def test_only_what_the_host_compiler_also_rejects_is_the_files_fault(source, line, is_own):
    _, result = sweep(source(f"__global__ void k(int* x) {{\n{line}\n}}"), [NEW], "--", "-ptx")
    assert outcomes(result) == {NEW: "fail"}
    assert bool(result["own_fault"]) == is_own


def test_a_named_toolkit_that_lacks_the_architecture_is_a_finding(source):
    done, result = sweep(source("int x;"), [OLD, NEW], "--", "-ptx", "-arch=sm_100")
    assert (done.returncode, outcomes(result)) == (1, {OLD: "skipped", NEW: "pass"})
    assert [row["version"] for row in result["unanswered"]] == [OLD]


def test_a_program_without_its_gpu_does_not_pass(source, no_gpu):
    done, result = sweep(source("int main() { cudaFree(0); }"), [NEW], env=no_gpu)
    assert (done.returncode, outcomes(result)) == (2, {NEW: "skipped"})
    assert result["judged_by"] == "build"


def test_a_program_that_never_ends_is_stopped(source):
    endless = source("#include <unistd.h>\nint main() { pause(); }")
    done, result = sweep(endless, [NEW], "--timeout", "0.5")
    assert done.returncode == 1
    assert "did not end" in result["signature"]


def test_a_pack_runs_with_no_toolkit_and_comes_back(source, tmp_path):
    pack, moved = tmp_path / "pack", tmp_path / "moved pack"
    path = source("int main() {\n#ifdef __OPTIMIZE__\nreturn 3;\n#endif\n}")
    done, result = sweep(path, [NEW], "--pack", pack, "--", "-O1")
    assert (done.returncode, outcomes(result)) == (0, {NEW: "skipped"})
    assert "no complete results" in cli("sweep", pack).stderr

    pack.rename(moved)
    memory = tmp_path / "state/cuda-repros/nodes" / f"{os.uname().nodename}.json"
    memory.parent.mkdir(parents=True)
    memory.write_text("damaged, and no concern of a sweep")
    alone = ("env", "-i", "PATH=/usr/bin:/bin", f"XDG_STATE_HOME={tmp_path}/state")
    ran = call(*alone, moved / "run.sh")
    assert (ran.returncode, ran.stdout.splitlines()[0]) == (1, f"{NEW} fail: exit status 3")
    (moved / "sweep.json").touch()  # As `--json > sweep.json` does. The first format had one.
    done, result = sweep(moved, [])
    assert (done.returncode, result["stage"]) == (1, "host-compiler")

    image = read_manifest(moved).cells[0].image
    (moved / "blobs" / image).write_bytes(b"")
    ran = call(moved / "run.sh")
    assert ran.returncode == 2
    assert f"blobs/{image}" in ran.stderr


def test_a_pack_harms_no_file_and_takes_no_other_packs_results(source, tmp_path):
    pack, treasure, state = tmp_path / "pack", tmp_path / "treasure", tmp_path / "state"
    path = source(f'#include <stdio.h>\nint main() {{ return !remove("{treasure}"); }}')
    (pack / "results").mkdir(parents=True)
    for file in (treasure, pack / "sweep.json", pack / "results/mine"):
        file.write_text("precious")
    assert "is not a pack" in sweep(path, [NEW], "--pack", pack)[0].stderr
    assert (pack / "results/mine").read_text() == (pack / "sweep.json").read_text() == "precious"

    shutil.rmtree(pack)
    sweep(path, [NEW], "--pack", pack)
    assert call(pack / "run.sh", env={"XDG_STATE_HOME": state}).returncode == 0
    assert treasure.exists()
    assert not list(state.rglob("*.json*"))
    (pack / "results/mine").touch()
    sweep(source("int main() {}"), [NEW], "--pack", pack)
    assert (pack / "results/mine").exists()
    assert "from another pack" in cli("sweep", pack).stderr


def test_a_toolkit_that_cannot_run_here_stands_for_no_other(source, tmp_path, no_gpu):
    """Its program prints what the older one's miscompiled program does."""
    path = source(
        "#include <stdio.h>\nint main() {\n#if __CUDACC_VER_MAJOR__ > 12\ncudaFree(0);\n#endif\n"
        '#ifdef __OPTIMIZE__\nputs("sum 0");\n#else\nputs("sum 60");\n#endif\n}'
    )
    sweep(path, [MIDDLE, NEW], "--pack", tmp_path / "pack", "--", "-O1")
    call(tmp_path / "pack/run.sh", env=no_gpu)
    assert outcomes(sweep(tmp_path / "pack", [])[1]) == {MIDDLE: "fail", NEW: "skipped"}


@pytest.mark.gpu
def test_wrong_code_is_traced_to_its_stage():
    _, result = sweep(BURIED / "radio.cu", ["default"], "--", f"-I{BURIED / 'include'}")
    assert (result["stage"], result["own_fault"]) == ("nvvm", [])
