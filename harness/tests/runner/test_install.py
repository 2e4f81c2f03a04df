import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda_repros.toolchain.environments import create_once
from support import cli


def test_an_interrupted_install_leaves_nothing(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create_once(tmp_path / "toolkit", interrupted)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_what_a_killed_install_left_is_not_kept(tmp_path):
    (tmp_path / ".toolkit.draft").mkdir()
    (tmp_path / ".toolkit.draft/half").touch()
    folder = create_once(tmp_path / "toolkit", lambda draft: (draft / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]


def test_concurrent_installs_do_the_work_once(tmp_path):
    drafts, together = [], threading.Barrier(4)

    def install(_):
        together.wait()
        return create_once(tmp_path / "toolkit", drafts.append)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(install, range(4))) == {tmp_path / "toolkit"}
    assert len(drafts) == 1


def test_an_installed_toolkit_is_listed_at_its_patch_level():
    assert cli("toolkits", "install", "12.6.85").returncode == 0
    assert "12.6.85" in cli("toolkits", "list").stdout


@pytest.mark.parametrize(
    ("version", "cause"), [("latest", "not a version"), ("12.7", "cannot be installed")]
)
def test_a_release_that_does_not_exist_is_refused(version, cause):
    done = cli("toolkits", "install", version)
    assert done.returncode == 2
    assert cause in done.stderr
