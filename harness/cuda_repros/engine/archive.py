"""A pack as one file."""

import lzma
import sys
import tarfile
import zlib
from pathlib import Path

from cuda_repros.engine.glibc import portability_warning
from cuda_repros.engine.pack_files import CHECKSUMS, MAX_LISTING_BYTES, listed_files, names_in
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import replacing
from cuda_repros.system.redaction import without_owner

_MODES = {".gz": "w:gz", ".tgz": "w:gz", ".xz": "w:xz"}


def check_archive(archive: Path) -> None:
    if archive.suffix not in _MODES:
        raise UserError(f"{archive}: an archive's name must end in .tar.gz or .tar.xz")
    if archive.exists() and not (archive.is_file() and _can_be_replaced(archive)):
        raise UserError(f"{archive} exists and is not an archive of a pack; name another file")


def _can_be_replaced(archive: Path) -> bool:
    """It is empty, or it holds a pack's list and then nothing but what that names."""
    if archive.stat().st_size == 0:
        return True
    names: set[str] = set()
    try:
        with tarfile.open(archive) as tar:
            first = tar.next()
            if not first or not first.isfile() or not (listing := tar.extractfile(first)):
                return False
            top, _, name = first.name.rpartition("/")
            if name == CHECKSUMS and (listed := names_in(listing.read(MAX_LISTING_BYTES))):
                names = {f"{top}/{name}" for name in (CHECKSUMS, *listed)}
            return all(member.name in names for member in tar)
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError):
        return bool(names)  # One of ours that was cut short.


def write_archive(folder: Path, archive: Path) -> None:
    """The archive unpacks into a folder of its own name."""
    check_archive(archive)
    if warning := portability_warning(folder):
        print(f"warning: {warning}", file=sys.stderr)
    top = archive.name.removesuffix(archive.suffix).removesuffix(".tar")
    # Files of one kind and size are alike, and compress best side by side.
    names = sorted(listed_files(folder), key=lambda name: (folder / name).stat().st_size)
    with (
        replacing(archive.resolve()) as draft,
        draft.open("wb") as file,
        tarfile.open(archive, _MODES[archive.suffix], file) as tar,  # type: ignore[call-overload]
    ):
        for name in (CHECKSUMS, *names):
            tar.add(folder / name, f"{top}/{name}", filter=without_owner)
