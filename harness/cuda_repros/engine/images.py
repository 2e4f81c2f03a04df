"""Builds what the cells need from the toolkits under test, each distinct step once."""

import re
import shlex
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from cuda_repros.engine.plan import PlannedCell
from cuda_repros.engine.sources import Sources
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.flags import MACRO, PTXAS_OPTION, with_phase, without
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.processes import run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.diagnostics import read_outcome
from cuda_repros.toolchain.headers import LIST_HEADERS
from cuda_repros.toolchain.toolkit import ask

# Without -fno-gnu-unique, two cells in one process would share their inline statics.
_SHARED_OBJECT = ("-shared", "-cudart", "shared", "-Xcompiler", "-fPIC,-fno-gnu-unique")


def _nvcc_arguments(planned: PlannedCell, sources: Sources) -> tuple[str, ...]:
    arch, flags, kind = f"-arch={planned.cell.arch}", planned.flags, planned.recipe.kind
    if kind == "compile":
        return (arch, *with_phase(flags), *sources.compiled)
    if kind == "kernel":
        return (arch, *without(flags, PTXAS_OPTION), "-ptx", "repro.cu")
    host_flags = _SHARED_OBJECT
    if planned.compiler.host.name.startswith("clang"):
        host_flags = (*_SHARED_OBJECT[:-1], "-fPIC")
    return (arch, *flags, *host_flags, *sources.compiled, "-o", "repro.so")


def _product(recipe: Recipe, folder: Path) -> bytes | None:
    if recipe.kind == "kernel" or recipe.listing == "ptx":
        return (folder / "repro.ptx").read_bytes()
    if recipe.kind != "compile":
        # Symbols and debug info of the host code are most of the size, and no test reads them.
        subprocess.run(["strip", "--strip-unneeded", folder / "repro.so"], check=True)
        return (folder / "repro.so").read_bytes()
    if recipe.listing == "symbols":
        built = sorted(p.name for p in folder.iterdir() if p.suffix in (".o", ".out", ".cubin"))
        return subprocess.run(["nm", "-C", *built], cwd=folder, stdout=-1, check=True).stdout
    return None


@dataclass
class ImageJob:
    """One nvcc call, the ptxas calls on its PTX, and the cells that get the results."""

    key: str
    compiler: Compiler
    arguments: tuple[str, ...]
    recipe: Recipe
    sources: Sources
    cells: list[PlannedCell] = field(default_factory=list)


