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
from typing import NamedTuple

from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.examination import Examiner, Specimen
from cuda_repros.hunt.groups import Group, Groups
from cuda_repros.hunt.known import Catalogue
from cuda_repros.hunt.tool import Kernel, Language, Outcome
from cuda_repros.hunt.trust import Trust, try_each_operation

_FIRST_SIZE, _GROWTH, _FULL_SIZE = 40, 20, 400
_NUMBERS_OF_A_MODULE = 1000
_LANGUAGES: tuple[Language, ...] = ("ptx", "cuda")
_EVERY_WITH_LOOPS = 13  # These cost a disassembly even on a GPU.
_MODULES_AHEAD_FOR_A_JOB = 12
_SECONDS_BETWEEN_LOOKS = 0.05


class Module(NamedTuple):
    language: Language
    may_wait: bool
    first: int
    size: int


class _Suspect(NamedTuple):
    traits: frozenset[str]
    examined: Future[tuple[Specimen, str | None] | None]


@dataclass
class Tally:
    states: Counter[str] = field(default_factory=Counter)
    rejections: Counter[str] = field(default_factory=Counter)
    passed_over: int = 0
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

    def try_each_operation(self) -> None:
        self._trust = try_each_operation(self._bench, self._pool)
        for suspect in [self._suspect(kernel) for kernel in self._trust.failing]:
            self._settle(suspect)

    def recall(self, kernels: Sequence[Kernel]) -> None:
        """Takes up the findings of an earlier hunt that still fail."""
        for found in self._pool.map(lambda one: self._examine(one, is_shrunk=True), kernels):
            if found:
                self._take_up(*found)

    def run(self, seconds: float, jobs: int, on_step: Callable[[Group | None], None]) -> None:
        deadline = time.monotonic() + seconds
        planned = modules(for_jit=self._bench.route == "jit")
        tried: deque[Future[tuple[list[Outcome], list[_Suspect]]]] = deque()
        suspects: deque[_Suspect] = deque()
        while tried or suspects or time.monotonic() < deadline:
            unfinished = sum(not future.done() for future in tried)
            has_room = unfinished <= jobs and len(tried) < _MODULES_AHEAD_FOR_A_JOB * jobs
            if has_room and time.monotonic() < deadline:
                tried.append(self._pool.submit(self._try, next(planned), deadline))
            elif suspects and suspects[0].examined.done():
                on_step(self._settle(suspects.popleft()))
            elif not suspects and tried and tried[0].done():
                outcomes, failed = tried.popleft().result()
                self._count(outcomes)
                suspects += failed
                on_step(None)
            elif suspects:
                wait([suspects[0].examined], timeout=_SECONDS_BETWEEN_LOOKS)
            elif tried:
                wait([tried[0]], timeout=_SECONDS_BETWEEN_LOOKS)

    def _try(self, module: Module, deadline: float) -> tuple[list[Outcome], list[_Suspect]]:
        bench = self._bench
        kernels = time.monotonic() < deadline and bench.tool.ask(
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
        if not kernels:
            return [], []
        outcomes = bench.outcomes(kernels, vet=module.may_wait)
        pairs = zip(kernels, outcomes, strict=True)
        return outcomes, [
            self._suspect(k) for k, one in pairs if one.fails or one.state == "endless"
        ]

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
        return specimen, self._catalogue.explanation(specimen) if specimen.control else None

    def _settle(self, suspect: _Suspect) -> Group | None:
        found = suspect.examined.result()
        if self.groups.avoids(suspect.traits):
            self.tally.passed_over += 1
        elif not found:
            self.tally.not_alone += 1
        else:
            return self._take_up(*found)
        return None

    def _take_up(self, specimen: Specimen, known: str | None) -> Group | None:
        if specimen.control:
            return self.groups.add(specimen, known)
        self.groups.add_doubt(specimen)
        return None

    def _count(self, outcomes: Sequence[Outcome]) -> None:
        self.tally.states.update(outcome.state for outcome in outcomes)
        self.tally.rejections.update(one.detail for one in outcomes if one.state == "rejected")
