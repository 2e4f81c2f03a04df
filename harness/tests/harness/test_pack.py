"""A pack by itself: moved, and damaged."""

import shutil

import pytest

from support import run_pack


@pytest.fixture
def pack(fixture_pack, tmp_path):
    return shutil.copytree(fixture_pack, tmp_path / "moved 'pack' $x")


def test_runs_from_another_path_with_no_programs_at_hand(pack, fake_gpu, tmp_path):
    ran = run_pack(pack, tmp_path / "results.jsonl", env=fake_gpu | {"PATH": "/nonexistent"})
    assert (ran.status, ran.verdicts("a")) == (0, {"pass"})


@pytest.mark.parametrize("damage", ["flip", "remove"])
@pytest.mark.parametrize("name", ["manifest.json", "blobs/*"])
def test_a_damaged_pack_is_refused_by_name(pack, fake_gpu, tmp_path, name, damage):
    victim = next(pack.glob(name))
    if damage == "flip":
        victim.write_bytes(victim.read_bytes()[:-1] + b"?")
    else:
        victim.unlink()
    ran = run_pack(pack, tmp_path / "results.jsonl", env=fake_gpu)
    assert ran.status == 2
    assert "is damaged" in ran.output
    assert victim.name in ran.output
