"""`sweep compile_commands.json`."""

import json
import shlex
import signal

import pytest

from cuda_repros.model.pack import BuildOutcome
from cuda_repros.project.compiles import _excuse_caps
from cuda_repros.triage.trial import Trial
from support import ROOT, cli

OLD, NEW = "12.6.85", "13.2.51"
BOTH = ("--toolkit", OLD, "--toolkit", NEW)


@pytest.fixture
def project(tmp_path):
    """Its name has what nvcc's own command line cannot carry."""
    root = tmp_path / "a project, $1"
    for folder in ("build", "first", "include"):
        (root / folder).mkdir(parents=True)
    return root


def describe(root, sources, flags="-arch=sm_90"):
    entries = []
    for name, text in sources.items():
        if text is not None:
            (root / name).write_text(text)
        line = f"ccache nvcc -I../first -I../include {flags} -MD -MF x.d -keep -ptx ../{name} -o x"
        entries.append({"directory": str(root / "build"), "file": f"../{name}", "command": line})
    (root / "build/compile_commands.json").write_text(json.dumps(entries))


def sweep(root, *options):
    done = cli("sweep", root / "build", "--json", *options)
    return done.returncode, json.loads(done.stdout)


def test_failures_are_grouped_and_their_reduce_command_has_the_failure(project, tmp_path):
    (project / "include/old.h").write_text('static_assert(__CUDACC_VER_MAJOR__ < 13, "too new");\n')
    describe(project, {"a.cu": "#include <old.h>\n", "b.cu": "\n#include <old.h>\n", "c.cu": ""})
    before = sorted(project.rglob("*"))
    status, result = sweep(project, *BOTH)
    outcomes = {
        file["file"][-4:]: [(one["version"], one["outcome"]) for one in file["toolkits"]]
        for file in result["files"]
    }
    broken, sound = [(OLD, "pass"), (NEW, "fail")], [(OLD, "pass"), (NEW, "pass")]
    assert (status, outcomes) == (1, {"a.cu": broken, "b.cu": broken, "c.cu": sound})
    (cause,) = result["causes"]
    assert (cause["stage"], cause["toolkits"], len(cause["files"])) == ("front-end", [NEW], 2)
    assert sorted(project.rglob("*")) == before

    words = shlex.split(cause["reduce"])
    done = cli("sweep", words[2], *words[5:7], *words[words.index("--") :], cwd=tmp_path)
    assert (words[1], words[5:9]) == ("reduce", ["--toolkit", NEW, "--good", OLD])
    assert (done.returncode, "too new" in done.stdout) == (1, True)


def test_only_a_change_that_a_file_can_see_compiles_it_again(project):
    header = project / "include/limit.h"
    header.write_text("constexpr int limit = 1;\n")
    describe(project, {"a.cu": "#include <limit.h>\nstatic_assert(limit == 1);\n"})
    done = cli("sweep", project, "--toolkit", OLD)
    assert (done.returncode, "Compiling 1 file" in done.stderr) == (0, True)
    assert "1 built" in done.stdout and "a wrong result would not show" in done.stdout

    header.touch()
    (project / "first/notes.txt").touch()
    assert "Compiling" not in cli("sweep", project, "--toolkit", OLD).stderr
    (project / "first/limit.h").write_text("constexpr int limit = 2;\n")
    assert sweep(project, "--toolkit", OLD)[0] == 1
    (project / "first/limit.h").write_text("constexpr int limit = 1;\n")
    assert sweep(project, "--toolkit", OLD)[0] == 0


def test_a_known_bug_is_named(project):
    source = ROOT / "repros/front-end/using-enum-of-template-member/repro.cu"
    describe(project, {"a.cu": source.read_text()}, "-arch=sm_90 -std=c++20 -c")
    database = project / "build/compile_commands.json"
    database.write_text(database.read_text().replace(" -ptx", ""))
    done = cli("sweep", database, "--toolkit", NEW)
    assert (done.returncode, source.parent.name in done.stdout) == (1, True)


def test_a_named_toolkit_that_lacks_the_architecture_is_a_finding(project):
    describe(project, {"a.cu": ""}, "-arch=sm_61")
    status, result = sweep(project, *BOTH)
    assert (status, [cause["toolkits"] for cause in result["causes"]]) == (1, [[NEW]])
    assert sweep(project, "--toolkit", NEW, "--arch", "sm_90")[0] == 0


def test_a_toolkits_folder_gives_only_what_is_no_part_of_the_toolkit(project):
    for name in ("cuda_runtime.h", "nvRemoved.h", "cudnn_guest.h"):
        (project / "include" / name).write_text("// NVIDIA\n")
    describe(project, {"a.cu": "#include <cudnn_guest.h>\n", "b.cu": "#include <nvRemoved.h>\n"})
    status, result = sweep(project, "--toolkit", NEW)
    assert (status, result["unchecked"]) == (2, [str(project / "build/../b.cu")])


def test_a_file_that_cannot_be_checked_is_no_finding_and_no_pass(project):
    describe(project, {"generated.cu": None, "a.cu": '#include "generated.h"\n'})
    status, result = sweep(project, *BOTH)
    assert (status, len(result["unchecked"])) == (2, 2)


@pytest.mark.parametrize(
    ("ended_by", "seconds_elsewhere", "outcome"),
    [
        (signal.SIGXCPU, 2, "fail"),
        (signal.SIGXCPU, 3000, "skipped"),
        (0, 2, "skipped"),
    ],
)
def test_a_cap_is_a_finding_only_where_it_means_a_hang(ended_by, seconds_elsewhere, outcome):
    capped = Trial(BuildOutcome("failed", "ptxas", signal=ended_by, capped=True))
    trials = {OLD: Trial(cpu_seconds=seconds_elsewhere), NEW: capped}
    _excuse_caps(trials)
    assert trials[NEW].outcome == outcome