class ImageBuilder:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._ptxas_options: dict[tuple[str, str, tuple[str, ...]], list[str] | BuildOutcome] = {}
        self.cpu_seconds: dict[str, float] = {}  # Of each distinct step.

    def jobs(self, cells: Sequence[PlannedCell]) -> list[ImageJob]:
        sources: dict[str, Sources] = {}
        jobs: dict[tuple[object, ...], ImageJob] = {}
        for planned in cells:
            if planned.cell.build.status == "skipped":
                continue
            repro, recipe, compiler = planned.repro, planned.recipe, planned.compiler
            if obstacle := compiler.obstacle_to(planned.flags, self._cache):
                planned.cell.build = BuildOutcome("skipped", summary=obstacle)
                continue
            if repro.id not in sources:
                sources[repro.id] = Sources.of(repro)
            files = sources[repro.id]
            arguments = _nvcc_arguments(planned, files)
            given = (compiler.key, files.key, arguments, recipe.kind == "compile", recipe.listing)
            if given not in jobs:
                key = key_of(*given, recipe.compile_seconds)
                jobs[given] = ImageJob(key, compiler, arguments, recipe, files)
            jobs[given].cells.append(planned)
        return list(jobs.values())

    def from_cache(self, job: ImageJob) -> bool:
        """Fills in the job's cells if nothing needs compiling."""
        return self._fill(job, lambda key, _: self._cache.find(key))

    def build(self, job: ImageJob) -> None:
        self._fill(job, lambda key, action: self._cache.perform(key, action, job.arguments))

    def _fill(
        self, job: ImageJob, obtain: Callable[[str, Callable[[Path], Step]], Step | None]
    ) -> bool:
        front = obtain(job.key, lambda folder: self._run_nvcc(job, folder))
        if front is None:
            return False
        self.cpu_seconds[job.key] = front.cpu_seconds
        command = shlex.join(["nvcc", *job.arguments])
        for planned in job.cells:
            cell, step = planned.cell, front
            cell.command = command
            if cell.kind == "kernel" and front.outcome.status == "ok":
                options = self._options_for_ptxas(planned)
                if isinstance(options, BuildOutcome):
                    step = Step(options)
                elif cell.route == "jit":
                    levels = re.findall(r"(?:-O|--opt-level[= ])(\d)", " ".join(options))
                    cell.jit_debug = "-g" in options
                    cell.jit_level = 0 if cell.jit_debug else int(levels[-1]) if levels else 4
                elif assembled := self._assemble(job, front.product, options, obtain):
                    step = assembled
                    cell.command += f" && ptxas {shlex.join(options)}"
                else:
                    return False
            cell.build = step.outcome
            cell.image = step.product if planned.runnable else ""
        return True

    def _run_nvcc(self, job: ImageJob, folder: Path) -> Step:
        job.sources.copy_to(folder)
        seconds = job.recipe.compile_seconds
        step = job.compiler.run(job.arguments, folder, cpu_seconds=seconds, env=LIST_HEADERS)
        if step.outcome.status != "ok":
            return step
        try:
            product = _product(job.recipe, folder)
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            return Step(BuildOutcome("error", summary=f"these flags leave no product: {error}"))
        if product is None:
            return step
        return msgspec.structs.replace(step, product=self._cache.store(product))

    def _assemble(
        self,
        job: ImageJob,
        ptx: str,
        options: list[str],
        obtain: Callable[[str, Callable[[Path], Step]], Step | None],
    ) -> Step | None:
        def run_ptxas(folder: Path) -> Step:
            (folder / "repro.ptx").symlink_to(self._cache.path(ptx))
            command = [str(job.compiler.toolkit.ptxas), *options]
            finished = run_capped(command, folder, cpu_seconds=job.recipe.compile_seconds)
            outcome = read_outcome(finished, folder, "ptxas")
            cubin = folder / "repro.cubin"
            if outcome.status == "ok" and not (cubin.exists() and cubin.stat().st_size):
                outcome = BuildOutcome("error", summary="ptxas reported success, and made nothing")
            product = self._cache.store(cubin.read_bytes()) if outcome.status == "ok" else ""
            return Step(outcome, product, finished.cpu_seconds)

        key = key_of(job.compiler.key, ptx, options, job.recipe.compile_seconds)
        if step := obtain(key, run_ptxas):
            self.cpu_seconds[key] = step.cpu_seconds
        return step

    def _options_for_ptxas(self, planned: PlannedCell) -> list[str] | BuildOutcome:
        """What nvcc itself would pass to ptxas under this cell's flags."""
        compiler, arch = planned.compiler, planned.cell.arch
        flags = without(planned.flags, MACRO)

        def dry_run(_: Path) -> Step:
            nvcc, *host = compiler.command
            plan = ask(Path(nvcc), *host, "-dryrun", f"-arch={arch}", *flags, "-cubin", "repro.cu")
            line = re.search(r"^#\$ ptxas (.*)$", plan.stdout, re.MULTILINE)
            if plan.returncode or not line:
                said = plan.stdout.strip().rpartition("\n")[2] if plan.returncode else "no ptxas"
                return Step(BuildOutcome("error", summary=f"these flags give no cubin: {said}"))
            return Step(BuildOutcome("ok", output=re.sub(r'"[^"]*\.ptx"', "repro.ptx", line[1])))

        given = (compiler.key, arch, flags)
        if given not in self._ptxas_options:
            found = self._cache.perform(key_of("dryrun", *given), dry_run).outcome
            self._ptxas_options[given] = shlex.split(found.output) if found.output else found
        return self._ptxas_options[given]
