"""A home folder that cannot be written."""

import os
import tempfile

import pytest

from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_folder, in_cache
from support import cli


@pytest.fixture
def homeless(tmp_path):
    """Under a file, as no permission stops root."""
    (tmp_path / "file").touch()
    (tmp_path / "tmp").mkdir()
    home = {"HOME": tmp_path / "file/home", "TMPDIR": tmp_path / "tmp"}
    return home | {"XDG_CACHE_HOME": "", "CUDA_REPROS_CACHE": ""}


@pytest.mark.parametrize("command", ["run", "doctor"])
def test_a_pack_needs_no_home(fixture_pack, fake_gpu, homeless, command):
    only = ["--only", "a"] if command == "run" else []
    done = cli(command, "--pack", fixture_pack, *only, env=fake_gpu | homeless)
    assert done.returncode == 0, done.stderr
    assert not list(homeless["TMPDIR"].glob("cuda-repros-*/*"))


def test_looking_for_toolkits_creates_nothing(tmp_path):
    assert cli("toolkits", "list", env={"CUDA_REPROS_CACHE": tmp_path / "cache"}).returncode == 0
    assert not (tmp_path / "cache").exists()


@pytest.fixture
def spare(homeless, monkeypatch):
    for name, value in homeless.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(tempfile, "tempdir", str(homeless["TMPDIR"]))
    return homeless["TMPDIR"] / f"cuda-repros-{os.getuid()}"


def test_a_private_folder_stands_in_for_the_cache(spare, capsys):
    assert cache_folder("toolkits", "1") == spare / "toolkits/1"
    assert in_cache("toolkits/*") == [cache_folder("toolkits/1")]
    assert spare.stat().st_mode & 0o777 == 0o700
    assert capsys.readouterr().err.count(f"using {spare}") == 1


def test_a_folder_that_others_can_write_does_not(spare):
    (spare / "toolkits/1").mkdir(parents=True)
    spare.chmod(0o777)
    assert in_cache("toolkits/*") == []
    with pytest.raises(UserError, match="not yours alone"):
        cache_folder("toolkits")
