"""Finds the exact releases that brought a failure and ended it, among all that can be installed."""

import itertools
import sys

from cuda_repros.model.compilers import NVCC, PTXAS
from cuda_repros.model.versions import parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.availability import installable_releases
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.survey import Survey
from cuda_repros.triage.trial import Trial

_BEFORE_ALL, _AFTER_ALL = (0,), (sys.maxsize,)


def narrow_range(bench: LiveBench, found: Survey) -> list[str]:
    """Adds what it tries to the bench, and gives notes."""
    search = _Search(bench, found)
    search.find_a_failure()
    search.bisect_each_edge()
    if bench.subject.compiler == NVCC and search.stage == PTXAS:
        search.notes.append("More releases have a ptxas than an nvcc: add --compiler ptxas.")
    return search.notes


class _Search:
    def __init__(self, bench: LiveBench, found: Survey) -> None:
        self._bench, self._expected = bench, found.expected
        releases = installable_releases(bench.subject.compiler)
        self._untried = [one for one in releases if one not in found.trials]
        trials = ((version, found.trials[version]) for version in bench.versions)
        self._answers = {parse_version(v): t for v, t in trials if t.outcome != "skipped"}
        self._unfit = [
            parse_version(v) for v in bench.versions if found.trials[v].outcome == "skipped"
        ]
        self.notes: list[str] = []

    @property
    def stage(self) -> str | None:
        """Of the newest failure."""
        failing = [version for version, trial in self._answers.items() if trial.outcome == "fail"]
        return self._answers[max(failing)].stage if failing else None

    def find_a_failure(self) -> None:
        """Bugs come and go, so two releases that pass say nothing of those between."""
        last_of = {parse_version(one)[:2]: one for one in self._untried}
        seen = {version[:2] for version in (*self._answers, *self._unfit)}
        for release, wish in reversed(last_of.items()):
            if self.stage is None and release not in seen:
                self._try(wish)

    def bisect_each_edge(self) -> None:
        stage = self.stage
        known = [
            (version, _fails_at(stage, self._answers[version])) for version in sorted(self._answers)
        ]
        ends = [(_BEFORE_ALL, False), *known, (_AFTER_ALL, False)]
        for (older, older_fails), (newer, newer_fails) in itertools.pairwise(ends):
            left = [one for one in self._untried if older < parse_version(one) < newer]
            while left and older_fails != newer_fails:
                middle = len(left) // 2
                if not (trial := self._try(left[middle])):
                    del left[middle]
                elif _fails_at(stage, trial) == older_fails:
                    left = left[middle + 1 :]
                else:
                    left = left[:middle]

    def _try(self, wish: str) -> Trial | None:
        print(f"Trying {wish}", file=sys.stderr)
        self._untried.remove(wish)
        try:
            version = self._bench.fetch(wish)
        except UserError as error:
            self.notes.append(f"{wish} gave no answer: {error}")
            return None
        trial = self._bench.trial(Configuration(version, self._bench.subject.flags))
        if trial.outcome == "skipped":
            self.notes.append(f"{wish} gave no answer: {trial.signature}")
            return None
        self._bench.include(version)
        self._answers[parse_version(version)] = judged = self._expected.judge(trial, version)
        return judged


def _fails_at(stage: str | None, trial: Trial) -> bool:
    return trial.outcome == "fail" and trial.stage == stage
