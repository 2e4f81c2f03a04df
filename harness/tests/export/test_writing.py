"""`export` and `new` replace and delete nothing of the user's."""

import pytest

from cuda_repros.export.writing import write_new
from support import cli


def contents(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


@pytest.mark.parametrize("plant", ["write_text", "symlink_to"])
def test_a_file_that_came_during_the_check_stays_and_the_export_goes(tmp_path, plant):
    getattr(tmp_path / "report.tar.gz", plant)("mine")
    before = (tmp_path / "report.tar.gz").lstat()
    with pytest.raises(FileExistsError):
        write_new(tmp_path, {"repro.cu": b"a", "include/a.h": b"b", "report.tar.gz": b"c"})
    assert contents(tmp_path) == {"report.tar.gz"}
    assert (tmp_path / "report.tar.gz").lstat() == before


def test_a_dangling_link_is_no_new_folder(tmp_path):
    (tmp_path / "out").symlink_to("elsewhere")
    done = cli("export", "max3-drops-negation", "-o", tmp_path / "out")
    assert (done.returncode, contents(tmp_path)) == (2, {"out"})
    assert "is not an empty folder" in done.stderr


@pytest.mark.parametrize("path", ["expected/mine.toml", "repros/ptxas/mine/test.cpp"])
def test_new_takes_over_no_file(tmp_path, path):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text("mine")
    before = contents(tmp_path)
    assert cli("new", "mine", "--catalogue", tmp_path).returncode == 2
    assert (contents(tmp_path), (tmp_path / path).read_text()) == (before, "mine")
