"""Plans a sweep as the cells of a pack, for a GPU on another machine."""

import functools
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
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache, key_of
from cuda_repros.triage import controls, sanitizers
from cuda_repros.triage.bench import REPEATS, Configuration, LiveBench
from cuda_repros.triage.findings import Sweep
from cuda_repros.triage.outputs import Expected, unoptimised
from cuda_repros.triage.subject import encoded
from cuda_repros.triage.survey import Survey, check_any_built
from cuda_repros.triage.sweep import tabulate
from cuda_repros.triage.trial import RUN, Trial, building, gpu_canary, program_cell, unbuilt

_WAITING = Trial(run=Observation("skipped", "built, not run: it is in the pack"))


def write_sweep_pack(bench: LiveBench, folder: Path) -> Sweep:
    """Tells of each toolkit's build; one that succeeded is `skipped`, as nothing ran."""
    subject, cache = bench.subject, Cache()
    if not subject.is_program:
        raise UserError("only a program needs a pack: this file is judged by whether it builds")
    check_destination(folder)
    planned = list(_planned(bench))
    list(in_parallel(lambda cell: _build(bench, cache, cell), planned, bench.jobs))
    own = {cell.toolkit: Trial(cell.build) for cell in reversed(planned) if cell.role == "subject"}
    check_any_built(subject, [Survey(own, Expected())])

    cells = list(_with_further_runs(bench, planned))
    invocation = subject.invocation.portable()
    store = functools.cache(lambda path: cache.store(path.read_bytes()))
    for number, cell in enumerate(cells):
        if cell.role != "canary":
            invocation.apply_to(cell, store)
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
            str(subject.path),
            encoded(subject.flattened.text),
            str(bench.target or ""),
            subject.compiler,
            bench.is_named,
        ),
    )
    write_pack(folder, manifest, harness_program(), cache.path)
    trials = {v: _WAITING if trial.outcome == "pass" else trial for v, trial in own.items()}
    result = tabulate({bench: Survey(trials, Expected())})
    result.unanswered = [row for row in result.unanswered if row.stage != RUN]
    if names := invocation.file_names:
        result.notes.append(f"The pack holds copies of {names}.")
    result.notes.append(f"Copy {folder} to the GPU's machine, and start its run.sh.")
    return result


def _planned(bench: LiveBench) -> Iterator[Cell]:
    """Nobody knows yet which toolkits fail, so each gets the controls that tell the stage."""
    flags, canary, seconds = bench.subject.flags, gpu_canary(bench.subject), bench.seconds
    telling = controls.telling_the_stage(flags, bench.target, bench.subject.compiler)
    others = [one.applied_to(flags) for one in telling]
    for version in reversed(bench.versions):
        yield program_cell(version, canary.flags, "canary", sanitizers.SLOWDOWN * seconds)
        yield program_cell(version, flags, "subject", seconds)
        for other in dict.fromkeys([*others, unoptimised(bench, version).flags]):
            if other != flags:
                yield program_cell(version, other, "control", seconds)


def _build(bench: LiveBench, cache: Cache, cell: Cell) -> None:
    try:
        compiler = bench.compiler(cell.toolkit)
    except UserError as error:
        cell.build = unbuilt(str(error)).build
        return
    subject = gpu_canary(bench.subject) if cell.role == "canary" else bench.subject
    flags = nvcc.without(Configuration.of(cell).flags, ("-cudart", "--cudart"))
    with building(subject.with_flags((*flags, "-cudart", "shared")), compiler) as build:
        cell.host, cell.build = compiler.host.name, build.trial.build
        if build.can_run:
            subprocess.run(["strip", build.program], check=True)
            runtime = compiler.toolkit.runtime_library
            cell.image = cache.store(build.program.read_bytes())
            cell.runtime, cell.runtime_name = cache.store(runtime.read_bytes()), runtime.name
        elif build.trial.outcome == "pass":
            raise UserError("under these flags the file has no `main`, so it needs no pack")


def _with_further_runs(bench: LiveBench, built: list[Cell]) -> Iterator[Cell]:
    """In the order of running: each build, then its repeats and its runs under the sanitizer."""
    canaries = {cell.toolkit: cell for cell in built if cell.role == "canary"}
    plain = [c for c in built if c.image and Configuration.of(c) == unoptimised(bench, c.toolkit)]

    def sanitized(cell: Cell, role: Role, tool: str) -> Cell:
        slowly = {"role": role, "deadline": sanitizers.SLOWDOWN * bench.seconds}
        return replace(cell, tool=sanitizers.PROGRAM, launcher=sanitizers.options(tool), **slowly)

    for cell in built:
        yield cell
        if cell.image and (cell.role == "subject" or cell in plain[:1]):
            yield from (replace(cell, role="repeat") for _ in range(REPEATS))
        # A sanitizer is slow, and may not read the code of toolkits newer than itself.
        if cell in (*plain[:1], *plain[-1:]):
            yield sanitized(canaries[cell.toolkit], "canary", "memcheck")
            for tool in sanitizers.tools_for(bench.subject):
                yield sanitized(cell, "sanitized", tool)
