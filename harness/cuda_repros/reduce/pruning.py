"""Deletes declarations and statements, many at a time.

Going backwards and taking only what nothing else names gives a sequence of deletions, any prefix
of which should still compile. A bisection then finds the first one that the failure needs.
"""

import itertools
from collections.abc import Hashable, Iterator

from cuda_repros.reduce.clues import INCLUDE, blamed_tokens
from cuda_repros.reduce.draft import Draft, Edit
from cuda_repros.reduce.outline import Outline, Unit
from cuda_repros.reduce.search import Search

_DENSE = 2  # With so few deletions between needed units, trying them singly is cheaper.


class Pruner:
    def __init__(self, search: Search, *, deep: bool, blind: bool = False) -> None:
        """Unless `deep`, it leaves bodies alone; if `blind`, it tries what is still named too."""
        self._search, self._deep, self._blind = search, deep, blind
        self._draft = Draft(search, Outline(search.text))
        self._outline = self._draft.outline
        blamed = blamed_tokens(self._outline, search.oracle.said(search.text))
        self._needed = {
            unit
            for unit in self._outline.walk()
            if INCLUDE.match(self._outline.words[unit.span.start])
            or not (blind or blamed.isdisjoint(unit.span))
        }

    def prune(self) -> bool:
        """Stops, and says so, once half the text is gone: tests of the rest may be cheaper."""
        draft, jobs = self._draft, self._search.jobs
        gap = 0 if self._blind else len(self._outline.words)
        while run := list(self._removable(self._outline.units, dict(draft.done), cascade=True)):
            if gap < _DENSE and jobs > _DENSE:
                gap = self._try_singly()
            else:
                removals = [unit.removal for unit in run]
                gap = draft.take_prefix(removals, jobs, gallop=4 * gap < len(run))
                for unit in run[gap : gap + 1]:
                    self._keep(unit)
            if 2 * len(draft.done) > len(self._outline.words):
                return True
        return False

    def _removable(self, units: list[Unit], gone: dict[int, str], cascade: bool) -> Iterator[Unit]:
        for unit in reversed(units):
            if unit.span.start in gone:
                continue
            if self._worth_trying(unit, gone):
                yield unit
                if cascade:
                    gone |= unit.removal
            elif self._deep or unit.is_namespace:
                yield from self._removable(unit.children, gone, cascade)

    def _worth_trying(self, unit: Unit, gone: Edit) -> bool:
        if unit.is_namespace or unit in self._needed:
            return False
        start = unit.span.start
        if unit.stub and self._outline.words[start : start + 3] == ["return", "{", "}"]:
            return False
        if not self._blind and self._outline.is_used(unit, gone):
            return False
        return self._fingerprint(unit, gone) not in self._search.refused

    def _fingerprint(self, unit: Unit, gone: Edit) -> Hashable:
        words = self._outline.words
        kept = tuple(gone.get(at, words[at]) for at in unit.span if gone.get(at) != "")
        return hash(kept), self._blind and self._outline.is_used(unit, gone)

    def _keep(self, unit: Unit) -> None:
        self._needed.add(unit)
        self._search.refused.add(self._fingerprint(unit, self._draft.done))

    def _try_singly(self) -> int:
        singles = self._removable(self._outline.units, self._draft.done, cascade=False)
        batch = list(itertools.islice(singles, self._search.jobs))
        failed = self._draft.take_each([unit.removal for unit in batch])
        for unit in batch:
            if unit.removal in failed:
                self._keep(unit)
        return _DENSE if 2 * len(failed) < len(batch) else 0
