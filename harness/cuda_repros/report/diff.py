"""What differs between two runs: in their cells, GPU by GPU, and in their machines."""

import dataclasses
from collections.abc import Iterator

import msgspec

from cuda_repros.engine.native import Move, compare_cells
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.former import former_repros
from cuda_repros.model.results import Results, Run
from cuda_repros.report.overview import describe_failure, problems_of
from cuda_repros.system.words import counted, natural_order


class Change(msgspec.Struct, gc=False):
    id: str
    repro: str
    gpu: str
    old: str  # The verdicts; "absent" where a run lacks the cell.
    new: str
    detail: str


class Difference(msgspec.Struct):
    newly_failing: list[Change] = []
    changed: list[Change] = []
    new_errors: list[Change] = []
    vanished: list[Change] = []
    newly_fixed: list[Change] = []
    newly_tested: int = 0  # Of cells that are as expected.
    compared: int = 0
    machine: dict[str, tuple[str, str]] = {}
    warnings: list[str] = []
    problems: list[str] = []  # Why the comparison cannot be relied on.

    def exit_status(self, *, strict: bool) -> int:
        if self.problems or self.new_errors:
            return 2
        worse = self.newly_failing or self.changed or self.vanished
        return int(bool(worse or (strict and self.newly_fixed)))


def compare(old: Results, new: Results) -> Difference:
    difference = Difference(machine=_machine_changes(old.run, new.run))
    difference.warnings += (f"The old run is {problem}." for problem in problems_of(old))
    difference.problems += (f"The new run is {problem}." for problem in problems_of(new))
    if new.end:
        difference.warnings += (f"Of the new run: {note}." for note in new.end.notes)
    if new.run.started < old.run.started:
        difference.warnings.append("The new run is the earlier one: are the two files swapped?")
    old, fates = _as_now_named(old, new)
    difference.warnings += (f"{fate}." for fate in fates)
    comparison = compare_cells(old, new)
    groups = {
        "newly-failing": difference.newly_failing,
        "changed": difference.changed,
        "newly-in-error": difference.new_errors,
        "vanished": difference.vanished,
        "newly-fixed": difference.newly_fixed,
    }
    for move in comparison.moves:
        if move.move == "newly-tested":
            difference.newly_tested += 1
        else:
            groups[move.move].append(_change(move, old, new))
    difference.compared = comparison.compared
    if comparison.unjudged:
        cells = counted(comparison.unjudged, "cell")
        difference.warnings.append(f"{cells} could be judged in neither run.")
    if not difference.compared:
        difference.problems.append("No cell ran in both, so nothing was compared.")
    return difference


def _as_now_named(old: Results, new: Results) -> tuple[Results, list[str]]:
    """Without the cells that a later catalogue no longer has, and with what became of those."""
    former = former_repros()
    present = {(cell.repro, cell.shape) for cell in new.cells}
    uncontrolled = present - {(cell.repro, cell.shape) for cell in new.cells if cell.is_control}
    cells, fates = [], set()
    for cell in old.cells:
        name = cell.repro, cell.shape
        if name not in present and not cell.shape and (fate := former.fate_of(cell.repro)):
            fates.add(fate)
            if cell.repro in former.moved:
                repro, _, shape = former.moved[cell.repro].partition(":")
                cells.append(msgspec.structs.replace(cell, repro=repro, shape=shape))
        elif not (cell.is_control and name in uncontrolled):
            cells.append(cell)
    return dataclasses.replace(old, cells=cells), sorted(fates)


def _change(move: Move, old: Results, new: Results) -> Change:
    was = None if move.old is None else old.cells[move.old]
    now = None if move.new is None else new.cells[move.new]
    detail = ""
    if now:
        detail = describe_failure(now) if now.verdict != "flaky" else ""
        if detail and was and was.observation.failures:
            detail += f" (before, {describe_failure(was)})"
        detail = detail or now.reason
    cell = now or was
    assert cell is not None
    old_verdict, new_verdict = (one.verdict if one else "absent" for one in (was, now))
    label = _gpu_label(move.old_gpu, move.new_gpu)
    return Change(cell.id, cell.repro, label, old_verdict, new_verdict, detail)


def _gpu_label(before: int | None, after: int | None) -> str:
    if after is None:
        return "" if before is None else f"the former GPU {before}"
    if before is None:
        return f"the new GPU {after}"
    return f"GPU {after}" if before == after else f"GPU {after} (was {before})"


def _machine_facts(run: Run) -> Iterator[tuple[str, str]]:
    yield from {"node": run.node, "system": run.os, "kernel": run.kernel}.items()
    yield "driver", run.driver.release
    yield "driver's CUDA", run.driver.cuda
    yield "driver library", run.driver.library
    yield "GPUs", str(len(run.gpus))
    for gpu in run.gpus:
        holds = {"watchdog": gpu.watchdog, "MPS": gpu.mps}
        holds[f"compute mode {gpu.compute_mode}"] = gpu.compute_mode != "default"
        modes = [mode for mode in holds if holds[mode]]
        yield f"GPU {gpu.index}", ", ".join(filter(None, [gpu.name, gpu.target, *modes, gpu.uuid]))
    yield "matrix", run.matrix
    for name in dict.fromkeys(one.compiler for one in run.compilers):
        toolkits = {one.toolkit for one in run.compilers if one.compiler == name}
        yield "toolkits" if name == NVCC else name, " ".join(sorted(toolkits, key=natural_order))
    hosts = {f"{one.host} ({one.host_version})" for one in run.compilers if one.compiler == NVCC}
    yield "host compilers", " ".join(sorted(hosts, key=natural_order))


def _machine_changes(old: Run, new: Run) -> dict[str, tuple[str, str]]:
    before, after = dict(_machine_facts(old)), dict(_machine_facts(new))
    pairs = {name: (before.get(name, ""), after.get(name, "")) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
