"""The device code in a program, a library or a wheel.

A file has one fat binary for each of its sources, and the driver picks an image from each. Since
cuobjdump lists the images without saying where a fat binary ends, they are cut out here by their
sizes. cuobjdump then says what each image is, and decompresses it.
"""

import contextlib
import mmap
import re
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_entry, scratch_folder
from cuda_repros.system.processes import in_parallel, run_capped
from cuda_repros.system.progress import with_progress
from cuda_repros.toolchain.environments import create_once, install_wheels

MAX_UNPACKED = 32 << 30  # Of a wheel.
_CUOBJDUMP = "13.5.76"
_BATCH_BYTES = 64 << 20
_BATCH_IMAGES = 500  # Their listing must fit in what is kept of a tool's output.
_SLOW_BYTES = 256 << 20

_MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"
_HEADER = struct.Struct("<8sQ")  # The magic, and the size of what follows.
_IMAGE_HEADER = struct.Struct("<HHIQ")  # Kind, version, its own size, and that of the image.
_IMAGE_VERSION = 0x0101
_KINDS = {1: "ptx", 2: "elf", 8: "nvvm"}
_ELF = b"\x7fELF"
_ELF_HEADER = struct.Struct("<8xB7xHHI16xQI")
_RELOCATABLE, _CUDA_MACHINE = 1, 190
_BINARIES = (_ELF, b"!<arch>", b"MZ", _MAGIC)

_LISTED = re.compile(
    r"^Fatbin (\w+) code:\n=+\narch = sm_(\d+)([af]?)\ncode version = \[(\d+),(\d+)\]\n((?:.+\n)*)",
    re.MULTILINE,
)
_EXTRACTED = re.compile(r"^Extracting ELF file +\d+: (.*)", re.MULTILINE)
_PTX_HEAD = re.compile(rb"\.version\s+(\d+)\.(\d+)\s+\.target\s+sm_(\d+)([af]?)")
_BUILT_BY = re.compile(rb"Cuda compilation tools, release [\d.]+, V(\d+\.\d+\.\d+)")
_FUNCTION = re.compile(rb"\.text\.([\w$.]+)\0")
_VARIABLES = re.compile(rb"\.nv\.(?:global|constant3)[.\0]")


class Image(NamedTuple):
    kind: str  # `elf` is machine code, and `nvvm` is for link-time optimisation.
    arch: Architecture
    version: Version = ()  # Of PTX.


@dataclass
class FatBinary:
    images: list[Image]
    toolkits: set[Version] = field(default_factory=set)  # As its machine code names them.
    functions: frozenset[bytes] = frozenset()
    is_empty: bool = False  # nvcc adds one to every program, and to a source with no kernel.
    is_relocatable: bool = False


class Member(NamedTuple):
    """A file, or one file of a wheel."""

    name: str
    fat_binaries: list[FatBinary]
    calls_nvrtc: bool


