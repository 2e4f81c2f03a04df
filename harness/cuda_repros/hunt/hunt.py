"""One hunt, from its options to its report."""

import contextlib
import os
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.engine.harness import Harness
from cuda_repros.engine.interpreting import named_to_interpret
from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.hunt import repro
from cuda_repros.hunt.bench import Bench, Compilers, Route
from cuda_repros.hunt.examination import Examiner
from cuda_repros.hunt.groups import Group
from cuda_repros.hunt.known import Catalogue
from cuda_repros.hunt.report import Folder, Report
from cuda_repros.hunt.search import Search
from cuda_repros.hunt.tool import Tool
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import load_catalogue
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import default_jobs, workers
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.disassembly import installed_nvdisasm
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit

_SECONDS_BETWEEN_LINES = 10
_KERNELS_FOR_ONE_UNEXPLAINED = 10
_JUDGED = ("right", "wrong", "fault", "endless", "crash")


@dataclass(frozen=True)
class HuntRequest:
    output: Path
    toolkit: str | None  # By default, the newest at hand.
    seconds: float
    seed: int
    route: Route
    arch: str | None = None
    catalogues: Sequence[Path] = ()
    jobs: int | None = None


def hunt(request: HuntRequest) -> Report:
    folder = Folder(request.output)
    earlier = folder.earlier_kernels()
    repros = load_catalogue(request.catalogues)
    named = parse_architecture(named_to_interpret([request.arch])[0]) if request.arch else None
    at_hand = {toolkit.version: toolkit for toolkit in find_toolkits()}
    toolkit = resolve_toolkit(request.toolkit or next(reversed(at_hand), "default"), install=True)
    toolkits = sorted((at_hand | {toolkit.version: toolkit}).values(), key=lambda one: one.number)
    jobs = request.jobs or default_jobs()
    with contextlib.closing(Tool(Harness(Cache(), jobs).build.hunter())) as tool:
        arch = _architecture(tool, named, request.route)
        if not toolkit.supports(arch):
            raise UserError(f"CUDA {toolkit.version} cannot build for {arch}")
        lineup = {one.version: Compilers(one) for one in toolkits if one.supports(arch)}
        bench = Bench(tool, lineup[toolkit.version], arch, request.route)
        installed_nvdisasm()
        catalogue = Catalogue(bench, repros)
        print(
            f"Hunting in {bench.usual.compilers.nvcc.title}, seed {request.seed}", file=sys.stderr
        )
        interrupted = False
        try:
            with workers(jobs) as pool:
                examiner = Examiner(bench, list(lineup.values()))
                search = Search(bench, examiner, catalogue, pool, request.seed)
                scribe = _Scribe(search, bench, folder, request.seed)
                search.recall(earlier)
                earlier = []
                if request.seconds:
                    search.try_each_operation()
                search.run(request.seconds, jobs, scribe.note)
        except KeyboardInterrupt:
            if earlier:
                raise  # The folder still has the earlier report, which this one would not replace.
            interrupted = True
            search.salvage()
        report = scribe.save(with_repros=True)
    report.interrupted = interrupted
    report.cpu_seconds = scribe.cpu_seconds()  # The tool's time counts once it has ended.
    folder.save(report)
    if request.seconds and not interrupted and not report.new:
        _require_a_verdict(report)
    return report


def _require_a_verdict(report: Report) -> None:
    unexplained = sum(report.rejected.values()) + report.not_alone
    if report.kernels <= _KERNELS_FOR_ONE_UNEXPLAINED * unexplained:
        raise UserError(
            f"the hunt says nothing of this toolkit: it judged {report.kernels:,} kernels, "
            f"and {unexplained:,} were rejected or failed only in their module"
        )


def _architecture(tool: Tool, named: Architecture | None, route: Route) -> Architecture:
    if route == "interpreted":
        return named or REFERENCE_ARCHITECTURE
    try:
        own = Architecture(tool.ask_gpu("gpu", int))
    except UserError as error:
        raise UserError(f"no GPU can be used: {error}. With --interpret none is needed") from error
    if named not in (None, own):
        raise UserError(f"this GPU is {own}; add --interpret to hunt in code for {named}")
    named_to_interpret([str(own)])  # Loops are tried there first.
    return own


class _Scribe:
    """Tells of progress, and keeps the report up to date, in case the hunt is cut short."""

    def __init__(self, search: Search, bench: Bench, folder: Folder, seed: int) -> None:
        self._search, self._bench, self._folder, self._seed = search, bench, folder, seed
        self._started = self._said = time.monotonic()
        self._cpu_before = sum(os.times()[:4])

    def cpu_seconds(self) -> float:
        return round(sum(os.times()[:4]) - self._cpu_before, 1)

    def note(self, group: Group | None) -> None:
        if group and len(group.members) == 1:
            label = f"known as {group.known}" if group.known else "new"
            print(f"  {label}: {repro.title_of(group.smallest)}", file=sys.stderr)
            self.save()
        if time.monotonic() > self._said + _SECONDS_BETWEEN_LINES:
            self._said = time.monotonic()
            kernels = self._search.tally.states.total()
            print(f"{kernels:,} kernels in {self._said - self._started:.0f} s", file=sys.stderr)

    def save(self, *, with_repros: bool = False) -> Report:
        bench, groups, tally = self._bench, self._search.groups, self._search.tally
        times = [one.shrink_seconds for group in groups.all for one in group.members]
        report = Report(
            toolkit=bench.usual.compilers.toolkit.version,
            arch=str(bench.arch),
            route=bench.route,
            seed=self._seed,
            kernels=sum(tally.states[state] for state in _JUDGED),
            only_compiled=tally.states["refused"] + tally.states["unvetted"],
            rejected=dict(tally.rejections),
            failures=sum(tally.states[state] for state in _JUDGED if state != "right"),
            not_alone=tally.not_alone,
            not_examined=tally.not_examined,
            interrupted=False,
            seconds=round(time.monotonic() - self._started, 1),
            cpu_seconds=self.cpu_seconds(),
            compiler_cpu_seconds=round(sum(bench.compile_times), 1),
            median_shrink_seconds=round(statistics.median(times), 1) if times else None,
            findings=[self._folder.finding(group, bench, with_repros) for group in groups.all],
        )
        self._folder.save(report)
        return report
