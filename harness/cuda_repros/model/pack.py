"""A pack's manifest, described in docs/formats.md."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from cuda_repros.model.catalogue import About
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.results import CompilerInfo
from cuda_repros.model.versions import Range
from cuda_repros.system.errors import UserError

FORMAT = 1
MANIFEST = "manifest.json"
PROGRAM = "cuda-repros"
PROGRAM_CELLS = "program"  # The kind of the cells that are a user's program, and their repro's id.

Role = Literal["canary", "subject", "control", "repeat", "sanitized"]


class BuildOutcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """`failed` is the toolchain's doing; `error` is the machine's or the user's."""

    status: Literal["ok", "failed", "skipped", "error"]
    stage: str = ""
    summary: str = ""
    output: str = ""
    signal: int = 0  # That which ended a compiler, if any did.
    capped: bool = False  # It ran into our cap on time, memory or file size.


class Cell(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    repro: str
    shape: str = ""
    kind: str
    compiler: str = NVCC
    toolkit: str
    host: str
    arch: str
    flags: str
    route: str
    is_control: bool = False
    control: str = ""
    command: str = ""
    revision: str = ""  # Changes with the repro's files and recipe, and not with the toolchain.
    device_dependent: bool = False
    build: BuildOutcome = BuildOutcome("ok")
    # Files under blobs/.
    test: str = ""
    image: str = ""
    runtime: str = ""
    libraries: tuple[str, ...] = ()  # That `image` needs of the node: sonames, or paths.
    jit_level: int = 4
    jit_debug: bool = False
    runs_on: tuple[int, int] = (0, 0)
    drivers: Range = Range()
    tool: str = ""
    env: dict[str, str] = {}
    faults: bool = False
    isolated: bool = False
    peer: bool = False  # It sees a second GPU, as device 1.
    standby: bool = False  # It is interpreted only in place of a GPU, or when that is asked for.
    deadline: float = 20
    # Of a `program` cell.
    role: Role | None = None
    launcher: tuple[str, ...] = ()  # The words of its command between the tool and the image.
    runtime_name: str = ""  # Under which the program looks for `runtime`.
    arguments: tuple[str, ...] = ()
    input: str = ""  # The blob on its standard input.
    files: dict[str, str] = {}  # Blobs by their path in its folder; "" makes a folder.
    start: str = ""  # Where in that folder it starts.


class SweptFile(msgspec.Struct):
    path: str
    text: bytes
    target: str
    compiler: str = "nvcc"
    is_named: bool = False  # The user chose its toolkits.


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    matrix: str
    for_gpu: bool = False  # Its targets were named or detected, so a run needs a GPU.
    compilers: list[CompilerInfo]
    repros: dict[str, About]
    expectations: dict[str, list[dict[str, Any]]]
    cells: list[Cell]
    swept: SweptFile | None = None  # In the pack of a sweep.


def pack_program(pack: Path) -> Path:
    if not (pack / PROGRAM).is_file():
        raise UserError(f"{pack} is not a pack: it has no program named {PROGRAM}")
    return pack.absolute() / PROGRAM


def read_manifest(pack: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((pack / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{pack} is not a pack, or is damaged: {MANIFEST}: {error}") from error
    if manifest.format != FORMAT:
        raise UserError(f"{pack}: format {manifest.format}; this release reads format {FORMAT}")
    return manifest
