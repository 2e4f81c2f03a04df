"""`build` and `merge` replace or delete only what they wrote."""

import resource
import shutil
import tarfile

import pytest

from cuda_repros.engine import pack_writer
from cuda_repros.engine.archive import write_archive
from cuda_repros.engine.pipeline import merge_packs
from cuda_repros.model.pack import read_manifest
from cuda_repros.system.errors import UserError


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def write_without_cells(pack, folder):
    manifest = read_manifest(pack)
    manifest.cells = []
    pack_writer.write_pack(folder, manifest, pack / "cuda-repros", pack.joinpath)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("checksums", "mine"),
        ("checksums", "0badcafe manifest.json\n"),
        ("checksums", "0badcafe ../x\n0badcafe cuda-repros\n0badcafe manifest.json\n"),
        (".pack.lock", ""),
    ],
)
def test_a_folder_that_only_looks_like_a_pack_is_left_alone(fixture_pack, tmp_path, name, text):
    (tmp_path / "blobs").mkdir()
    for path, content in ((name, text), ("blobs/mine", "data"), ("manifest.json", "{}")):
        (tmp_path / path).write_text(content)
    before = contents(tmp_path)
    with pytest.raises(UserError, match="is not a pack"):
        merge_packs([fixture_pack], tmp_path)
    assert contents(tmp_path) == before


def test_only_the_listed_files_of_a_pack_are_deleted(fixture_pack, tmp_path):
    merge_packs([fixture_pack], tmp_path)
    (tmp_path / "blobs/mine").write_text("data")
    write_without_cells(fixture_pack, tmp_path)
    assert contents(tmp_path / "blobs") == {"mine": b"data"}


def test_a_file_in_the_way_of_a_new_one_is_not_replaced(fixture_pack, tmp_path):
    write_without_cells(fixture_pack, tmp_path)
    mine = tmp_path / "blobs" / read_manifest(fixture_pack).cells[0].image
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("data")
    with pytest.raises(UserError, match="in its way"):
        merge_packs([fixture_pack], tmp_path)
    assert mine.read_text() == "data"


def test_an_interrupted_build_is_finished_by_the_next(fixture_pack, tmp_path):
    blobs = iter(range(2))

    def blob_path(blob):
        next(blobs)
        return fixture_pack / "blobs" / blob

    manifest, program = read_manifest(fixture_pack), fixture_pack / "cuda-repros"
    with pytest.raises(StopIteration):
        pack_writer.write_pack(tmp_path / "pack", manifest, program, blob_path)
    assert len(contents(tmp_path / "pack/blobs")) == 2
    for name in ("pack", "fresh"):
        write_without_cells(fixture_pack, tmp_path / name)
    assert contents(tmp_path / "pack") == contents(tmp_path / "fresh")


def test_a_merge_does_not_replace_an_input(fixture_pack, tmp_path):
    pack = shutil.copytree(fixture_pack, tmp_path / "pack")
    (tmp_path / "link").symlink_to(pack)
    with pytest.raises(UserError, match="one of the packs to merge"):
        merge_packs([pack], tmp_path / "link")


def test_a_full_disk_spares_the_last_archive(fixture_pack, tmp_path):
    archive = tmp_path / "pack.tar.gz"
    write_archive(fixture_pack, archive)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*pack\.tar\.gz"):
            write_archive(fixture_pack, archive)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("members", [[], ["thesis"], ["checksums", "thesis"], None])
def test_an_archive_replaces_no_other_file(fixture_pack, tmp_path, members):
    shutil.copy(fixture_pack / "checksums", tmp_path)
    (tmp_path / "thesis").write_text("years of work")
    archive = shutil.copy(tmp_path / "thesis", tmp_path / "mine.tar.gz")
    if members is not None:
        with tarfile.open(archive, "w:gz") as tar:
            for name in members:
                tar.add(tmp_path / name, f"mine/{name}")
    before = archive.read_bytes()
    with pytest.raises(UserError, match="not an archive of a pack"):
        write_archive(fixture_pack, archive)
    assert archive.read_bytes() == before
