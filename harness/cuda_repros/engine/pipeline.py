"""From a user's request to a finished pack."""

import re
import sys
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from cuda_repros.engine.compiling import Compiling
from cuda_repros.engine.harness import Harness
from cuda_repros.engine.native import local_targets
from cuda_repros.engine.pack_writer import check_destination, write_pack
from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE, PlannedCell, Planner
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import Repro, find_repros, load_catalogue
from cuda_repros.model.expectations import own_layers, site_layers
from cuda_repros.model.flags import check_flags
from cuda_repros.model.matrix import DEFAULT, NATIVE, Matrix, load_matrix
from cuda_repros.model.pack import PROGRAM, Manifest, read_manifest
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import workers
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.compiler import Compiler, UnsupportedHostError, working_compiler
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.toolkit import Toolkit

MAX_CELLS = 500_000
# It links against glibc 2.28, and every toolkit accepts it.
_PORTABLE_HOST = "conda-gcc-12"


@dataclass(frozen=True, kw_only=True)
class BuildRequest:
    matrix: str = "quick"
    toolkits: Sequence[str] = ()
    hosts: Sequence[str] = ()
    targets: Sequence[str] = ()
    only: Sequence[str] = ()
    catalogues: Sequence[Path] = ()
    expected: Sequence[Path] = ()
    flags: Sequence[str] = ()
    portable: bool = False  # For machines with an older glibc than this one.
    shard: str = "1/1"
    jobs: int | None = None


@dataclass(frozen=True)
class BuiltPack:
    manifest: Manifest
    compiler_seconds: float  # CPU time of the distinct compiler stages, cached ones included.


def build_pack(request: BuildRequest, folder: Path) -> BuiltPack:
    check_destination(folder)
    matrix = _matrix_for(request)
    repros = _shard(load_catalogue(request.catalogues, request.only), request.shard)
    site = site_layers(request.expected, find_repros(request.catalogues))
    expectations = {name: site[name] + own for name, own in own_layers(repros).items()}
    cache = Cache()
    # A matrix says what to set up; a version on the command line may be a slip of the finger.
    toolkits = [resolve_toolkit(wish, install=not request.toolkits) for wish in matrix.toolkits]
    harness = Harness(cache, request.jobs)
    repros = [r for r in repros if any(one.kind in matrix.kinds for one in r.shapes.values())]
    with workers(request.jobs) as pool:
        # The assertions need no toolkit, so they fill the cores while the toolkits are proved.
        proving = pool.submit(_compilers, toolkits, matrix, cache)
        compiling = Compiling(pool, harness, cache)
        compiling.start_assertions(repros)
        compilers, unusable = proving.result()
        targets = _targets(matrix, harness)
        planner = Planner(
            matrix, targets or [REFERENCE_ARCHITECTURE], tuple(request.flags), unusable
        )
        cells = _plan(planner, repros, compilers)
        for compiler in compilers:
            if compiler not in unusable:
                _check_flags(compiler, (request.flags, *matrix.custom_flags.values()), cache)
        compiling.start_images(cells)
        program = harness.program
        seconds = compiling.finish(cells)
    planned = {cell.repro.id: cell.repro.about for cell in cells}
    manifest = Manifest(
        matrix=Path(request.matrix).stem,
        for_gpu=bool(targets),
        compilers=[compiler.info() for compiler in compilers],
        repros=planned,
        expectations=expectations,
        cells=[cell.cell for cell in cells],
    )
    write_pack(folder, manifest, program, cache.path)
    return BuiltPack(manifest, seconds)


