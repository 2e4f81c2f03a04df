"""A merged fleet, as a person reads it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from cuda_repros.fleet.hostlist import fold
from cuda_repros.fleet.merge import Difference, Fleet, Group
from cuda_repros.system.words import counted, one_line, printable

_DETAILED_GROUPS = 30
_DIFFERENCES_PER_GROUP = 5
_STATUS_WORDS = {0: "OK", 1: "FAILED"}


def fleet_text(fleet: Fleet) -> str:
    # What nodes and administrators wrote must not steer the terminal, or start a line of its own.
    return "\n".join(printable(line).replace("\n", " ") for line in _lines(fleet))


def _listed(nodes: Sequence[str]) -> str:
    return f"{fold(nodes)} ({counted(len(nodes), 'node')})"


def _lines(fleet: Fleet) -> Iterator[str]:
    numbered = list(enumerate(fleet.groups, 1))
    numbered.sort(key=lambda pair: (pair[1].like is not None, pair[1].status == 0))
    for number, group in numbered[:_DETAILED_GROUPS]:
        yield from _group_lines(number, group)
        yield ""
    if rest := [node for _, group in numbered[_DETAILED_GROUPS:] for node in group.nodes]:
        yield f"In {len(numbered) - _DETAILED_GROUPS} more groups (see --json): {_listed(rest)}"
        yield ""
    if fleet.silent:
        yield "Never reported:"
        by_reason = defaultdict(list)
        for node, reason in fleet.silent.items():
            by_reason[reason].append(node)
        yield from (f"  {fold(nodes)}: {reason}" for reason, nodes in by_reason.items())
        yield ""
    if odd := [node for group in fleet.groups if group.like is not None for node in group.nodes]:
        yield f"Odd ones out: {_listed(odd)}"
    yield f"Ready:        {_listed(fleet.ready) if fleet.ready else 'none'}"
    yield f"Not ready:    {_listed(fleet.not_ready) if fleet.not_ready else 'none'}"


def _group_lines(number: int, group: Group) -> Iterator[str]:
    unlike = "" if group.like is None else f", unlike group {group.like + 1}"
    word = _STATUS_WORDS.get(group.status, "ERROR")
    yield f"Group {number}, {word}{unlike}: {_listed(group.nodes)}"
    counts = ", ".join(f"{count} {verdict}" for verdict, count in group.verdicts.items())
    yield f"  {group.gpus}; driver {group.driver}; {counts}"
    if group.problem:
        yield from (f"  {part}" for part in re.split(r"(?<=\.) (?=Cause:|Remedy:)", group.problem))
    for difference in group.differences[:_DIFFERENCES_PER_GROUP]:
        yield from _difference_lines(difference)
    more = len(group.differences) + group.unlisted_differences - _DIFFERENCES_PER_GROUP
    if more > 0:
        yield f"  and {more} more"
    if group.status or unlike:
        yield f"  results: {group.example}"


def _difference_lines(difference: Difference) -> Iterator[str]:
    gpus = ", ".join(str(gpu) for gpu in difference.gpus if gpu >= 0)
    usual = "" if difference.usual == difference.verdict else f" (elsewhere {difference.usual})"
    yield f"  {difference.cell}{f' on GPU {gpus}' if gpus else ''}: {difference.verdict}{usual}"
    if difference.evidence:
        yield f"    {one_line(difference.evidence)}"
