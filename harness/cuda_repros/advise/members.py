"""The device code in a program, a library or a wheel, file by file."""

import mmap
import re
import shutil
import struct
import sys
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from cuda_repros.advise.fat_binaries import (
    ELF_HEADER,
    MAGIC,
    FatBinary,
    Image,
    architecture_of,
    fat_binaries_in,
    learn_from_cubin,
    mapped,
    toolkits_named_in,
)
from cuda_repros.model.architectures import Architecture
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.words import one_line

MAX_UNPACKED = 32 << 30  # Of a wheel.

_SLOW_BYTES = 200 << 20
_ELF = b"\x7fELF"
_CUDA_MACHINE = 190
_BINARIES = (_ELF, b"!<arch>", b"MZ", MAGIC)
_PTX_HEAD = re.compile(rb"\.version\s+(\d+)\.(\d+)\s+\.target\s+sm_(\d+)([af]?)")


class Member(NamedTuple):
    """A file, or one file of a wheel."""

    name: str
    fat_binaries: list[FatBinary]
    calls_nvrtc: bool


def read_members(path: Path) -> list[Member]:
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PK"):
        return _read_wheel(path)
    if not start.startswith(_BINARIES) and path.suffix != ".ptx":
        raise UserError(f"{path} is no program, library, wheel or compile_commands.json")
    return [_read_file(path, path.name)]


def _read_wheel(path: Path) -> list[Member]:
    def read(packed: zipfile.ZipInfo) -> Member:
        if packed.file_size > _SLOW_BYTES:
            print(f"Unpacking {one_line(packed.filename)}", file=sys.stderr)
        with scratch_folder() as scratch, wheel.open(packed) as source:
            with Path(scratch, "member").open("wb") as copy:
                shutil.copyfileobj(source, copy, 1 << 20)
            return _read_file(Path(scratch, "member"), packed.filename)

    def may_hold_code(packed: zipfile.ZipInfo) -> bool:
        with wheel.open(packed) as source:
            return source.read(8).startswith(_BINARIES) or packed.filename.endswith(".ptx")

    try:
        with zipfile.ZipFile(path) as wheel:
            size = sum(packed.file_size for packed in wheel.infolist())
            if size > MAX_UNPACKED:
                raise UserError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB"
                )
            chosen = sorted(filter(may_hold_code, wheel.infolist()), key=lambda one: one.filename)
            return list(map(read, chosen))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{path} cannot be unpacked: {error}") from error


def _read_file(path: Path, name: str) -> Member:
    if path.stat().st_size < ELF_HEADER.size:
        return Member(name, [], calls_nvrtc=False)
    with mapped(path) as content:
        try:
            found = _device_code_in(content, name)
        except (ValueError, struct.error) as error:
            raise UserError(f"{name} cannot be read: {error}") from error
        return Member(name, found, content.find(b"nvrtcCompileProgram") >= 0)


def _device_code_in(content: mmap.mmap, name: str) -> list[FatBinary]:
    if name.endswith(".ptx"):
        head = _PTX_HEAD.search(re.sub(rb"//.*", b"", content[: 1 << 16]))
        if not head:
            raise ValueError("it has no .version and .target")
        arch = Architecture(int(head[3]), head[4].decode())
        image = Image("ptx", arch, (int(head[1]), int(head[2])))
        return [FatBinary([image], toolkits_named_in(content))]
    if content[:5] == _ELF + b"\x02":
        _, _, machine, _, sections_at, _ = ELF_HEADER.unpack_from(content)
        if sections_at >= len(content):
            raise ValueError("it is cut short")
        if machine == _CUDA_MACHINE:
            cubin = FatBinary([Image("elf", architecture_of(content))])
            learn_from_cubin(cubin, content)
            return [cubin]
    return fat_binaries_in(content, f"Reading {one_line(name)}")
