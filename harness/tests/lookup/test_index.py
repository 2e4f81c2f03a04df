"""The index of `list` and `search` never answers for files that have changed."""

import os
import shutil

import pytest

from cuda_repros.engine.cache_contents import built_items
from cuda_repros.lookup import index
from support import write_repro

EXPECTED = """format = 2
measured = ["all"]
signature = [{ check = "build/nvvm", got = "error: identifier 'ghost' is undefined" }]
fails = [{ toolkit = "12.6" }]
"""
SETS = 'format = 2\n[[set]]\nname = "all"\ntoolkit = ["12.4.131", "12.6.85"]\n'


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_REPROS_CACHE", str(tmp_path / "cache"))
    write_repro(tmp_path, "mine", "int ghost;", expected=EXPECTED)
    (tmp_path / "expected/_sets.toml").write_text(SETS)
    return lambda: index.load_entries([tmp_path], ["mine"])[0]


@pytest.fixture
def stored(entry, monkeypatch):
    monkeypatch.setattr(index, "_SETTLED_NANOSECONDS", 0)
    return entry()


def test_an_unchanged_repro_is_not_read_again(entry, stored, monkeypatch, tmp_path):
    monkeypatch.setattr(index, "_made", None)
    assert entry() == stored
    assert [item.path.parent.name for item in built_items(tmp_path / "cache")] == ["index"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("repros/fixture/mine/repro.toml", "Title", "Tithe"),
        ("repros/fixture/mine/repro.cu", "ghost", "guest"),
        ("expected/mine.toml", "12.6", "12.4"),
        ("expected/_sets.toml", "12.6.85", "12.6.77"),
    ],
)
def test_a_change_is_seen_though_it_keeps_size_and_time(entry, stored, tmp_path, name, old, new):
    path = tmp_path / name
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert entry() != stored


def test_a_removed_expectation_is_seen(entry, stored, tmp_path):
    (tmp_path / "expected/mine.toml").unlink()
    assert (stored.status, entry().status) == ("not-retested", "unconfirmed")


def test_files_that_may_still_be_changing_are_not_indexed(entry, monkeypatch, tmp_path):
    monkeypatch.setattr(index, "_SETTLED_NANOSECONDS", 3600 * 10**9)
    entry()
    assert not (tmp_path / "cache").exists()


def test_a_damaged_or_unwritable_index_changes_nothing(entry, stored, tmp_path):
    for path in tmp_path.glob("cache/index/*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert entry() == stored
    shutil.rmtree(tmp_path / "cache/index")
    (tmp_path / "cache/index").touch()
    assert entry() == stored
