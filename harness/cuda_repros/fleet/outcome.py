"""What one node's results come to, once all that is only that node's own is left out."""

from collections import Counter
from typing import NamedTuple

from cuda_repros.model.results import CellResult, Results


class CellOutcome(NamedTuple):
    id: str
    gpu: int
    verdict: str
    fails_run: bool
    evidence: str


class Outcome(NamedTuple):
    """Nodes are alike when these are equal."""

    status: int
    problem: str
    driver: str
    gpus: str
    cells: frozenset[CellOutcome]


class OutcomeReader:
    """Shares equal cells between outcomes, so that even a thousand different ones stay small."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, int, str, bool, str], CellOutcome] = {}

    def outcome_of(self, results: Results) -> Outcome:
        run, end = results.run, results.end
        status, problem = (end.status, end.problem) if end else (2, run.problem)
        problem = problem or "; ".join(results.machine_findings)
        if status == 0 and (idle := _untested(results)):
            status, problem = 2, idle
        models = Counter(gpu.name for gpu in run.gpus)
        return Outcome(
            status,
            problem,
            run.driver.release or (f"for CUDA {run.driver.cuda}" if run.driver.cuda else "unknown"),
            ", ".join(f"{count} x {name}" for name, count in sorted(models.items())) or "no GPU",
            frozenset(map(self._cell, results.cells)),
        )

    def _cell(self, cell: CellResult) -> CellOutcome:
        key = (cell.id, cell.gpu, cell.verdict, cell.fails_run, _evidence(cell))
        known = self._cells.get(key)
        if known is None:
            known = CellOutcome(*key)
            self._cells[known] = known
        return known


def _evidence(cell: CellResult) -> str:
    if not cell.fails_run:  # A known bug's value has already matched its signature.
        return cell.reason if cell.verdict == "skipped" else ""
    seen = (f"{each.check} gave {each.got}, not {each.want}" for each in cell.observation.failures)
    return "; ".join(filter(None, (cell.reason, *seen)))


def _untested(results: Results) -> str:
    """Such runs can be green, and do not make a node ready."""
    if results.run.trial:
        return "another driver's libraries were tried, and not the installed driver"
    tested = any(cell.gpu >= 0 and cell.verdict != "skipped" for cell in results.cells)
    return "" if tested else "no GPU was tested"
