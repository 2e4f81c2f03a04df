"""Tries proposed edits in turn, and keeps those that pass."""

from collections.abc import Callable, Iterable

from cuda_repros.reduce.draft import Draft, Edit, Reading, joined
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.search import Search

Proposer = Callable[[Outline], Iterable[Edit]]


def simplify(
    search: Search, propose: Callable[[Reading], Iterable[Edit]], read: Callable[[str], Reading]
) -> None:
    """For edits that mostly fail: each is tried alone."""
    draft = Draft(search, read(search.text))
    edits = list(propose(draft.outline))
    while batch := disjoint(filter(draft.is_worth_trying, edits), search.jobs):
        for edit in draft.take_each(batch):
            draft.refuse(edit)


def halve(
    search: Search, propose: Callable[[Reading], Iterable[Edit]], read: Callable[[str], Reading]
) -> None:
    """For edits that mostly pass: all are tried at once, and a group that fails is halved."""
    draft = Draft(search, read(search.text))
    groups = [edits] if (edits := list(propose(draft.outline))) else []
    while groups:
        batch, groups = groups[: search.jobs], groups[search.jobs :]
        failed = draft.take_each([joined(group) for group in batch])
        for group in batch:
            if group[1:] and joined(group) in failed:
                groups += (group[: len(group) // 2], group[len(group) // 2 :])


def disjoint(edits: Iterable[Edit], most: int) -> list[Edit]:
    """Of edits that overlap only one can be kept, so the others wait for its answer."""
    chosen: list[Edit] = []
    touched: set[int] = set()
    for edit in edits:
        if touched.isdisjoint(edit):
            chosen.append(edit)
            touched.update(edit)
        if len(chosen) == most:
            break
    return chosen