def merge_packs(packs: Sequence[Path], folder: Path) -> Manifest:
    """Joins shards, which have no repro in common, into one pack."""
    manifests = [read_manifest(pack) for pack in packs]
    merged = Manifest(
        matrix=manifests[0].matrix, compilers=[], repros={}, expectations={}, cells=[]
    )
    for pack, manifest in zip(packs, manifests, strict=True):
        for name in merged.repros.keys() & manifest.repros.keys():
            raise UserError(f"{pack} repeats the repro {name}; only shards can be merged")
        merged.compilers += (info for info in manifest.compilers if info not in merged.compilers)
        merged.for_gpu |= manifest.for_gpu
        merged.repros |= manifest.repros
        merged.expectations |= manifest.expectations
        merged.cells += manifest.cells
    blobs = {path.name: path for pack in packs for path in pack.glob("blobs/*")}
    write_pack(folder, merged, packs[0] / PROGRAM, lambda b: blobs.get(b, packs[0] / "blobs" / b))
    return merged


def _matrix_for(request: BuildRequest) -> Matrix:
    given = {"toolkits": request.toolkits, "hosts": request.hosts, "targets": request.targets}
    fields = msgspec.structs.asdict(load_matrix(request.matrix))
    try:
        check_flags(request.flags)
        fields.update((axis, tuple(values)) for axis, values in given.items() if values)
        if request.portable and not request.hosts and fields["hosts"] == (DEFAULT,):
            fields["hosts"] = (_PORTABLE_HOST,)
        return Matrix(**fields)
    except ValueError as error:
        raise UserError(str(error)) from error


def _shard(repros: list[Repro], shard: str) -> list[Repro]:
    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UserError(f"the shard '{shard}' is not of the form 2/4")
    index, count = int(match[1]) - 1, int(match[2])
    chosen = [repro for repro in repros if zlib.crc32(repro.id.encode()) % count == index]
    if not chosen:
        raise UserError(f"the shard {shard} holds no repro")
    return chosen


def _compilers(
    toolkits: Sequence[Toolkit], matrix: Matrix, cache: Cache
) -> tuple[list[Compiler], dict[Compiler, str]]:
    """Every pair of toolkit and host compiler, and why some of them do not go together."""
    compilers: dict[tuple[str, str], Compiler] = {}
    unusable = {}
    for toolkit in toolkits:
        for host in matrix.hosts:
            try:
                compiler = working_compiler(toolkit, cache, host)
            except UnsupportedHostError as error:
                if len(matrix.hosts) == 1:
                    raise
                compiler = error.compiler
                unusable[compiler] = str(error)
            twin = compilers.setdefault((toolkit.version, compiler.host.name), compiler)
            if twin.toolkit.bin != toolkit.bin:
                raise UserError(f"{twin.toolkit.nvcc} and {toolkit.nvcc} have the same version")
    return list(compilers.values()), unusable


def _check_flags(compiler: Compiler, flag_sets: Iterable[Sequence[str]], cache: Cache) -> None:
    for flags in filter(None, flag_sets):
        if (tried := compiler.try_canary(cache, flags)).summary:
            raise UserError(
                f"nvcc {compiler.toolkit.version} cannot build a trivial file with "
                f"{' '.join(flags)}: {tried.summary}"
            )


def _targets(matrix: Matrix, harness: Harness) -> list[Architecture]:
    targets = {parse_architecture(name) for name in matrix.targets if name.lower() != NATIVE}
    if any(name.lower() == NATIVE for name in matrix.targets):
        targets.update(local_targets(harness.program))
    if not targets:
        print(f"No GPU here: building for {REFERENCE_ARCHITECTURE} (see --arch)", file=sys.stderr)
    return sorted(targets)


def _plan(
    planner: Planner, repros: Sequence[Repro], compilers: Sequence[Compiler]
) -> list[PlannedCell]:
    for target in planner.targets:
        if not any(compiler.toolkit.supports(target) for compiler in compilers):
            versions = ", ".join(compiler.toolkit.version for compiler in compilers)
            raise UserError(f"{target} is not an architecture that nvcc {versions} supports")
    cells: list[PlannedCell] = []
    for repro in repros:
        cells += (cell for compiler in compilers for cell in planner.cells(repro, compiler))
        if len(cells) > MAX_CELLS:
            raise UserError(f"more than the limit of {MAX_CELLS:,} cells; use --shard or --only")
    if not cells:
        raise UserError("these repros have no cell of the matrix's kinds and routes")
    return cells
