"""Merges the nodes' results, one file in memory at a time, into groups of identical outcome."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from cuda_repros.fleet.outcome import CellOutcome, Outcome, OutcomeReader
from cuda_repros.fleet.roster import ROSTER, log_file, read_roster, results_file
from cuda_repros.model.results import Results, read_results
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import one_line

_LISTED_DIFFERENCES = 50
_ABSENT = "not in its run"


class Difference(msgspec.Struct):
    cell: str
    gpus: list[int]
    verdict: str
    usual: str  # The verdict in the group that this one is compared with.
    fails_run: bool
    evidence: str


class Group(msgspec.Struct):
    nodes: list[str]
    status: int
    problem: str
    driver: str
    gpus: str
    verdicts: dict[str, int]
    like: int | None  # For the odd ones out, the position of the group that they differ from.
    differences: list[Difference]  # Findings first.
    unlisted_differences: int
    example: str  # One node's results file.


class Fleet(msgspec.Struct):
    status: int
    ready: list[str]
    not_ready: list[str]
    groups: list[Group]  # The largest first.
    silent: dict[str, str]  # Why each of these nodes has no complete results.


class _Source(NamedTuple):
    path: Path
    node: str = ""  # Slurm's name for it; else the file itself says.
    fate: str = ""


def merge_fleet(paths: Sequence[Path], expected: Iterable[str] = ()) -> Fleet:
    """`paths` are results files, folders of them, or the folders that `fleet` filled."""
    reader = OutcomeReader()
    alike: defaultdict[Outcome, list[str]] = defaultdict(list)
    files: dict[str, Path] = {}
    silent: dict[str, str] = {}
    for source in _sources(paths):
        node, results = _read(source)
        if (twin := files.setdefault(node, source.path)) != source.path:
            raise UserError(f"{twin} and {source.path} are both from {node}; see `diff` for that")
        if isinstance(results, str):
            silent[node] = results
        else:
            alike[reader.outcome_of(results)].append(node)
    heard = files.keys() | {node.partition(".")[0] for node in files}
    silent.update((node, "no results file was given") for node in expected if node not in heard)

    outcomes = sorted(alike, key=lambda it: (-len(alike[it]), it.status, min(alike[it])))
    groups = []
    for outcome, like in zip(outcomes, _references(outcomes), strict=True):
        nodes = sorted(alike[outcome])
        usual = outcome if like is None else outcomes[like]
        groups.append(_group(outcome, usual, like, nodes, files[nodes[0]]))
    ready = sorted(node for group in groups if not group.status for node in group.nodes)
    not_ready = sorted((files.keys() | silent.keys()).difference(ready))
    return Fleet(1 if not_ready else 0, ready, not_ready, groups, dict(sorted(silent.items())))


def _sources(paths: Sequence[Path]) -> Iterable[_Source]:
    def within(path: Path) -> Iterator[_Source]:
        if (path / ROSTER).exists():
            for node, fate in read_roster(path).nodes.items():
                yield _Source(results_file(path, node), node, fate)
        elif path.is_dir():
            yield from map(_Source, sorted(path.glob("*.jsonl")))
        elif path.exists():
            yield _Source(path)

    sources: dict[Path, _Source] = {}
    for path in paths:
        found = list(within(path))
        if not found:
            raise UserError(f"{path}: no results file there")
        for source in found:
            sources.setdefault(source.path.resolve(), source)
    return sources.values()


def _read(source: _Source) -> tuple[str, Results | str]:
    """The node's name, with its complete results or the reason why there are none."""
    node = source.node or source.path.stem
    try:
        if not source.path.exists():
            why = _last_words(source)
        elif source.path.stat().st_size == 0:
            why = _last_words(source) or "its run got no further than starting the driver"
        else:
            results = read_results(source.path)
            node = source.node or results.run.node
            if results.complete:
                return node, results
            why = f"its run stopped after {len(results.cells)} of {results.run.planned} cells"
            if failing := sorted({cell.repro for cell in results.cells if cell.fails_run}):
                why += f", with failures in {len(failing)} of its repros, such as {failing[0]}"
    except UserError as error:
        why = str(error)
    return node, "; ".join(filter(None, (source.fate, why)))


def _last_words(source: _Source) -> str:
    try:
        log = log_file(source.path.parent, source.node).read_text(errors="replace")
    except OSError:
        ran = source.fate.startswith("its job ended")
        return "it wrote no log: is this folder shared with the node?" if ran else ""
    return one_line(log.strip().rpartition("\n")[2])


def _references(outcomes: list[Outcome]) -> Iterator[int | None]:
    """Each outcome is compared with the commonest healthy one, on the same GPUs if there is one."""
    healthy: dict[str, int] = {}
    for position, outcome in enumerate(outcomes):
        if outcome.status == 0:
            healthy.setdefault(outcome.gpus, position)
    commonest = min(healthy.values(), default=0)
    for position, outcome in enumerate(outcomes):
        reference = healthy.get(outcome.gpus, commonest)
        yield None if reference == position else reference


def _group(
    outcome: Outcome, usual: Outcome, like: int | None, nodes: list[str], example: Path
) -> Group:
    # A node that could not be tested differs in every cell, and its problem says why.
    differences = [] if outcome.problem else _differences(outcome, usual)
    return Group(
        nodes=nodes,
        status=outcome.status,
        problem=outcome.problem,
        driver=outcome.driver,
        gpus=outcome.gpus,
        verdicts=dict(Counter(sorted(cell.verdict for cell in outcome.cells)).most_common()),
        like=like,
        differences=differences[:_LISTED_DIFFERENCES],
        unlisted_differences=max(len(differences) - _LISTED_DIFFERENCES, 0),
        example=str(example),
    )


def _differences(outcome: Outcome, usual: Outcome) -> list[Difference]:
    """The cells that fail the run, and those whose outcome is not the usual one."""
    own = {cell for cell in outcome.cells if cell.fails_run} | (outcome.cells - usual.cells)
    theirs = {(cell.id, cell.gpu): cell.verdict for cell in usual.cells - outcome.cells}
    lacking = theirs.keys() - {(cell.id, cell.gpu) for cell in own}
    own.update(CellOutcome(name, gpu, _ABSENT, False, "") for name, gpu in lacking)
    gpus: defaultdict[tuple[bool, str, str, str, str], list[int]] = defaultdict(list)
    for cell in own:
        other = cell.verdict if cell in usual.cells else theirs.get((cell.id, cell.gpu), _ABSENT)
        gpus[not cell.fails_run, cell.id, cell.verdict, other, cell.evidence].append(cell.gpu)
    return [
        Difference(name, sorted(indexes), verdict, other, not harmless, evidence)
        for (harmless, name, verdict, other, evidence), indexes in sorted(gpus.items())
    ]
