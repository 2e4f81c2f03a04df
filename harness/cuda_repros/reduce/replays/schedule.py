"""The passes for a replay. Its tests are quick, so the time goes with the number of rounds: each
tries the edits of every pass together, those that remove most first."""

import itertools
import shutil
from collections.abc import Callable, Iterator

from cuda_repros.reduce import cvise, edits, records
from cuda_repros.reduce.draft import Edit, deletion
from cuda_repros.reduce.includes import Includes
from cuda_repros.reduce.orphans import DraftWithoutOrphans
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.passes import Passes
from cuda_repros.reduce.replays.edits import known_values, one_thread
from cuda_repros.reduce.replays.oracle import ReplayOracle
from cuda_repros.reduce.schedule import SIMPLIFIERS
from cuda_repros.reduce.search import Search, size_of
from cuda_repros.reduce.simplifying import disjoint

_EDITS_PER_JOB = 2
_LEAST_EDITS = 8
_MOST_PROBES = 8


def _directives(outline: Outline) -> Iterator[Edit]:
    return (deletion([at]) for at, word in enumerate(outline.words) if word[0] == "#")


_PROPOSERS = (
    *(edits.unused_declarations, edits.statements, _directives, edits.include_guards),
    *SIMPLIFIERS.values(),
    *(known_values, one_thread, edits.specifiers, records.joined_fields),
)


class ReplaySchedule(Passes):
    def __init__(
        self,
        search: Search,
        oracle: ReplayOracle,
        announce: Callable[[str], None],
        notes: list[str],
    ) -> None:
        super().__init__(search, announce)
        self._oracle, self._notes = oracle, notes

    def run(self) -> None:
        self._step("headers", Includes(self._search).drop)
        self._until_stuck()
        if shutil.which(cvise.PROGRAM) and self._step("C-Vise", self._cvise):
            self._until_stuck()
        self._settle()

    def _until_stuck(self) -> None:
        # An edit that failed once gets another try, as what needed it may be gone.
        while self._step("edits", self._rounds) | self._step("data", self._zero_data):
            self._search.refused.clear()

    def _rounds(self) -> None:
        search = self._search
        while True:
            draft = DraftWithoutOrphans(search)
            most = max(_LEAST_EDITS, _EDITS_PER_JOB * search.jobs)
            texts = dict(itertools.islice(self._candidates(draft), most))
            if not texts:
                return
            passed = []
            for edit, passes in zip(texts.values(), search.test(list(texts)), strict=True):
                if passes:
                    passed.append(edit)
                else:
                    draft.refuse(edit)
            together = disjoint(passed, most)
            probes = min(search.jobs, _MOST_PROBES)
            if together and not draft.take_prefix(together, probes):
                draft.refuse(together[0])
            self._cheapen()

    def _candidates(self, draft: DraftWithoutOrphans) -> Iterator[tuple[str, Edit]]:
        words = draft.outline.words

        def gain(edit: Edit) -> tuple[int, int]:
            gone = [at for at, new in draft.plus(edit).items() if not new]
            return sum(words[at] in ";{}" or words[at][0] == "#" for at in gone), len(gone)

        proposed = (edit for propose in _PROPOSERS for edit in propose(draft.outline))
        size = size_of(self._search.text)
        for edit in sorted(filter(draft.is_worth_trying, proposed), key=gain, reverse=True):
            text = draft.text_with(edit)
            if self._oracle.admits(text) and size_of(text) < size:
                yield text, edit
            else:
                draft.refuse(edit)

    def _zero_data(self) -> None:
        text = self._oracle.with_least_data(self._search.text)
        if size_of(text) < size_of(self._search.text):
            self._search.accept(text)

    def _cvise(self) -> None:
        if problem := cvise.run_cvise(self._search, by_tokens=False):
            self._notes.append(problem)
