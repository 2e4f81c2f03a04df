"""Compiles what a pack needs and the cache lacks. All of it shares one queue, so no core waits."""

import functools
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, Future, as_completed

from cuda_repros.engine.harness import Harness
from cuda_repros.engine.images import ImageBuilder
from cuda_repros.engine.plan import PlannedCell
from cuda_repros.engine.sources import Sources
from cuda_repros.model.catalogue import Repro
from cuda_repros.system.words import counted
from cuda_repros.toolchain.cache import Cache, Step


class Compiling:
    def __init__(self, pool: Executor, harness: Harness, cache: Cache) -> None:
        self._pool, self._harness, self._cache = pool, harness, cache
        self._images = ImageBuilder(cache)
        self._tests: dict[str, Step] = {}
        self._started: list[Future[None]] = []

    def start_assertions(self, repros: Sequence[Repro]) -> None:
        def build(repro: Repro, sources: Sources) -> None:
            self._tests[repro.id] = self._harness.assertion(repro, sources)

        for repro in repros:
            if repro.test:
                sources = Sources.of(repro, for_test=True)
                if known := self._cache.find(self._harness.assertion_key(sources)):
                    self._tests[repro.id] = known
                else:
                    self._started.append(self._pool.submit(build, repro, sources))

    def start_images(self, cells: Sequence[PlannedCell]) -> None:
        missing = [job for job in self._images.jobs(cells) if not self._images.from_cache(job)]
        # The longest go first, so that all end together.
        missing.sort(key=lambda job: (job.recipe.kind == "kernel", -len(job.cells)))
        self._started += (self._pool.submit(self._images.build, job) for job in missing)

    def finish(self, cells: Sequence[PlannedCell]) -> float:
        """Completes the cells, and returns the CPU time of the distinct stages, cached or not."""
        for future in _with_progress(self._started):
            future.result()
        store = self._cache.store
        runtime = functools.cache(lambda toolkit: store(toolkit.runtime_library.read_bytes()))
        for planned in cells:
            cell = planned.cell
            cell.test = self._tests[cell.repro].product if planned.repro.test else ""
            if cell.image and cell.kind in ("runtime", "host"):
                cell.runtime = runtime(planned.compiler.toolkit)
        testing = sum(step.cpu_seconds for step in self._tests.values())
        return testing + sum(self._images.cpu_seconds.values())


def _with_progress(work: Sequence[Future[None]]) -> Iterable[Future[None]]:
    label = f"Compiling {counted(len(work), 'file')}"
    if work and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        return track(as_completed(work), label, len(work), console=Console(stderr=True))
    if work:
        print(label, file=sys.stderr)
    return as_completed(work)
