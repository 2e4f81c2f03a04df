"""The fat binaries in a file's content.

A file has one for each of its sources, and the driver picks an image from each. Since cuobjdump
lists the images without saying where a fat binary ends, they are cut out here by their sizes.
cuobjdump then says what each image is, and decompresses it.
"""

import contextlib
import mmap
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.files import cache_entry, scratch_folder
from cuda_repros.system.processes import in_parallel, run_capped
from cuda_repros.system.progress import with_progress
from cuda_repros.toolchain.environments import create_once, install_conda, install_wheels

MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"
ELF_HEADER = struct.Struct("<8xB7xHHI16xQI")  # ABI, type, machine, version, sections, flags.

# The new one refuses sm_90's code from CUDA 12.2 and older, and the old one `nvcc --concat`.
_OLD_CUOBJDUMP, _NEW_CUOBJDUMP = "12.9.82", "13.5.76"
_BATCH_BYTES = 16 << 20
_BATCH_IMAGES = 200  # Their listing must fit in what is kept of a tool's output.
_MANY_BATCHES = 12

_HEADER = struct.Struct("<8sQ")  # The magic, and the size of what follows.
_PIECE_HEADER = struct.Struct("<HHIQ8xH")  # Kind, version, its size, the code's, and its ABI.
_PIECE_VERSION = 0x0101
_MACHINE_CODE = 2
_NEW_ABI = 8  # Of all machine code since CUDA 13, and of sm_100 and later before.
_RELOCATABLE = 1

_LISTED = re.compile(
    r"^\t?Fatbin ([\w ]+) code:\n\t?=+\n\t?arch = sm_(\d+)([af]?)\n"
    r"\t?code version = \[(\d+),(\d+)\]\n((?:.+\n)*)",
    re.MULTILINE,
)
_EXTRACTED = re.compile(r"^Extracting ELF file +\d+: (.*)", re.MULTILINE)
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


class _Piece(NamedTuple):
    """One image, or several that are compressed together."""

    start: int
    end: int
    is_old: bool


_Batch = tuple[tuple[_Piece, ...], ...]


@contextlib.contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        yield content


def fat_binaries_in(content: mmap.mmap, label: str) -> list[FatBinary]:
    """Raises ValueError or struct.error if they are damaged."""
    found = list(_pieces_in(content))
    old = [pieces for pieces in found if _is_old(pieces)]
    batches = [*_batches(old), *_batches(pieces for pieces in found if not _is_old(pieces))]
    done = in_parallel(lambda batch: _described(content, batch), batches)
    if len(batches) > _MANY_BATCHES:
        done = with_progress(done, len(batches), label)
    return [one for _, some in sorted(done, key=lambda pair: pair[0]) for one in some]


def _is_old(pieces: Iterable[_Piece]) -> bool:
    return any(piece.is_old for piece in pieces)


def _pieces_in(content: mmap.mmap) -> Iterator[tuple[_Piece, ...]]:
    at = 0
    while 0 <= (at := content.find(MAGIC, at)) <= len(content) - _HEADER.size - _PIECE_HEADER.size:
        end = at + _HEADER.size + _HEADER.unpack_from(content, at)[1]
        at += _HEADER.size
        if _PIECE_HEADER.unpack_from(content, at)[1] != _PIECE_VERSION:
            continue  # Only the magic, in code that looks for it.
        pieces = []
        while at < end:
            kind, _, header, size, abi = _PIECE_HEADER.unpack_from(content, at)
            if header < _PIECE_HEADER.size or at + header + size > min(end, len(content)):
                raise ValueError("a fat binary in it is damaged or cut short")
            pieces.append(_Piece(at, at + header + size, kind == _MACHINE_CODE and abi < _NEW_ABI))
            at += header + size
        if pieces:
            yield tuple(pieces)


def _batches(fat_binaries: Iterable[tuple[_Piece, ...]]) -> Iterator[_Batch]:
    batch: list[tuple[_Piece, ...]] = []
    size = images = 0
    for pieces in fat_binaries:
        batch.append(pieces)
        size, images = size + pieces[-1].end - pieces[0].start, images + len(pieces)
        if size > _BATCH_BYTES or images > _BATCH_IMAGES:
            yield tuple(batch)
            batch, size, images = [], 0, 0
    if batch:
        yield tuple(batch)


