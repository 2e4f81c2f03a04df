"""What every form of report says: the conclusion, and a mark for each repro and toolkit."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from cuda_repros.model.catalogue import About, Effect
from cuda_repros.model.compilers import NVCC, compiler_order
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.results import CellResult, Results, Run, Verdict
from cuda_repros.system.errors import UserError
from cuda_repros.system.redaction import Redactor
from cuda_repros.system.words import counted, natural_order


class Mark(NamedTuple):
    name: str
    symbol: str
    meaning: str


# Worst first: a repro and toolkit get the first mark that any of their cells has.
MARKS = (
    Mark("error", "!", "the machine or the harness failed"),
    Mark("regressed", "✗", "fails where it should pass"),
    Mark("changed", "≠", "fails in another way than expected"),
    Mark("flaky", "~", "a surprise that did not repeat"),
    Mark("known", "●", "fails as expected"),
    Mark("known-jit", "○", "fails as expected, in the driver's JIT only"),
    Mark("known-interpreted", "◇", "fails as expected, in the interpreter and on no GPU"),
    Mark("fixed", "↑", "passes where it was measured failing"),
    Mark("pass", "✓", "correct"),
    Mark("pass-interpreted", "≈", "correct in the interpreter, and ran on no GPU"),
    Mark("skipped", "-", "could not run here"),
)
RANK = {mark.name: rank for rank, mark in enumerate(MARKS)}


class Finding(NamedTuple):
    """Cells of one repro that fail the run for one reason."""

    cells: list[CellResult]
    run: Run  # Of the first cell.


class SideGrid(NamedTuple):
    """Some of the repros, by another axis than the toolkit."""

    title: str
    labels: list[str]
    rows: dict[str, list[Mark | None]]


Ranks = dict[str, dict[str, int]]  # By repro, then column.


def short_labels(toolkits: Sequence[str]) -> list[str]:
    """Without the patch level, unless only that tells two toolkits apart."""
    short = [".".join(toolkit.split(".")[:2]) for toolkit in toolkits]
    pairs = zip(short, toolkits, strict=True)
    return [label if short.count(label) == 1 else toolkit for label, toolkit in pairs]


def rank_of(cell: CellResult, about: About) -> int:
    if cell.fails_run and cell.verdict in ("known", "skipped"):
        return RANK["regressed"]  # It did better before.
    if cell.interpreted and not cell.fails_run and cell.verdict != "skipped":
        return RANK["known-interpreted" if cell.verdict == "known" else "pass-interpreted"]
    if cell.verdict != "known":
        return RANK[cell.verdict]
    in_driver = cell.route == "jit" and about.stage == "ptxas"
    return RANK["known-jit" if in_driver else "known"]


def _outranked(runs: Sequence[Results]) -> set[str]:
    """The ids of the interpreted cells whose code a GPU ran too."""
    return {
        cell.id.removesuffix("sass") + INTERPRETED
        for results in runs
        for cell in results.cells
        if cell.route == "sass" and cell.gpu >= 0 and cell.verdict not in ("skipped", "error")
    }


def problems_of(results: Results) -> Iterator[str]:
    if not results.complete:
        cells = f"{len(results.cells):,} of {counted(results.run.planned, 'cell')}"
        yield f"incomplete: it has {cells}{'' if results.end else ' and did not finish'}"
    if problem := results.run.problem or (results.end and results.end.problem):
        yield f"unusable: {problem}"


def run_labels(runs: Sequence[Results]) -> list[str]:
    """The node's name, with the run's number where several runs share it."""
    nodes = Counter(results.run.node for results in runs)
    return [
        f"{node} (run {number})" if nodes[node] > 1 else node
        for number, node in enumerate((results.run.node for results in runs), start=1)
    ]


def describe_gpus(run: Run) -> str:
    models = Counter(f"{gpu.name} ({gpu.target})" for gpu in run.gpus)
    return ", ".join(f"{n} x {name}" if n > 1 else name for name, n in models.items()) or "no GPU"


def describe_machine(run: Run) -> str:
    driver = " ".join(filter(None, ["driver", run.driver.release, f"for CUDA {run.driver.cuda}"]))
    if run.trial:
        driver += ", on trial: its kernel module was not tested"
    facts = [describe_gpus(run), driver if run.driver.cuda else "", run.os, run.started]
    return f"{run.node}: {'; '.join(filter(None, facts))}"


def describe_failure(cell: CellResult) -> str:
    return " | ".join(
        f"{failure.check}: got {failure.got}" + (f"; want {failure.want}" if failure.want else "")
        for failure in cell.observation.failures
    )


class Overview:
    def __init__(self, runs: Sequence[Results]) -> None:
        self.runs = runs
        self.redactor = Redactor(
            path for one in runs for path in (one.run.pack, *(c.nvcc for c in one.run.compilers))
        )
        self.counts = Counter(cell.verdict for results in runs for cell in results.cells)
        releases = {(cell.compiler, cell.toolkit) for results in runs for cell in results.cells}
        names = sorted({name for name, _ in releases}, key=compiler_order) or [NVCC]
        self.compiler, *self.other_compilers = names
        self.releases = {
            name: sorted((one for of, one in releases if of == name), key=natural_order)
            for name in names
        }
        self.by_compiler: dict[str, Ranks] = {name: defaultdict(dict) for name in names}
        self.by_architecture: Ranks = defaultdict(dict)
        self.by_host: Ranks = defaultdict(dict)
        self.interpreted = 0
        self._outranked = _outranked(runs)
        abouts: dict[str, About] = {}
        findings: dict[tuple[str, str, str], Finding] = {}
        for results in runs:
            abouts |= results.run.repros
            for cell in results.cells:
                if cell.repro not in abouts:
                    raise UserError(f"{results.path}: the first line lacks the repro of {cell.id}")
                if cell.interpreted and cell.verdict != "skipped":
                    self.interpreted += 1
                if self.shows_in_grid(cell):
                    self._enter(cell, rank_of(cell, abouts[cell.repro]))
                if cell.fails_run:
                    key = (cell.repro, cell.verdict, cell.reason)
                    findings.setdefault(key, Finding([], results.run)).cells.append(cell)
        # The grid has a column for each of the first compiler's releases, and one for each other.
        self.toolkits = self.releases[self.compiler]
        self.labels = short_labels(self.toolkits) + self.other_compilers
        self.repros = dict(sorted(abouts.items(), key=_catalogue_order))
        self.findings = [findings[key] for key in sorted(findings)]
        self.problems = [
            f"The run in {results.path.name} is {problem}."
            for results in runs
            for problem in problems_of(results)
        ]
        self.machine_findings = [
            f"On {results.run.node}, {finding}."
            for results in runs
            for finding in results.machine_findings
        ]

    def _enter(self, cell: CellResult, rank: int) -> None:
        places = [(self.by_compiler[cell.compiler], cell.toolkit)]
        if cell.compiler == self.compiler and rank != RANK["skipped"]:
            if cell.route in ("sass", INTERPRETED):
                places.append((self.by_architecture, cell.arch))
            if cell.compiler == NVCC:
                places.append((self.by_host, cell.host))
        for grid, column in places:
            row = grid[cell.repro]
            row[column] = min(rank, row.get(column, rank))

    def column_of(self, cell: CellResult) -> str:
        return cell.toolkit if cell.compiler == self.compiler else cell.compiler

    def shows_in_grid(self, cell: CellResult) -> bool:
        """A control that passes says nothing of the bug, whose own cell may not have run."""
        return cell.fails_run or not (cell.is_control or cell.id in self._outranked)

    @property
    def status(self) -> str:
        if not all(results.complete for results in self.runs):
            return "INCOMPLETE"
        if self.problems or self.counts["error"]:
            return "ERROR"
        return "FAILED" if self.findings or self.machine_findings else "OK"

    @functools.cached_property
    def conclusion(self) -> str:
        failing = sum(len(finding.cells) for finding in self.findings)
        repros = {finding.cells[0].repro for finding in self.findings}
        if failing:
            text = f"findings in {counted(failing, 'cell')} of {counted(len(repros), 'repro')}."
        elif self.problems:
            text = "not all was tested."
        else:
            text = "" if self.machine_findings else "all that ran is as expected."
        gpu_tested = any(
            cell.gpu >= 0 and cell.verdict not in ("skipped", "error")
            for results in self.runs
            for cell in results.cells
        )
        untested = "" if gpu_tested else "NO GPU WAS TESTED."
        return " ".join(filter(None, [f"{self.status}:", text, *self.machine_findings, untested]))

    @property
    def totals(self) -> str:
        verdicts = (f"{self.counts[v]:,} {v}" for v in get_args(Verdict) if self.counts[v])
        cells, repros = counted(self.counts.total(), "cell"), counted(len(self.repros), "repro")
        totals = f"{cells} of {repros}: {', '.join(verdicts) or 'none reported'}"
        if self.interpreted:
            totals += f"; {self.interpreted:,} of them interpreted, not measured"
        return totals

    @property
    def legend(self) -> list[Mark]:
        grids = (*self.by_compiler.values(), self.by_architecture, self.by_host)
        used = {rank for grid in grids for row in grid.values() for rank in row.values()}
        return [MARKS[rank] for rank in sorted(used)]

    def marks_of(self, repro: str) -> list[Mark | None]:
        ranks = list(map(self.by_compiler[self.compiler].get(repro, {}).get, self.toolkits))
        for name in self.other_compilers:
            ranks.append(min(self.by_compiler[name].get(repro, {}).values(), default=None))
        return [None if rank is None else MARKS[rank] for rank in ranks]

    @property
    def side_grids(self) -> list[SideGrid]:
        by_host = {name: row for name, row in self.by_host.items() if len({*row.values()}) > 1}
        grids = [
            self._side_grid("architecture", self.by_architecture),
            self._side_grid("host compiler", by_host),
            *(self._side_grid(f"{n} release", self.by_compiler[n]) for n in self.other_compilers),
        ]
        return [grid for grid in grids if len(grid.labels) > 1]

    def _side_grid(self, title: str, ranks: Ranks) -> SideGrid:
        columns = sorted({column for row in ranks.values() for column in row}, key=natural_order)
        rows = {
            name: [MARKS[ranks[name][one]] if one in ranks[name] else None for one in columns]
            for name in self.repros
            if name in ranks
        }
        return SideGrid(title, columns, rows)

    def as_json(self) -> dict[str, object]:
        return {
            "status": self.status.lower(),
            "problems": self.problems,
            "counts": dict(self.counts),
            "toolkits": self.toolkits,
            "compiler": self.compiler,
            "grid": _named(self.by_compiler[self.compiler]),
            "compilers": {name: _named(self.by_compiler[name]) for name in self.other_compilers},
            "hosts": _named(self.by_host),
            "interpreted": self.interpreted,
            "architectures": _named(self.by_architecture),
            "findings": [cell.id for finding in self.findings for cell in finding.cells],
        }


def _named(grid: Ranks) -> dict[str, dict[str, str]]:
    return {
        repro: {key: MARKS[rank].name for key, rank in row.items()} for repro, row in grid.items()
    }


def _catalogue_order(entry: tuple[str, About]) -> tuple[str, int, str]:
    name, about = entry
    return about.component, get_args(Effect).index(about.effect), name
