"""What every form of report says: the conclusion, and a mark for each repro and toolkit."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from cuda_repros.model.catalogue import About, Effect
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.results import CellResult, Results, Run, Verdict
from cuda_repros.system.errors import UserError
from cuda_repros.system.redaction import Redactor
from cuda_repros.system.words import counted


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


def natural_order(text: str) -> list[tuple[str, int]]:
    return [(word, int(number or 0)) for word, number in re.findall(r"(\D*)(\d{0,9})", text)]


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
        self.grid: dict[str, dict[str, int]] = defaultdict(dict)  # By repro, then toolkit.
        self.by_architecture: dict[str, dict[str, int]] = defaultdict(dict)
        self.interpreted = 0
        self._outranked = _outranked(runs)
        abouts: dict[str, About] = {}
        toolkits = set()
        findings: dict[tuple[str, str, str], Finding] = {}
        for results in runs:
            abouts |= results.run.repros
            for cell in results.cells:
                if cell.repro not in abouts:
                    raise UserError(f"{results.path}: the first line lacks the repro of {cell.id}")
                toolkits.add(cell.toolkit)
                if cell.interpreted and cell.verdict != "skipped":
                    self.interpreted += 1
                if self.shows_in_grid(cell):
                    row, rank = self.grid[cell.repro], rank_of(cell, abouts[cell.repro])
                    row[cell.toolkit] = min(rank, row.get(cell.toolkit, rank))
                    if cell.route in ("sass", INTERPRETED) and rank != RANK["skipped"]:
                        row = self.by_architecture[cell.repro]
                        row[cell.arch] = min(rank, row.get(cell.arch, rank))
                if cell.fails_run:
                    key = (cell.repro, cell.verdict, cell.reason)
                    findings.setdefault(key, Finding([], results.run)).cells.append(cell)
        self.toolkits = sorted(toolkits, key=natural_order)
        tried = {arch for row in self.by_architecture.values() for arch in row}
        self.architectures = sorted(tried, key=natural_order)
        self.labels = short_labels(self.toolkits)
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
        rows = (*self.grid.values(), *self.by_architecture.values())
        used = {rank for row in rows for rank in row.values()}
        return [MARKS[rank] for rank in sorted(used)]

    def marks_of(self, repro: str) -> list[Mark | None]:
        row = self.grid.get(repro, {})
        return [MARKS[row[toolkit]] if toolkit in row else None for toolkit in self.toolkits]

    def architecture_marks_of(self, repro: str) -> list[Mark | None]:
        row = self.by_architecture[repro]
        return [MARKS[row[arch]] if arch in row else None for arch in self.architectures]

    def as_json(self) -> dict[str, object]:
        return {
            "status": self.status.lower(),
            "problems": self.problems,
            "counts": dict(self.counts),
            "toolkits": self.toolkits,
            "grid": _named(self.grid),
            "interpreted": self.interpreted,
            "architectures": _named(self.by_architecture),
            "findings": [cell.id for finding in self.findings for cell in finding.cells],
        }


def _named(grid: dict[str, dict[str, int]]) -> dict[str, dict[str, str]]:
    return {
        repro: {key: MARKS[rank].name for key, rank in row.items()} for repro, row in grid.items()
    }


def _catalogue_order(entry: tuple[str, About]) -> tuple[str, int, str]:
    name, about = entry
    return about.component, get_args(Effect).index(about.effect), name
