"""What differs between two runs: in their cells, GPU by GPU, and in their machines."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import msgspec

from cuda_repros.model.results import CellResult, Gpu, Results, Run
from cuda_repros.report.overview import describe_failure, natural_order, problems_of
from cuda_repros.system.words import counted

NO_GPU = -1

_Key = tuple[str, ...]
_Pair = tuple[CellResult | None, CellResult | None]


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
    if new.run.started < old.run.started:
        difference.warnings.append("The new run is the earlier one: are the two files swapped?")
    old_cells, new_cells = _by_gpu(old), _by_gpu(new)
    unjudged = 0
    for before, after in [(None, None), *_paired_gpus(old.run.gpus, new.run.gpus)]:
        retargeted = bool(before and after and before.target != after.target)
        # Cells that need no GPU are the pair of none and none.
        olds, news = (
            cells[gpu.index if gpu else NO_GPU] if gpu or before is after else []
            for cells, gpu in ((old_cells, before), (new_cells, after))
        )
        pairs = _paired(olds, news, _key_function(old.run, new.run, retargeted=False))
        if retargeted:
            natives = _paired(olds, news, _key_function(old.run, new.run, retargeted=True))
            pairs = _across_targets(pairs, natives)
        label = _gpu_label(before, after)
        for was, now in pairs:
            _classify(difference, was, now, label)
            unjudged += _outcome(now) == "error" and _outcome(was) == "error"
    if unjudged:
        difference.warnings.append(f"{counted(unjudged, 'cell')} could be judged in neither run.")
    if not difference.compared:
        difference.problems.append("No cell ran in both, so nothing was compared.")
    return difference


def _by_gpu(results: Results) -> dict[int, list[CellResult]]:
    cells = defaultdict(list)
    for cell in results.cells:
        cells[cell.gpu].append(cell)
    return cells


def _paired_gpus(old: list[Gpu], new: list[Gpu]) -> list[tuple[Gpu | None, Gpu | None]]:
    """By UUID first, since the others are renumbered when one falls off the bus; then in order."""
    survivors = {gpu.uuid for gpu in old if gpu.uuid}
    spare = [gpu for gpu in new if gpu.uuid not in survivors]
    twins: dict[str, list[Gpu]] = defaultdict(list)
    for gpu in new:
        if gpu.uuid in survivors:
            twins[gpu.uuid].append(gpu)
    pairs: list[tuple[Gpu | None, Gpu | None]] = []
    for gpu in old:
        candidates = twins[gpu.uuid] or spare
        pairs.append((gpu, candidates.pop(0) if candidates else None))
    unpaired = [*spare, *(gpu for rest in twins.values() for gpu in rest)]
    return [*pairs, *((None, gpu) for gpu in unpaired)]


def _gpu_label(before: Gpu | None, after: Gpu | None) -> str:
    if before and after:
        return f"GPU {after.index}" + f" (was {before.index})" * (before.index != after.index)
    if before:
        return f"the former GPU {before.index}"
    return f"the new GPU {after.index}" if after else ""


def _key_function(old: Run, new: Run, *, retargeted: bool) -> Callable[[CellResult], _Key]:
    """Cells pair up across a swap of the only toolkit, the only host compiler or the GPU."""
    by_toolkit, by_host = (
        any(len({getattr(one, axis) for one in run.compilers}) != 1 for run in (old, new))
        for axis in ("toolkit", "host")
    )

    def key(cell: CellResult) -> _Key:
        arch = "native" if retargeted and cell.arch == cell.target else cell.arch
        toolkit, host = cell.toolkit * by_toolkit, cell.host * by_host
        return cell.repro, cell.shape, toolkit, host, arch, cell.flags, cell.route

    return key


def _paired(
    olds: list[CellResult], news: list[CellResult], key: Callable[[CellResult], _Key]
) -> list[_Pair]:
    before, after = ({key(cell): cell for cell in side} for side in (olds, news))
    return [(before.get(name), after.get(name)) for name in before | after]


def _across_targets(alike: list[_Pair], natives: list[_Pair]) -> list[_Pair]:
    """Native code meets native code, and a cell that both GPUs tried also meets itself."""

    def tried(pair: _Pair) -> tuple[int, ...]:
        return tuple(id(cell) for cell in pair if _outcome(cell) not in ("absent", "skipped"))

    twins = {tried(pair): pair for pair in alike if len(tried(pair)) == 2}
    covered = {*twins, *((cell,) for both in twins for cell in both)}
    return [*twins.values(), *(pair for pair in natives if tried(pair) not in covered)]


def _outcome(cell: CellResult | None) -> str:
    if cell is None:
        return "absent"
    return cell.verdict if cell.verdict in ("error", "flaky") else cell.observation.status


def _classify(into: Difference, old: CellResult | None, new: CellResult | None, gpu: str) -> None:
    was, now = _outcome(old), _outcome(new)
    ran = ("pass", "fail", "flaky")
    into.compared += was in ran and now in ran
    detail = ""
    if now in ("absent", "skipped"):
        group = into.vanished if was in ran else None
    elif now == "error":
        group = into.new_errors if was != "error" else None
    elif was not in ran:
        assert new is not None
        group = into.newly_failing if new.fails_run and now != "pass" else None
        into.newly_tested += group is None
    elif was != now:
        moves = {("pass", "fail"): into.newly_failing, ("fail", "pass"): into.newly_fixed}
        group = moves.get((was, now), into.changed)
    else:
        assert old is not None and new is not None
        group = into.changed if now == "fail" and _fails_otherwise(old, new) else None
        detail = f" (before, {describe_failure(old)})" if group is not None else ""
    if group is not None and (cell := new or old):
        facts = (new.reason if now != "fail" else describe_failure(new)) if new else ""
        verdicts = [one.verdict if one else "absent" for one in (old, new)]
        group.append(Change(cell.id, cell.repro, gpu, verdicts[0], verdicts[1], facts + detail))


def _fails_otherwise(old: CellResult, new: CellResult) -> bool:
    if old.verdict == "known" and new.verdict != "known":
        return True
    # Values that both match a signature are one bug, whose wrong answer may vary.
    by_value = new.verdict != "known"
    before, after = (
        [(failure.check, failure.got * by_value) for failure in cell.observation.failures]
        for cell in (old, new)
    )
    return before != after


def _machine_facts(run: Run) -> Iterator[tuple[str, str]]:
    yield from {"node": run.node, "system": run.os, "kernel": run.kernel}.items()
    yield "driver", run.driver.release
    yield "driver's CUDA", run.driver.cuda
    yield "driver library", run.driver.library
    yield "GPUs", str(len(run.gpus))
    for gpu in run.gpus:
        modes = ["watchdog"] * gpu.watchdog + ["MPS"] * gpu.mps
        modes += [f"compute mode {gpu.compute_mode}"] * (gpu.compute_mode != "default")
        yield f"GPU {gpu.index}", ", ".join(filter(None, [gpu.name, gpu.target, *modes, gpu.uuid]))
    yield "matrix", run.matrix
    toolkits = {compiler.toolkit for compiler in run.compilers}
    hosts = {f"{compiler.host} ({compiler.host_version})" for compiler in run.compilers}
    yield "toolkits", " ".join(sorted(toolkits, key=natural_order))
    yield "host compilers", " ".join(sorted(hosts, key=natural_order))


def _machine_changes(old: Run, new: Run) -> dict[str, tuple[str, str]]:
    before, after = dict(_machine_facts(old)), dict(_machine_facts(new))
    pairs = {name: (before.get(name, ""), after.get(name, "")) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
