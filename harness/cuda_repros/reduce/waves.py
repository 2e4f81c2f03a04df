"""Spends slow tests well: wide waves, with the edits that remove most first.

A wave tests doubtful edits one by one and, beside them, groups of likely ones: those that passed in
the wave before, and those that keep the program's meaning and still compile.
"""

import itertools
from collections.abc import Hashable, Sequence

from cuda_repros.reduce.draft import Draft, Edit
from cuda_repros.reduce.orphans import DraftWithoutOrphans
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.search import Search, size_of
from cuda_repros.reduce.simplifying import Proposer, disjoint

_LARGEST_GROUP = 200
_GROUPS = 4
_SINGLES_PER_JOB = 1.5  # About half of them fail to compile, and soon free their core.


class Waves:
    def __init__(self, search: Search, change_meaning: Sequence[Proposer]) -> None:
        self._search, self._change_meaning = search, change_meaning
        self._passed: set[Hashable] = set()
        self._doubted: set[Hashable] = set()

    def run(self, keep_meaning: Sequence[Proposer], least_gain: int) -> None:
        """A doubtful edit must remove `least_gain` lines, with what it orphans."""
        while self._wave(DraftWithoutOrphans(self._search), keep_meaning, least_gain):
            pass

    def _wave(
        self, draft: Draft[Outline], keep_meaning: Sequence[Proposer], least_gain: int
    ) -> bool:
        safe = _proposed(draft, keep_meaning)
        gains = [(_gain(draft, edit), edit) for edit in _proposed(draft, self._change_meaning)]
        gains.sort(key=lambda pair: pair[0], reverse=True)
        doubtful = [edit for (lines, _), edit in gains if lines >= least_gain]
        doubtful += (edit for edit in safe if draft.fingerprint(edit) in self._doubted)
        passed = [edit for edit in doubtful if draft.fingerprint(edit) in self._passed]
        trusted = [edit for edit in safe if draft.fingerprint(edit) not in self._doubted]
        likely = disjoint([*passed, *trusted], _LARGEST_GROUP)
        settled = {at for edit in passed for at in edit}
        open_ones = (edit for edit in doubtful if settled.isdisjoint(edit))
        singles = list(itertools.islice(open_ones, int(_SINGLES_PER_JOB * self._search.jobs)))
        self._test(draft, self._compiling(draft, likely), singles)
        return bool(likely or singles)

    def _compiling(self, draft: Draft[Outline], edits: list[Edit]) -> list[Edit]:
        unknown = [edit for edit in edits if draft.fingerprint(edit) not in self._passed]
        answers = self._search.screen([draft.text_with(edit) for edit in unknown])
        for edit, plausible in zip(unknown, answers, strict=True):
            if not plausible:
                draft.refuse(edit)
        return list(filter(draft.is_worth_trying, edits))

    def _test(self, draft: Draft[Outline], likely: list[Edit], singles: list[Edit]) -> None:
        steps = min(_GROUPS, self._search.jobs)
        counts = sorted({-(-len(likely) * n // steps) for n in range(1, steps + 1)} - {0})
        groups = [likely[:count] for count in counts] + [[edit] for edit in singles]
        texts = [draft.text_with(*group) for group in groups]
        self._search.test(texts)
        by_size = sorted(texts, key=size_of)
        next((text for text in by_size if self._search.accept(text)), None)
        answers = self._search.test(texts)
        for group, passes in zip(groups, answers, strict=True):
            if len(group) == 1 and passes:
                self._passed.add(draft.fingerprint(group[0]))
            elif len(group) == 1:
                draft.refuse(group[0])
        sound = max(itertools.compress(counts, answers), default=0)
        unsound = min((count for count in counts if count > sound), default=sound)
        suspects = set(map(draft.fingerprint, likely[sound:unsound]))
        self._passed -= suspects
        self._doubted |= suspects


def _gain(draft: Draft[Outline], edit: Edit) -> tuple[int, int]:
    """In lines, roughly, and in tokens."""
    removed = draft.plus(edit)
    return sum(draft.outline.words[at] in ";{}" for at in removed), len(removed)


def _proposed(draft: Draft[Outline], proposers: Sequence[Proposer]) -> list[Edit]:
    edits = (edit for propose in proposers for edit in propose(draft.outline))
    return list(filter(draft.is_worth_trying, edits))
