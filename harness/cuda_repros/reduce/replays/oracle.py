"""The test for a kernel that has been cut out: its candidates are cells, and not programs."""

import functools
import re

from cuda_repros.reduce.edits import conditionals
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.replays.cells import Cells, build_module
from cuda_repros.reduce.replays.data import with_least_data
from cuda_repros.reduce.replays.reading import Call, read_replay
from cuda_repros.reduce.replays.replaying import Replaying
from cuda_repros.reduce.search import Oracle
from cuda_repros.reduce.shortcuts import LeanRuntime
from cuda_repros.reduce.sides import Sides
from cuda_repros.reduce.warnings import strict_flags
from cuda_repros.source.tokens import words_in
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage.controls import DEBUG
from cuda_repros.triage.trial import build_only


class NoCellError(Exception):
    """Says why the failure does not show in a cell."""


class ReplayOracle(Oracle):
    """The right and the wrong value both stay as they were."""

    def __init__(self, sides: Sides, text: str, cells: Cells, programs: Oracle | None) -> None:
        """`programs` does the thorough checks; there is none without a GPU."""
        super().__init__()
        if not sides.good:
            raise NoCellError("no toolkit or flag makes it right")
        self._bad, self._good, self._cells, self._programs = sides.bad, sides.good, cells, programs
        self.notes = programs.notes if programs else []
        self._macros = sides.differing_macros
        self._differences = self._differences_in(text)
        self._read = functools.lru_cache(4 * cells.jobs)(read_replay)
        if not (call := self._read(text)):
            raise NoCellError("its main has been changed")
        self._replaying = Replaying(sides.bad, sides.good, cells, text)
        self._lean = LeanRuntime(sides.bad.compiler, runs=False)
        self._strict = strict_flags(
            self._good.compiler,
            lambda flags: build_module(self._good.holding(text, *flags), self._good.compiler).trial,
            lambda trial: trial.outcome == "pass",
        )
        self._wrong = self._calibrate(text, call)
        self._answers: dict[int, bool] = {}
        self._checks_unoptimised = not programs and self._passes_unoptimised(text)
        self.speed_up(text)

    def _calibrate(self, text: str, call: Call) -> bytes:
        good, bad = self._replaying.modules(text, strict=self._strict)
        if not bad.cubin:
            raise NoCellError(bad.trial.signature)
        wrong = self._replaying.calibrate(good.cubin, bad.cubin, call)
        if not wrong.got or call.element.line(wrong.got) not in self._bad.trial.output.splitlines():
            raise NoCellError(wrong.reason or "it gives another value there")
        return wrong.got

    def admits(self, text: str) -> bool:
        return bool(self._read(text)) and self._differences_in(text) <= self._differences

    def _differences_in(self, text: str) -> set[tuple[str, ...]]:
        """Each #if that the sides take differently. An edit in one could differ with no bug."""
        if not self._macros:
            return set()
        outline = Outline(text)
        return {
            tuple(word for one in outline.words[group[0] : group[-1]] for word in words_in(one))
            for group in conditionals(outline)
            if self._macros.intersection(re.findall(r"\w+", outline.text(group)))
            and group[-1] - group[0] >= len(group)
        }

    def plausible(self, text: str) -> bool:
        if not self.admits(text):
            return False
        subject = self._good.holding(text, *self._strict, *self._lean.flags)
        trial = build_module(subject, self._good.compiler).trial
        self._said[hash(text)] = trial.output
        return trial.outcome == "pass"

    def quick(self, text: str) -> bool:
        return self._holds(text, self._lean.flags)[0]

    def _holds(self, text: str, lean: tuple[str, ...]) -> tuple[bool, str]:
        if not (call := self._read(text)):
            return False, ""
        good, bad = self._replaying.modules(text, lean, self._strict)
        if not bad.cubin or good.cubin == bad.cubin:
            return False, bad.trial.output
        # Many edits leave the machine code as it was.
        key = hash((good.cubin, bad.cubin, call))
        if key not in self._answers:
            self._answers[key] = self._replaying.differ(good.cubin, bad.cubin, call, self._wrong)
        return self._answers[key], ""

    def with_least_data(self, text: str) -> str:
        call, (good, bad) = self._read(text), self._replaying.modules(text, self._lean.flags)
        if not (call and bad.cubin):
            return text
        holds = functools.partial(self._replaying.differ, good.cubin, bad.cubin, wrong=self._wrong)
        return with_least_data(text, call, holds, self._cells.jobs)

    def speed_up(self, text: str) -> None:
        self._lean.improve(text, functools.partial(self._holds, text))

    def thorough(self, text: str) -> bool:
        if self._programs:
            return self._programs.thorough(text)
        checks = [self._builds_as_a_program, self._holds_plainly]
        if self._checks_unoptimised:
            checks.append(self._passes_unoptimised)
        return all(dict(in_parallel(lambda one: one(text), checks, self._cells.jobs)).values())

    def _holds_plainly(self, text: str) -> bool:
        return self._holds(text, ())[0]

    def _builds_as_a_program(self, text: str) -> bool:
        return build_only(self._bad.holding(text), self._bad.compiler).outcome == "pass"

    def _passes_unoptimised(self, text: str) -> bool:
        """Code with undefined behaviour is seldom right under two different good builds."""
        call, good = self._read(text), self._good
        cubin = build_module(good.holding(text, *DEBUG.add), good.compiler).cubin
        return bool(call and cubin and self._cells.run(cubin, call).got == call.element.want)