def _described(content: mmap.mmap, batch: _Batch) -> list[FatBinary]:
    pieces = [piece for one in batch for piece in one]
    program = _old_cuobjdump() if _is_old(pieces) else _new_cuobjdump()
    with scratch_folder() as scratch:
        folder = Path(scratch)
        listing = _run([program], content, pieces, folder)
        blocks = re.split(r"^(?=Fatbin )", listing, flags=re.MULTILINE)[1:]
        if len(blocks) != len(pieces) or not all(map(_LISTED.search, blocks)):
            raise ValueError("cuobjdump does not know all of its device code")
        listed = dict(zip(pieces, blocks, strict=True))
        images = {piece: _images_in(block) for piece, block in listed.items()}
        found, samples = [], {}
        for one in batch:
            fat_binary = FatBinary([image for piece in one for image in images[piece]])
            fat_binary.is_relocatable = any(_is_relocatable(listed[piece]) for piece in one)
            found.append(fat_binary)
            # Only the cubins of the newest architectures name the toolkit's patch level.
            if cubins := [
                (i.arch, piece) for piece in one for i in images[piece] if i.kind == "elf"
            ]:
                samples[max(cubins)[1]] = fat_binary
        if samples:
            said = _run([program, "-xelf", "all"], content, list(samples), folder)
            owners = [samples[piece] for piece in samples for i in images[piece] if i.kind == "elf"]
            for cubin, fat_binary in zip(_EXTRACTED.findall(said), owners, strict=True):
                with mapped(folder / cubin) as code:
                    learn_from_cubin(fat_binary, code)
    return found


def _images_in(listing: str) -> list[Image]:
    images = []
    for kind, number, suffix, major, minor, _ in _LISTED.findall(listing):
        version = (int(major), int(minor)) if kind == "ptx" else ()
        images.append(Image(kind, Architecture(int(number), suffix), version))
    return images


def _is_relocatable(listing: str) -> bool:
    return "Fatbin nvvm code" in listing or "--compile-only" in listing


def _run(
    command: Sequence[str | Path], content: mmap.mmap, pieces: Sequence[_Piece], folder: Path
) -> str:
    with (folder / "code.fatbin").open("wb") as file:
        for start, end, _ in pieces:
            file.write(_HEADER.pack(MAGIC, end - start))
            file.write(content[start:end])
    finished = run_capped([*command, "code.fatbin"], folder)
    if finished.status:
        said = finished.output.strip().rpartition("\n")[2].replace(f"{folder}/", "")
        raise ValueError(said or "cuobjdump crashed")
    return finished.output


def _old_cuobjdump() -> Path:
    folder = create_once(
        cache_entry("environments", f"cuobjdump-{_OLD_CUOBJDUMP}"),
        lambda draft: install_conda([f"cuda-cuobjdump =={_OLD_CUOBJDUMP}"], draft, alone=True),
    )
    return folder / "bin/cuobjdump"


def _new_cuobjdump() -> Path:
    wheel = f"nvidia-cuda-cuobjdump=={_NEW_CUOBJDUMP}"
    folder = create_once(
        cache_entry("environments", f"cuobjdump-{_NEW_CUOBJDUMP}"),
        lambda draft: install_wheels([wheel], draft, alone=True),
    )
    return folder / "nvidia/cu13/bin/cuobjdump"


def learn_from_cubin(fat_binary: FatBinary, code: mmap.mmap) -> None:
    abi, kind, _, version, *_ = ELF_HEADER.unpack_from(code)
    fat_binary.toolkits = toolkits_named_in(code) if abi >= _NEW_ABI else {divmod(version, 10)}
    fat_binary.functions = frozenset(_FUNCTION.findall(code))
    fat_binary.is_empty = not fat_binary.functions and not _VARIABLES.search(code)
    fat_binary.is_relocatable = kind == _RELOCATABLE


def toolkits_named_in(code: mmap.mmap) -> set[Version]:
    return {parse_version(name.decode()) for name in _BUILT_BY.findall(code)}


def architecture_of(cubin: mmap.mmap) -> Architecture:
    abi, *_, flags = ELF_HEADER.unpack_from(cubin)
    if abi < _NEW_ABI:
        return Architecture(flags & 0xFF, "a" if flags & 0x800 else "")
    option = re.search(rb"-arch sm_\d+([af])\b", cubin)
    return Architecture(flags >> 8 & 0xFF, option[1].decode() if option else "")
