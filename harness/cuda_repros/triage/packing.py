"""Plans a sweep as the cells of a pack, for a GPU on another machine."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from cuda_repros.engine.native import harness_program
from cuda_repros.engine.pack_files import check_destination
from cuda_repros.engine.pack_writer import write_pack
from cuda_repros.model import flags as nvcc
from cuda_repros.model.catalogue import About
from cuda_repros.model.pack import PROGRAM_CELLS, Cell, Manifest, Role, SweptFile
from cuda_repros.model.results import Observation
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache, key_of
from cuda_repros.triage import controls, sanitizers
from cuda_repros.triage.bench import REPEATS, Configuration, LiveBench
from cuda_repros.triage.outputs import unoptimised
from cuda_repros.triage.subject import encoded
from cuda_repros.triage.survey import why_unbuilt
from cuda_repros.triage.trial import PROGRAM, Trial, build_in, gpu_canary, program_cell, unbuilt

_WAITING = Trial(run=Observation("skipped", "built, not run: it is in the pack"))


def write_sweep_pack(bench: LiveBench, folder: Path) -> dict[str, Trial]:
    """Returns each toolkit's build; one that succeeded is `skipped`, as nothing ran."""
    subject, cache = bench.subject, Cache()
    if not subject.is_program:
        raise UserError("only a program needs a pack: this file is judged by whether it builds")
    check_destination(folder)
    planned = list(_planned(bench))
    built = dict(in_parallel(lambda one: _build(bench, cache, *one), planned, bench.jobs))
    own = {
        v: Trial(built["subject", Configuration(v, subject.flags)].build) for v in bench.versions
    }
    if all(trial.outcome == "skipped" for trial in own.values()):
        raise UserError(why_unbuilt(own[bench.versions[-1]]))

    cells = list(_with_further_runs(bench, {one: built[one] for one in planned}))
    for number, cell in enumerate(cells):
        cell.id = f"{PROGRAM_CELLS}/{cell.toolkit}/{cell.role}-{number}"
        cell.revision = key_of(cell)
    about = About(title=subject.path.name, source="", stage="runtime", effect="guard", mechanism="")
    manifest = Manifest(
        matrix="sweep",
        compilers=[bench.compiler(v).info() for v in own if own[v].outcome != "skipped"],
        repros={PROGRAM_CELLS: about},
        expectations={},
        cells=cells,
        swept=SweptFile(
            str(subject.path), encoded(subject.flattened.text), str(bench.target or "")
        ),
    )
    write_pack(folder, manifest, harness_program(), cache.path)
    return {v: _WAITING if trial.outcome == "pass" else trial for v, trial in own.items()}


def _planned(bench: LiveBench) -> Iterator[tuple[Role, Configuration]]:
    """Nobody knows yet which toolkits fail, so each gets the controls that tell the stage."""
    flags = bench.subject.flags
    changes = [controls.PLAIN_PTXAS, controls.DEBUG, controls.whole_program(flags)]
    changes += filter(
        None, [controls.unoptimised_host(flags), controls.by_ptxas(flags, bench.target)]
    )
    for version in reversed(bench.versions):
        yield "canary", Configuration(version, gpu_canary(bench.subject).flags)
        yield "subject", Configuration(version, flags)
        others = [change.applied_to(flags) for change in changes]
        for other in dict.fromkeys([*others, unoptimised(bench, version).flags]):
            if other != flags:
                yield "control", Configuration(version, other)


def _build(bench: LiveBench, cache: Cache, role: Role, configuration: Configuration) -> Cell:
    version, flags = configuration
    subject = gpu_canary(bench.subject) if role == "canary" else bench.subject
    seconds = bench.seconds * (sanitizers.SLOWDOWN if role == "canary" else 1)
    cell = program_cell(version, flags, role, seconds)
    try:
        compiler = bench.compiler(version)
    except UserError as error:
        return replace(cell, build=unbuilt(str(error)).build)
    shared = (*nvcc.without(flags, ("-cudart", "--cudart")), "-cudart", "shared")
    with scratch_folder() as scratch:
        cell.host, program = compiler.host.name, Path(scratch, PROGRAM)
        cell.build = build_in(Path(scratch), subject.with_flags(shared), compiler).build
        if cell.build.status == "ok":
            if not program.exists():
                raise UserError("under these flags the file has no `main`, so it needs no pack")
            subprocess.run(["strip", program], check=True)
            runtime = compiler.toolkit.runtime_library
            cell.image = cache.store(program.read_bytes())
            cell.runtime, cell.runtime_name = cache.store(runtime.read_bytes()), runtime.name
    return cell


def _with_further_runs(
    bench: LiveBench, built: dict[tuple[Role, Configuration], Cell]
) -> Iterator[Cell]:
    """In the order of running: each build, then its repeats and its runs under the sanitizer."""
    canaries = {cell.toolkit: cell for cell in built.values() if cell.role == "canary"}
    plain = [
        cell
        for (role, configuration), cell in built.items()
        if role != "canary" and cell.image and configuration == unoptimised(bench, cell.toolkit)
    ]

    def sanitized(cell: Cell, role: Role, tool: str) -> Cell:
        slowly = {"role": role, "deadline": sanitizers.SLOWDOWN * bench.seconds}
        return replace(cell, tool=sanitizers.PROGRAM, launcher=sanitizers.options(tool), **slowly)

    for cell in built.values():
        yield cell
        if cell.image and (cell.role == "subject" or cell in plain[:1]):
            yield from (replace(cell, role="repeat") for _ in range(REPEATS))
        # A sanitizer is slow, and may not read the code of toolkits newer than itself.
        if cell in (*plain[:1], *plain[-1:]):
            yield sanitized(canaries[cell.toolkit], "canary", "memcheck")
            yield from (
                sanitized(cell, "sanitized", t) for t in sanitizers.tools_for(bench.subject)
            )
