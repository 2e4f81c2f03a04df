"""Tries proposed edits in turn, and keeps those that pass."""

from collections.abc import Callable, Iterable

from cuda_repros.reduce.draft import Draft
from cuda_repros.reduce.outline import Edit, Outline
from cuda_repros.reduce.search import Search

Proposer = Callable[[Outline], Iterable[Edit]]


def simplify(search: Search, propose: Proposer) -> None:
    draft = Draft(search)
    edits = list(propose(draft.outline))
    while batch := disjoint(filter(draft.is_worth_trying, edits), search.jobs):
        for edit in draft.take_each(batch):
            draft.refuse(edit)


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
