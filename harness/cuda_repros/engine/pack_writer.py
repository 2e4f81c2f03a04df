"""Lays a pack out in a folder, or as one archive."""

import sys
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path

import filelock
import msgspec

from cuda_repros.engine.glibc import portability_warning
from cuda_repros.model.pack import MANIFEST, PROGRAM, Manifest
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import write_atomically
from cuda_repros.system.redaction import without_owner
from cuda_repros.toolchain.cache import checksum_in

CHECKSUMS = "checksums"
_LOCK = ".pack.lock"
_ARCHIVE_MODES = {".gz": "w:gz", ".tgz": "w:gz", ".xz": "w:xz"}

# The fixture runs every cell in shared contexts; each repro's test then reports its own verdicts.
_RUN_FIXTURE = f"""\
add_test(run-pack ./{PROGRAM} ctest-run)
set_tests_properties(run-pack PROPERTIES FIXTURES_SETUP results TIMEOUT 86400)
"""
_REPRO_TEST = f"""\
add_test({{id}} ./{PROGRAM} ctest-verdict {{id}})
set_tests_properties({{id}} PROPERTIES FIXTURES_REQUIRED results SKIP_RETURN_CODE 77
                     LABELS "{{labels}}")
"""
_CTEST_HOOKS = f"""\
set(CTEST_CUSTOM_PRE_TEST "\\"${{CMAKE_CURRENT_LIST_DIR}}/{PROGRAM}\\" ctest-begin")
set(CTEST_CUSTOM_POST_TEST "\\"${{CMAKE_CURRENT_LIST_DIR}}/{PROGRAM}\\" ctest-summary")
"""


def check_destination(folder: Path) -> None:
    ours = (folder / _LOCK).exists() or (folder / CHECKSUMS).exists()
    if folder.exists() and not ours and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not a pack; name a new or empty folder")


def write_pack(
    folder: Path, manifest: Manifest, program: Path, blob_path: Callable[[str], Path]
) -> None:
    """Updates the folder in place, and leaves alone what is not the pack's, such as results."""
    check_destination(folder)
    for part in ("blobs", "lib"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    tests = "".join(
        _REPRO_TEST.format(id=name, labels=";".join((about.component, *about.tags)))
        for name, about in manifest.repros.items()
    )
    files = {
        PROGRAM: program.read_bytes(),
        **{f"lib/{path.name}": path.read_bytes() for path in sorted(program.parent.glob("lib/*"))},
        "CTestTestfile.cmake": (_RUN_FIXTURE + tests).encode(),
        "CTestCustom.cmake": _CTEST_HOOKS.encode(),
        MANIFEST: msgspec.json.encode(manifest),
    }
    blobs = {name for cell in manifest.cells for name in (cell.test, cell.image, cell.runtime)}
    blobs.discard("")
    checksums = {f"blobs/{blob}": checksum_in(blob) for blob in sorted(blobs)}
    with filelock.FileLock(folder / _LOCK):
        for blob in blobs:
            if _checksum(f"{folder}/blobs/{blob}") != checksum_in(blob):
                write_atomically(folder / "blobs" / blob, _read_blob(blob_path(blob)))
        for name, content in files.items():
            checksums[name] = zlib.crc32(content)
            if _checksum(f"{folder}/{name}") != checksums[name]:
                write_atomically(folder / name, content, executable=name == PROGRAM)
        listing = "".join(f"{checksum:08x} {name}\n" for name, checksum in checksums.items())
        write_atomically(folder / CHECKSUMS, listing.encode())
        for path in (folder / "blobs").iterdir():
            if path.name not in blobs:
                path.unlink()


def _checksum(path: str) -> int | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - called for every blob
            return zlib.crc32(file.read())
    except FileNotFoundError:
        return None


def _read_blob(path: Path) -> bytes:
    content = path.read_bytes()
    if zlib.crc32(content) != checksum_in(path.name):
        raise UserError(f"{path} is damaged; delete it and build again")
    return content


def check_archive_name(archive: Path) -> str:
    if archive.suffix not in _ARCHIVE_MODES:
        raise UserError(f"{archive}: an archive's name must end in .tar.gz or .tar.xz")
    return _ARCHIVE_MODES[archive.suffix]


def write_archive(folder: Path, archive: Path) -> None:
    """The archive unpacks into a folder of its own name."""
    if warning := portability_warning(folder):
        print(f"warning: {warning}", file=sys.stderr)
    top = archive.name.removesuffix(archive.suffix).removesuffix(".tar")
    names = [line.partition(" ")[2] for line in (folder / CHECKSUMS).read_text().splitlines()]
    # Files of one kind and size are alike, and compress best side by side.
    names.sort(key=lambda name: (folder / name).stat().st_size)
    with tarfile.open(archive, check_archive_name(archive)) as tar:  # type: ignore[call-overload]
        for name in (CHECKSUMS, *names):
            tar.add(folder / name, f"{top}/{name}", filter=without_owner)
