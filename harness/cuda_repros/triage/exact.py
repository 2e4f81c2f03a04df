"""Finds the exact releases that brought a failure and ended it, among all that can be installed."""

import itertools
import sys

from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.availability import installable_releases
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.findings import JIT
from cuda_repros.triage.survey import Survey

_BEFORE_ALL, _AFTER_ALL = (0,), (sys.maxsize,)


def narrow_range(bench: LiveBench, found: Survey) -> list[str]:
    """Bisects wherever two neighbours differ, and adds what it tries to the bench. Gives notes."""
    stages = [found.trials[version].stage for version in found.failing if version != JIT]
    if not stages:
        return []
    search = _Search(bench, found, stages[-1])
    known = [
        (parse_version(version), trial.outcome == "fail" and trial.stage == stages[-1])
        for version, trial in found.trials.items()
        if version != JIT and trial.outcome != "skipped"
    ]
    ends = [(_BEFORE_ALL, False), *known, (_AFTER_ALL, False)]
    for (older, older_fails), (newer, newer_fails) in itertools.pairwise(ends):
        if older_fails != newer_fails:
            search.between(older, newer, older_fails=older_fails)
    return search.notes


class _Search:
    def __init__(self, bench: LiveBench, found: Survey, stage: str) -> None:
        self._bench, self._expected, self._stage = bench, found.expected, stage
        releases = installable_releases(bench.subject.compiler)
        self._releases = [one for one in releases if one not in found.trials]
        self.notes: list[str] = []

    def between(self, older: Version, newer: Version, *, older_fails: bool) -> None:
        left = [one for one in self._releases if older < parse_version(one) < newer]
        while left:
            middle = len(left) // 2
            fails = self._fails(left[middle])
            if fails is None:
                del left[middle]
            else:
                left = left[middle + 1 :] if fails == older_fails else left[:middle]

    def _fails(self, wish: str) -> bool | None:
        print(f"Trying {wish}", file=sys.stderr)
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
        trial = self._expected.judge(trial, version)
        return trial.outcome == "fail" and trial.stage == self._stage