class _Piece(NamedTuple):
    kind: int
    start: int
    end: int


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
            chosen = sorted(filter(may_hold_code, wheel.infolist()), key=lambda p: -p.file_size)
            done = in_parallel(read, chosen)
            if size > _SLOW_BYTES:
                done = with_progress(done, len(chosen), f"Reading {path.name}")
            return sorted((member for _, member in done), key=lambda member: member.name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{path} cannot be unpacked: {error}") from error


@contextlib.contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        yield content


def _read_file(path: Path, name: str) -> Member:
    if path.stat().st_size < _ELF_HEADER.size:
        return Member(name, [], calls_nvrtc=False)
    with _mapped(path) as content:
        try:
            found = _fat_binaries_in(content, name)
        except (ValueError, struct.error) as error:
            raise UserError(f"{name} cannot be read: {error}") from error
        return Member(name, found, content.find(b"nvrtcCompileProgram") >= 0)


def _fat_binaries_in(content: mmap.mmap, name: str) -> list[FatBinary]:
    if name.endswith(".ptx"):
        head = _PTX_HEAD.search(re.sub(rb"//.*", b"", content[: 1 << 16]))
        if not head:
            raise ValueError("it has no .version and .target")
        arch = Architecture(int(head[3]), head[4].decode())
        image = Image("ptx", arch, (int(head[1]), int(head[2])))
        return [FatBinary([image], _toolkits_named_in(content))]
    if content[:5] == _ELF + b"\x02":
        abi, _, machine, _, sections_at, flags = _ELF_HEADER.unpack_from(content)
        if sections_at >= len(content):
            raise ValueError("it is cut short")
        if machine == _CUDA_MACHINE:
            cubin = FatBinary([Image("elf", _architecture_of(content, abi, flags))])
            _learn_from_cubin(cubin, content)
            return [cubin]
    return [one for batch in _batches(_pieces_in(content)) for one in _described(content, batch)]


def _pieces_in(content: mmap.mmap) -> Iterator[list[_Piece]]:
    """Where the images of each fat binary lie."""
    at = 0
    while 0 <= (at := content.find(_MAGIC, at)) <= len(content) - _HEADER.size - _IMAGE_HEADER.size:
        end = at + _HEADER.size + _HEADER.unpack_from(content, at)[1]
        at += _HEADER.size
        if _IMAGE_HEADER.unpack_from(content, at)[1] != _IMAGE_VERSION:
            continue  # Only the magic, in code that looks for it.
        pieces = []
        while at < end:
            kind, _, header, size = _IMAGE_HEADER.unpack_from(content, at)
            if header < _IMAGE_HEADER.size or at + header + size > min(end, len(content)):
                raise ValueError("a fat binary in it is damaged or cut short")
            if kind in _KINDS:
                pieces.append(_Piece(kind, at, at + header + size))
            at += header + size
        if pieces:
            yield pieces


def _batches(fat_binaries: Iterator[list[_Piece]]) -> Iterator[list[list[_Piece]]]:
    batch: list[list[_Piece]] = []
    size = images = 0
    for pieces in fat_binaries:
        batch.append(pieces)
        size, images = size + pieces[-1].end - pieces[0].start, images + len(pieces)
        if size > _BATCH_BYTES or images > _BATCH_IMAGES:
            yield batch
            batch, size, images = [], 0, 0
    if batch:
        yield batch


def _described(content: mmap.mmap, batch: Sequence[list[_Piece]]) -> list[FatBinary]:
    with scratch_folder() as scratch:
        folder, pieces = Path(scratch), [piece for one in batch for piece in one]
        listed = _LISTED.findall(_cuobjdump(content, pieces, folder))
        if [kind for kind, *_ in listed] != [_KINDS[piece.kind] for piece in pieces]:
            raise ValueError(f"cuobjdump {_CUOBJDUMP} does not know all of its device code")
        entries = dict(zip(pieces, listed, strict=True))
        found = [_fat_binary([entries[piece] for piece in one]) for one in batch]
        # Only the cubins of the newest architectures name the toolkit's patch level.
        samples = {}
        for fat_binary, one in zip(found, batch, strict=True):
            pairs = zip(fat_binary.images, one, strict=True)
            if cubins := [(image.arch, piece) for image, piece in pairs if image.kind == "elf"]:
                samples[max(cubins)[1]] = fat_binary
        said = _cuobjdump(content, list(samples), folder, "-xelf", "all") if samples else ""
        for cubin, fat_binary in zip(_EXTRACTED.findall(said), samples.values(), strict=True):
            with _mapped(folder / cubin) as code:
                _learn_from_cubin(fat_binary, code)
    return found


def _fat_binary(entries: Sequence[tuple[str, ...]]) -> FatBinary:
    images = []
    for kind, number, suffix, major, minor, _ in entries:
        version = (int(major), int(minor)) if kind == "ptx" else ()
        images.append(Image(kind, Architecture(int(number), suffix), version))
    relocatable = any(kind == "nvvm" or "--compile-only" in rest for kind, *_, rest in entries)
    return FatBinary(images, is_relocatable=relocatable)


def _cuobjdump(content: mmap.mmap, pieces: Sequence[_Piece], folder: Path, *options: str) -> str:
    with (folder / "code.fatbin").open("wb") as file:
        for _, start, end in pieces:
            file.write(_HEADER.pack(_MAGIC, end - start))
            file.write(content[start:end])
    finished = run_capped([installed_cuobjdump(), *options, "code.fatbin"], folder)
    if finished.status:
        raise ValueError(finished.output.strip().rpartition("\n")[2] or "cuobjdump crashed")
    return finished.output


def installed_cuobjdump() -> Path:
    """One release reads the code of all toolkits up to its own."""
    wheel = f"nvidia-cuda-cuobjdump=={_CUOBJDUMP}"
    folder = create_once(
        cache_entry("environments", f"cuobjdump-{_CUOBJDUMP}"),
        lambda draft: install_wheels([wheel], draft, alone=True),
    )
    return folder / "nvidia/cu13/bin/cuobjdump"


def _learn_from_cubin(fat_binary: FatBinary, code: mmap.mmap) -> None:
    abi, kind, _, version, *_ = _ELF_HEADER.unpack_from(code)
    fat_binary.toolkits = _toolkits_named_in(code) if abi >= 8 else {divmod(version, 10)}
    fat_binary.functions = frozenset(_FUNCTION.findall(code))
    fat_binary.is_empty = not fat_binary.functions and not _VARIABLES.search(code)
    fat_binary.is_relocatable = kind == _RELOCATABLE


def _toolkits_named_in(code: mmap.mmap) -> set[Version]:
    return {parse_version(name.decode()) for name in _BUILT_BY.findall(code)}


def _architecture_of(cubin: mmap.mmap, abi: int, flags: int) -> Architecture:
    if abi < 8:
        return Architecture(flags & 0xFF, "a" if flags & 0x800 else "")
    option = re.search(rb"-arch sm_\d+([af])\b", cubin)
    return Architecture(flags >> 8 & 0xFF, option[1].decode() if option else "")
