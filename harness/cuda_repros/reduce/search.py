"""Keeps the smallest text that passes the test, and spends as few thorough checks as it can."""

import abc
import time
from collections.abc import Callable, Hashable, Sequence

from cuda_repros.source.tokens import words_in
from cuda_repros.system.processes import in_parallel

_SECONDS_BETWEEN_CHECKS = 2.0
_WORK_PER_CHECK = 8
_WARY_STEPS = 4


class Oracle(abc.ABC):
    def __init__(self) -> None:
        self.notes: list[str] = []  # For the user: what it cannot check.
        self._said: dict[int, str] = {}

    def said(self, text: str) -> str:
        """The compiler's messages in a test of this very text, where they are kept."""
        return self._said.get(hash(text), "")

    def admits(self, text: str) -> bool:
        """False for a text that is refused with no compile, which does not count as a test."""
        return True

    def plausible(self, text: str) -> bool:
        """False only where `quick` would be, and much cheaper."""
        return True

    @abc.abstractmethod
    def quick(self, text: str) -> bool:
        """Asked of every candidate, from several threads."""

    @abc.abstractmethod
    def thorough(self, text: str) -> bool:
        """Asked now and then, and of everything that the user gets."""

    @abc.abstractmethod
    def speed_up(self, text: str) -> None:
        """Looks for a cheaper `quick` that still holds for this text."""


class DriftedError(Exception):
    """Steps were taken back, so the pass at work must start again from `Search.text`."""


def size_of(text: str) -> tuple[int, int]:
    words = words_in(text)
    return len(words), sum(map(len, words))


class Search:
    """`text` has passed the quick test; what reaches `publish` has passed the thorough one."""

    def __init__(
        self,
        oracle: Oracle,
        jobs: int,
        tidy: Callable[[str], str],
        publish: Callable[[str], None],
    ) -> None:
        self.oracle, self.jobs = oracle, jobs
        self.tests = 0
        self.check_seconds = 0.0
        self.refused: set[Hashable] = set()  # Edits that failed once, and likely would again.
        self._tidy, self._publish = tidy, publish
        self._steps: list[str] = []  # The first is confirmed.
        self._answers: dict[int, bool] = {}
        self._checked_at = time.monotonic()
        self._wary = 0
        self._plausible: dict[int, bool] = {}

    @property
    def text(self) -> str:
        return self._steps[-1]

    def start_from(self, text: str, *, confirmed: bool = False) -> bool:
        self._steps = [text]
        return self.test([text])[0] and (confirmed or self._check(text))

    def screen(self, texts: Sequence[str]) -> list[bool]:
        new = {text for text in texts if hash(text) not in self._plausible}
        answers = in_parallel(self.oracle.plausible, new, self.jobs)
        self._plausible.update((hash(text), answer) for text, answer in answers)
        return [self._plausible[hash(text)] for text in texts]

    def test(self, texts: Sequence[str]) -> list[bool]:
        keys = [_key(text) for text in texts]
        new = {text: key for text, key in zip(texts, keys, strict=True) if key not in self._answers}
        self._answers.update(dict.fromkeys(new.values(), False))
        admitted = filter(self.oracle.admits, new)
        for text, answer in in_parallel(self.oracle.quick, admitted, self.jobs):
            self._answers[new[text]] = answer
            self.tests += 1
        return [self._answers[key] for key in keys]

    def accept(self, text: str) -> bool:
        """Moves on to `text` if it passes."""
        if not self.test([text])[0]:
            return False
        if self._wary:
            if not self._check(text):
                self._wary = _WARY_STEPS
                return False
            self._wary -= 1
            self._steps = [text]
            return True
        self._steps.append(text)
        due = max(_SECONDS_BETWEEN_CHECKS, _WORK_PER_CHECK * self.check_seconds)
        if time.monotonic() - self._checked_at > due:
            self.confirm()
        return True

    def accept_if_sound(self, text: str) -> bool:
        """For a text that the quick test is likely to pass by mistake."""
        if sound := self.test([text])[0] and self._check(text):
            self._steps = [text]
        return sound

    def confirm(self) -> None:
        steps = self._steps
        if len(steps) == 1 or self._check(steps[-1]):
            self._steps = steps[-1:]
            return
        sound, unsound = 0, len(steps) - 1
        while unsound - sound > 1:
            middle = (sound + unsound) // 2
            sound, unsound = (middle, unsound) if self._check(steps[middle]) else (sound, middle)
        self._steps, self._wary = [steps[sound]], _WARY_STEPS
        raise DriftedError

    def _check(self, text: str) -> bool:
        started = time.monotonic()
        # Layout can matter, through __LINE__ for one.
        forms = dict.fromkeys(
            [self._tidy(text), text] if "__LINE__" in text else [self._tidy(text)]
        )
        passed = next((form for form in forms if self.oracle.thorough(form)), None)
        self._checked_at = time.monotonic()
        if passed is None:
            self._answers[_key(text)] = False
            return False
        self.check_seconds = self._checked_at - started
        self._publish(passed)
        return True


def _key(text: str) -> int:
    return hash(tuple(words_in(text)))
