import signal

import pytest

from cuda_repros.export.scaffold import effect_of
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.processes import MEMORY_CAP, Finished
from cuda_repros.toolchain.diagnostics import read_outcome
from support import build, cli, run_pack

PROGRAM = """#include <cstdio>
int main() {
  std::puts("} /* not the end");
#if __CUDACC_VER_MAJOR__ > 12
  return 1;
#endif
}
"""


def verdicts(catalogue, name, env, *options):
    pack = build(catalogue, catalogue / "pack", *options, only=name)
    ran = run_pack(pack, catalogue / "results.jsonl", env=env)
    return {cell.toolkit: cell.verdict for cell in ran.cells(name)}


@pytest.mark.parametrize(
    ("kind", "verdict"),
    [("host", "pass"), ("compile", "pass"), ("kernel", "pass"), ("runtime", "skipped")],
)
def test_a_template_builds_as_it_is(tmp_path, no_gpu, kind, verdict):
    assert cli("new", "mine", "--kind", kind, "--catalogue", tmp_path).returncode == 0
    assert set(verdicts(tmp_path, "mine", no_gpu).values()) == {verdict}


def test_a_program_becomes_a_repro_that_fails_where_it_did(tmp_path, no_gpu):
    (tmp_path / "program.cu").write_text(PROGRAM)
    toolkits = ["--toolkit", "12.6.85", "--toolkit", "13.2.51"]
    done = cli("new", "mine", "--from", tmp_path / "program.cu", "--catalogue", tmp_path, *toolkits)
    assert done.returncode == 0, done.stderr
    assert verdicts(tmp_path, "mine", no_gpu, *toolkits) == {
        "12.6.85": "pass",
        "13.2.51": "regressed",
    }


@pytest.mark.parametrize("name", ["max3-drops-negation", "Bad_Name", "../up"])
def test_a_taken_or_malformed_id_is_refused(tmp_path, name):
    assert cli("new", name, "--catalogue", tmp_path).returncode == 2
    assert not any(tmp_path.iterdir())


def new_from(folder, source, *arguments, env=None):
    """The settings of the repro that this source becomes."""
    (folder / "app.cu").write_text(source)
    options = ["--from", folder / "app.cu", "--catalogue", folder, "--toolkit", "13.2.51"]
    done = cli("new", "mine", *options, *arguments, env=env)
    assert done.returncode == 0, done.stderr
    return next(folder.glob("repros/*/mine/repro.toml")).read_text()


def fails(catalogue, env):
    return verdicts(catalogue, "mine", env, "--toolkit", "13.2.51") == {"13.2.51": "regressed"}


def test_a_program_that_does_not_build_is_a_compile_repro_without_a_gpu_too(tmp_path, no_gpu):
    source = "static_assert(__CUDACC_VER_MAJOR__ < 13);\nint main() { return cudaFree(0); }\n"
    settings = new_from(tmp_path, source, "--toolkit", "12.6.85", env=no_gpu)
    assert 'kind = "compile"' in settings
    assert 'effect = "rejects-valid"' in settings


@pytest.mark.parametrize(
    ("summary", "ended_by", "effect"),
    [
        ('error: static assertion failed with "cap on memory"', 0, "rejects-valid"),
        ("any words", signal.SIGSEGV, "crash"),
        ("Internal Compiler Error (codegen)", 0, "crash"),
        ('error: identifier "crashed" is undefined', 0, "rejects-valid"),
    ],
)
def test_how_the_compiler_ended_tells_the_effect(summary, ended_by, effect):
    assert effect_of(BuildOutcome("failed", "nvvm", summary, signal=ended_by)) == effect


@pytest.mark.parametrize(
    ("status", "said"), [(128 + signal.SIGXCPU, ""), (1, "LLVM ERROR: out of memory")]
)
def test_a_compiler_that_runs_into_a_cap_hangs(tmp_path, status, said):
    assert (
        effect_of(read_outcome(Finished(status, said, MEMORY_CAP, 1), tmp_path, "nvvm")) == "hang"
    )


def test_a_program_that_does_not_link_is_still_linked(tmp_path, no_gpu):
    new_from(tmp_path, "int missing();\nint main() { return missing(); }\n")
    assert fails(tmp_path, no_gpu)


def test_the_architecture_that_was_asked_for_is_kept(tmp_path, no_gpu):
    new_from(tmp_path, "#if __CUDA_ARCH__ == 800\nint a = ;\n#endif\n", "--arch", "8.0")
    assert fails(tmp_path, no_gpu)


def test_further_sources_all_come_along_with_their_headers(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "util.cu").write_text('#include "util.h"\n')
        (tmp_path / name / "util.h").write_text(f"int {name}, twice;\n")
    settings = new_from(
        tmp_path, "int main() {}\n", "--", f"-I{tmp_path}", *tmp_path.glob("*/util.cu")
    )
    parts = tmp_path.glob("repros/*/mine/*_part.cu")
    assert sorted(part.read_text() for part in parts) == ["int a, twice;\n", "int b, twice;\n"]
    assert str(tmp_path) not in settings


def test_main_may_take_constant_arguments(tmp_path, no_gpu):
    new_from(tmp_path, "int main(int argc, const char* argv[]) { return argc; }\n")
    pack = build(tmp_path, tmp_path / "pack", "--toolkit", "13.2.51", only="mine")
    (ran,) = run_pack(pack, tmp_path / "results.jsonl", env=no_gpu).cells("mine")
    assert ran.observation.failures[0].check == "exit status"


def test_flags_that_would_spoil_the_catalogue_are_refused(tmp_path):
    done = cli("new", "mine", "--catalogue", tmp_path, "--", "-arch=sm_80")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
