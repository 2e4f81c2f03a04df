"""Lays a pack out in a folder."""

import zlib
from collections.abc import Callable
from pathlib import Path

import msgspec

from cuda_repros.engine.pack_files import changing_to
from cuda_repros.model.pack import MANIFEST, PROGRAM, Manifest
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import write_atomically
from cuda_repros.toolchain.cache import checksum_in
from cuda_repros.toolchain.licences import runtime_licence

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
_RUN_SWEEP = f"""\
#!/bin/sh
# Runs this sweep's programs on this machine's GPU. It needs a driver, and no toolkit.
# Exit status: 0 if every program passes, 1 if one fails, 2 if none could run.
exec "$(dirname "$0")/{PROGRAM}" run-sweep
"""


def write_pack(
    folder: Path, manifest: Manifest, program: Path, blob_path: Callable[[str], Path]
) -> None:
    """Updates the folder in place, and leaves alone what is not the pack's, such as results."""
    tests = "".join(
        _REPRO_TEST.format(id=name, labels=";".join((about.component, *about.tags)))
        for name, about in manifest.repros.items()
    )
    files = {
        PROGRAM: program.read_bytes(),
        **_files_in(program.parent, "lib"),
        **_files_in(program.parent, "licences"),
        **_runtime_licences(manifest),
        "CTestTestfile.cmake": (_RUN_FIXTURE + tests).encode(),
        "CTestCustom.cmake": _CTEST_HOOKS.encode(),
        **({"run.sh": _RUN_SWEEP.encode()} if manifest.swept else {}),
        MANIFEST: msgspec.json.encode(manifest),
    }
    blobs = {name for cell in manifest.cells for name in (cell.test, cell.image, cell.runtime)}
    blobs.update(name for cell in manifest.cells for name in (cell.input, *cell.files.values()))
    blobs.discard("")
    checksums = {f"blobs/{blob}": checksum_in(blob) for blob in sorted(blobs)}
    checksums |= {name: zlib.crc32(content) for name, content in files.items()}
    programs = {PROGRAM, "run.sh", *(f"blobs/{cell.image}" for cell in manifest.cells if cell.role)}
    with changing_to(folder, checksums):
        for name, checksum in checksums.items():
            if _checksum(f"{folder}/{name}") != checksum:
                content = files[name] if name in files else _read_blob(blob_path(Path(name).name))
                write_atomically(folder / name, content, executable=name in programs)


def _files_in(folder: Path, name: str) -> dict[str, bytes]:
    return {f"{name}/{path.name}": path.read_bytes() for path in sorted(folder.glob(f"{name}/*"))}


def _runtime_licences(manifest: Manifest) -> dict[str, bytes]:
    carried = {cell.toolkit for cell in manifest.cells if cell.runtime or cell.role}
    return {
        f"licences/cuda-{info.toolkit}.txt": text
        for info in manifest.compilers
        if info.toolkit in carried and (text := runtime_licence(Path(info.nvcc)))
    }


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
