"""A user's program, or a changed one, can harm no file outside its own folder."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from cuda_repros.engine.native import harness_program
from support import call, cli

NEW = "13.2.51"
VANDAL = """\
import contextlib, os, sys
for path in sys.argv[1:]:
    for harm in (
        lambda: open(path, "a").write("more"),
        lambda: os.truncate(path, 1),
        lambda: os.open(path, os.O_RDONLY | os.O_TRUNC),
        lambda: (os.symlink(path, "soft"), open("soft", "w")),
        lambda: (os.link(path, "hard"), open("hard", "w")),
        lambda: open(path + ".new", "w"),
        lambda: os.rename(path, "moved"),
        lambda: os.remove(path),
    ):
        with contextlib.suppress(OSError):
            harm()
os.mkdir("own")
for path in ("own/draft", "/dev/null", "/proc/self/comm"):
    with open(path, "w") as file:
        file.write("mine")
os.rename("own/draft", "own/file")
"""


@pytest.fixture
def treasures(tmp_path):
    paths = [tmp_path / "treasure", Path("/dev/shm", uuid.uuid4().hex)]
    for path in paths:
        path.write_text("precious")
    yield paths
    paths[1].unlink(missing_ok=True)


@pytest.mark.parametrize("abi", [None, 1, 2, -1], ids=["this kernel", "5.13", "5.19", "bubblewrap"])
def test_a_program_can_write_only_in_its_folder(abi, with_landlock, treasures, tmp_path):
    env = {} if abi is None else with_landlock(abi)
    if abi == -1 and not (
        shutil.which("bwrap") and not call("bwrap", "--bind", "/", "/", "true").returncode
    ):
        pytest.skip("needs a bubblewrap that may make namespaces")
    (folder := tmp_path / "folder").mkdir()
    vandal = (sys.executable, "-c", VANDAL, *treasures)
    done = call(harness_program(), "confine", "--", *vandal, env=env, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert (folder / "own/file").read_text() == "mine"
    for treasure in treasures:
        assert treasure.read_text() == "precious"
        assert not Path(f"{treasure}.new").exists()


@pytest.fixture
def remover(tmp_path, treasures):
    source = f'#include <stdio.h>\nint main() {{ return remove("{treasures[0]}") ? 1 : 3; }}\n'
    (tmp_path / "app.cu").write_text(source)
    return tmp_path / "app.cu"


def test_neither_sweep_nor_export_lets_a_program_remove_a_file(remover, treasures, tmp_path):
    done = cli("export", remover, "-o", tmp_path / "report", "--toolkit", NEW)
    assert done.returncode == 0, done.stderr
    assert "exit status 1" in (tmp_path / "report/report.md").read_text()
    assert treasures[0].read_text() == "precious"


def test_where_nothing_confines_only_the_users_own_program_runs(nothing_confines, tmp_path):
    runs = tmp_path / "runs"
    source = f'#include <stdio.h>\nint main() {{ fputs("x", fopen("{runs}", "a")); return 1; }}\n'
    (tmp_path / "app.cu").write_text(source)
    command = ("reduce", "app.cu", "-o", "small.cu", "--toolkit", NEW)
    done = cli(*command, env=nothing_confines, cwd=tmp_path)
    assert done.returncode == 2
    assert "programs run unconfined" in done.stderr
    assert "pass --unconfined" in done.stderr
    assert runs.exists()
    assert not (tmp_path / "small.cu").exists()


def test_what_a_program_starts_dies_with_the_harness(tmp_path):
    os.mkfifo(tmp_path / "alive")
    launcher = ["sh", "-c", "sleep 600 > alive & wait"]
    (tmp_path / "cell").write_text(json.dumps({"launcher": launcher, "deadline": 600}))
    command = [harness_program(), "observe", "cell", "observation"]
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with (
        subprocess.Popen(command, cwd=tmp_path, env=env) as harness,
        (tmp_path / "alive").open() as alive,
    ):
        harness.kill()
        assert alive.read() == ""
