"""Which files of a folder are a pack's. No others are ever replaced or deleted."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from cuda_repros.model.pack import MANIFEST, PROGRAM
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DRAFT, write_atomically

CHECKSUMS = "checksums"
MAX_LISTING_BYTES = 64 << 20
_LOCK = ".pack.lock"
# Lists the old files and the new while they are mixed, so that a killed build can be resumed.
_UNFINISHED = ".pack.unfinished"
_NAME = r"(?:\w[\w.+-]*/)*\w[\w.+-]*"
_LISTING = re.compile(rf"(?:[0-9a-f]{{8}} {_NAME}\n)+", re.ASCII)


def listing_of(checksums: dict[str, int]) -> bytes:
    return "".join(f"{checksum:08x} {name}\n" for name, checksum in checksums.items()).encode()


def names_in(listing: bytes) -> list[str]:
    """Empty, unless this is the list of a pack's files."""
    text = listing.decode(errors="replace")
    names = text.split()[1::2] if _LISTING.fullmatch(text) else []
    return names if {PROGRAM, MANIFEST}.issubset(names) else []


def listed_files(folder: Path, listing: str = CHECKSUMS) -> list[str]:
    path = folder / listing
    with contextlib.suppress(FileNotFoundError):
        if path.is_file() and path.stat().st_size <= MAX_LISTING_BYTES:
            return names_in(path.read_bytes())
    return []


def check_destination(folder: Path) -> None:
    if not folder.exists():
        return
    if folder.is_dir():
        # In this order, a build that is writing here is seen at one of its stages.
        names = [path.name for path in folder.iterdir()]
        empty = all(name == _LOCK or DRAFT.fullmatch(name) for name in names)
        if empty or listed_files(folder, _UNFINISHED) or listed_files(folder):
            return
    raise UserError(f"{folder} exists and is not a pack; name a new or empty folder")


@contextlib.contextmanager
def changing_to(folder: Path, checksums: dict[str, int]) -> Iterator[None]:
    """The block writes these files. Then they are listed, and those of the former pack go."""
    listing = listing_of(checksums)
    if names_in(listing) != list(checksums):
        raise UserError(f"{folder} cannot be written: a manifest names a file outside its pack")
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / _LOCK):
        former = {*listed_files(folder), *listed_files(folder, _UNFINISHED)}
        for name in checksums.keys() - former:
            if os.path.lexists(folder / name):
                raise UserError(f"{folder / name} is not the pack's, and is in its way: move it")
        if former != checksums.keys():
            write_atomically(folder / _UNFINISHED, listing_of(dict.fromkeys(former, 0) | checksums))
        subfolders = {name.rpartition("/")[0] for name in checksums}
        for subfolder in subfolders:
            (folder / subfolder).mkdir(parents=True, exist_ok=True)
        yield
        write_atomically(folder / CHECKSUMS, listing)
        if (folder / _UNFINISHED).exists():
            drafts = [path for part in subfolders for path in (folder / part).glob(".*.draft")]
            _remove(path for path in drafts if DRAFT.fullmatch(path.name))
            _remove(folder / name for name in (*(former - checksums.keys()), _UNFINISHED))


def pack_contents(folder: Path) -> list[Path]:
    """With its lists. Nothing, for a folder that is no pack."""
    names = {*listed_files(folder), *listed_files(folder, _UNFINISHED)}
    return [folder / name for name in (*names, CHECKSUMS, _UNFINISHED, _LOCK)] if names else []


def remove_pack(folder: Path) -> None:
    """Where other files are left, such as results, the list stays too: it can be built again."""
    own = set(pack_contents(folder))
    if all(path in own or path.is_dir() for path in folder.rglob("*")):
        shutil.rmtree(folder)
    else:
        _remove(own - {folder / CHECKSUMS, folder / _UNFINISHED})


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
