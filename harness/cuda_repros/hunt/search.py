"""Generates modules until the time is up, and has each failure examined.

Failures are taken up in the order of their kernels' numbers, and each is passed over only for the
findings before it. The threads merely work ahead, so neither their number nor their timing changes
what a seed finds.
"""

import itertools
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.examination import Examiner, Specimen
from cuda_repros.hunt.groups import Group, Groups
from cuda_repros.hunt.known import Catalogue
from cuda_repros.hunt.tool import Kernel, Language
from cuda_repros.hunt.trust import Trust, try_each_operation

_FIRST_SIZE, _GROWTH, _FULL_SIZE = 40, 20, 400
_NUMBERS_OF_A_MODULE = 1000
_LANGUAGES: tuple[Language, ...] = ("ptx", "cuda")
_EVERY_WITH_LOOPS = 13  # These cost a disassembly even on a GPU.
_SECONDS_BETWEEN_LOOKS = 0.05


class Module(NamedTuple):
    language: Language
    may_wait: bool
    first: int
    size: int


class _Suspect(NamedTuple):
    traits: frozenset[str]
    examined: Future[tuple[Specimen, str | None] | None]


class _Tried(NamedTuple):
    states: Counter[str]
    rejections: Counter[str]
    suspects: list[_Suspect]


@dataclass
class Tally:
    states: Counter[str] = field(default_factory=Counter)
    rejections: Counter[str] = field(default_factory=Counter)
    passed_over: int = 0
    not_examined: int = 0
    not_alone: int = 0


def modules(*, for_jit: bool) -> Iterator[Module]:
    """The first are small, so that a short hunt ends on time and a common bug is met only once."""
    for number in itertools.count():
        may_wait = number % _EVERY_WITH_LOOPS == _EVERY_WITH_LOOPS - 1 and not for_jit
        size = min(_FIRST_SIZE + _GROWTH * number, _FULL_SIZE)
        language = "ptx" if for_jit else _LANGUAGES[number % len(_LANGUAGES)]
        first = number * _NUMBERS_OF_A_MODULE
        yield Module(language, may_wait, first, size // 2 if may_wait else size)


class Search:
    def __init__(
        self, bench: Bench, examiner: Examiner, catalogue: Catalogue, pool: Executor, seed: int
    ) -> None:
        self.groups, self.tally = Groups(), Tally()
        self._bench, self._examiner, self._catalogue = bench, examiner, catalogue
        self._pool, self._seed = pool, seed
        self._trust = Trust()
        self._tried: deque[Future[_Tried]] = deque()
        self._suspects: deque[_Suspect] = deque()

    def try_each_operation(self) -> None:
        self._trust = try_each_operation(self._bench, self._pool)
        self._suspects += map(self._suspect, self._trust.failing)
        self.tally.rejections += self._trust.rejections

    def recall(self, kernels: Sequence[Kernel]) -> None:
        """Takes up the findings of an earlier hunt that still fail."""
        for found in self._pool.map(lambda one: self._examine(one, is_shrunk=True), kernels):
            if found:
                self.groups.add(*found)

    def run(self, seconds: float, jobs: int, on_step: Callable[[Group | None], None]) -> None:
        deadline = time.monotonic() + seconds
        planned = modules(for_jit=self._bench.route == "jit")
        tried, suspects = self._tried, self._suspects
        while tried or suspects or time.monotonic() < deadline:
            unfinished = sum(not future.done() for future in tried)
            if unfinished <= jobs and time.monotonic() < deadline:
                tried.append(self._pool.submit(self._try, next(planned), deadline))
            elif suspects and suspects[0].examined.done():
                on_step(self._settle(suspects.popleft()))
            elif tried and tried[0].done():
                self._take_up(tried.popleft().result())
                on_step(None)
            elif suspects:
                wait([suspects[0].examined], timeout=_SECONDS_BETWEEN_LOOKS)
            elif tried:
                wait([tried[0]], timeout=_SECONDS_BETWEEN_LOOKS)

    def salvage(self) -> None:
        """After an interruption, takes up whatever the threads had finished."""
        for tried in filter(_has_result, self._tried):
            self._take_up(tried.result())
        for suspect in self._suspects:
            if _has_result(suspect.examined):
                self._settle(suspect)
            else:
                self.tally.not_examined += 1

    def _take_up(self, tried: _Tried) -> None:
        self.tally.states += tried.states
        self.tally.rejections += tried.rejections
        self._suspects += tried.suspects

    def _try(self, module: Module, deadline: float) -> _Tried:
        bench = self._bench
        if time.monotonic() > deadline:
            return _Tried(Counter(), Counter(), [])
        kernels = bench.tool.ask(
            "generate",
            list[Kernel],
            language=module.language,
            may_wait=module.may_wait,
            first=module.first,
            count=module.size,
            without=self._trust.left_out(module.language, with_refused=not module.may_wait),
            seed=self._seed,
            capability=bench.arch.capability,
            avoid=self.groups.patterns[:],
        )
        outcomes = bench.outcomes(kernels, vet=module.may_wait) if kernels else []
        pairs = zip(kernels, outcomes, strict=True)
        return _Tried(
            Counter(one.state for one in outcomes),
            Counter(one.detail for one in outcomes if one.state == "rejected"),
            [self._suspect(kernel) for kernel, one in pairs if one.fails],
        )

    def _suspect(self, kernel: Kernel) -> _Suspect:
        traits = self._bench.tool.describe(kernel).traits
        examined = self._pool.submit(
            lambda: None if self.groups.avoids(traits) else self._examine(kernel)
        )
        return _Suspect(traits, examined)

    def _examine(
        self, kernel: Kernel, *, is_shrunk: bool = False
    ) -> tuple[Specimen, str | None] | None:
        if not (specimen := self._examiner.examine(kernel, is_shrunk=is_shrunk)):
            return None
        return specimen, self._catalogue.explanation(specimen)

    def _settle(self, suspect: _Suspect) -> Group | None:
        found = suspect.examined.result()
        if self.groups.avoids(suspect.traits):
            self.tally.passed_over += 1
        elif not found:
            self.tally.not_alone += 1
        else:
            return self.groups.add(*found)
        return None


def _has_result(future: Future[Any]) -> bool:
    return future.done() and not future.cancelled() and not future.exception()
