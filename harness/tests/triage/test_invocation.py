"""A program's arguments, standard input and files."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda_repros.system.errors import UserError
from cuda_repros.triage import invocation
from cuda_repros.triage.invocation import find_inputs
from support import call, cli

TOOLKIT = ("--toolkit", "13.2.51")
PRESENT = ("in put.txt", "data/a.bin", "data/deep/b.bin", "f01.raw", "f02.raw", "secret.key")
USES_ALL = """\
#include <stdio.h>
int number_in(FILE* file) { int n = 0; return file && fscanf(file, "%d", &n) == 1 ? n : 0; }
int sum(char** argv) {
  int sum = number_in(stdin) + number_in(fopen("../up.txt", "r+"));
  for (char** name = argv + 1; *name; ++name) sum += number_in(fopen(*name, "r+"));
  fclose(fopen("../up.txt", "w"));
  remove(argv[1]);
  return sum;
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in PRESENT:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("1")
    (tmp_path / "run.cfg").write_text("mesh = f02.raw\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def names(code="", arguments=(), named=()):
    found = find_inputs(code, Path("app.cu").absolute(), arguments, None, named)
    return {name for name, _ in found.files}


@pytest.mark.parametrize(
    ("string", "found"),
    [
        ("./in put.txt", {"in put.txt"}),
        ("data/", {"data", "data/a.bin", "data/deep", "data/deep/b.bin"}),
        ("data/result.out", {"data"}),
        ("f%02d.raw", {"f01.raw", "f02.raw"}),
        (".raw", {"f01.raw", "f02.raw"}),
        ("run.cfg", {"run.cfg", "f02.raw"}),
        *((harmless, set()) for harmless in (".", "..", "/", "%s", "%s.%s", "r", "/etc/passwd")),
    ],
)
def test_only_the_files_that_a_string_names_come_along(folder, string, found):
    assert names(f'char quote = \'"\'; fopen("{string}", "r");') == found


def test_arguments_and_options_name_files_too(folder):
    found = names(arguments=["--mesh=f01.raw", "."], named=[folder / "data/a.bin"])
    assert found == {"f01.raw", "data/a.bin"}


def test_bad_input_is_refused(folder, monkeypatch):
    with pytest.raises(UserError, match="absent: no such file"):
        names(named=[Path("absent")])
    monkeypatch.setattr(invocation, "MAX_FILES", 3)
    with pytest.raises(UserError, match="past the limit"):
        names(arguments=["data"])


@given(st.lists(st.sampled_from([*"\"'\\/.%{}*[\0\n", "..", "%d", "a", "x" * 300])).map("".join))
def test_any_string_can_be_looked_for(string):
    found = find_inputs(f'open("{string}")', Path(__file__), (), None, ())
    assert not any(name.startswith(("/", "..")) for name in found.layout()[1])


def test_a_program_runs_as_it_is_here_and_from_a_pack_and_changes_no_file(tmp_path):
    work = tmp_path / "my work"
    work.mkdir()
    files = {
        work / "lib.cu": USES_ALL,
        work / "main.cpp": "int sum(char**);\nint main(int, char** v) { return sum(v) != 111; }",
        work / "a b.txt": "1",
        work / "typed": "10",
        tmp_path / "up.txt": "100",
    }
    for path, text in files.items():
        path.write_text(text)
    options = (*TOOLKIT, "--args", "'a b.txt'", "--stdin", "typed")
    done = cli("sweep", "lib.cu", "--json", *options, "--", "main.cpp", cwd=work)
    assert (done.returncode, json.loads(done.stdout)["judged_by"]) == (0, "status")
    cli("sweep", "lib.cu", *options, "--pack", tmp_path / "pack", "--", "main.cpp", cwd=work)
    assert {path: path.read_text() for path in files} == files
    for path in files:
        path.unlink()
    assert call(tmp_path / "pack/run.sh").returncode == 0
