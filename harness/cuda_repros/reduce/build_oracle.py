"""The test for a failed build."""

import functools
import re
import signal

from cuda_repros.model.compilers import NVCC
from cuda_repros.reduce.clues import INCLUDE
from cuda_repros.reduce.digest import Digest
from cuda_repros.reduce.search import Oracle
from cuda_repros.reduce.shortcuts import Builder, LeanRuntime, shortcuts_for
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.reduce.warnings import strict_flags
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain import clang
from cuda_repros.toolchain.diagnostics import KEPT_OUTPUT
from cuda_repros.triage.plain_cxx import objections
from cuda_repros.triage.trial import COMPILE_SECONDS, SOURCE, Trial, build_only, gist

# As NVIDIA's front end, ptxas and clang point at a line.
_SOURCE_ERROR = re.compile(r"^\S.*(?:\(\d+\):|, line \d+;) (error\b.*)", re.MULTILINE)
_CLANGS_ERROR = re.compile(r"^\S.*:\d+:\d+: (error\b.*)", re.MULTILINE)


class BuildOracle(Oracle):
    """The same first error, no new one, and a good configuration that still builds it."""

    def __init__(self, sides: Sides, text: str, jobs: int) -> None:
        super().__init__()
        self._bad, self._good, self._jobs = sides.bad, sides.good, jobs
        failure = sides.bad.trial
        self._errors = _errors(failure)
        # Of a flood of errors only the first are kept, so none can be called new until it ebbs.
        self._floods = len(self._errors) > 1 and _is_cut_short(failure)
        # Every candidate that keeps a hang has to run out of time, so that time is cut short.
        patience = 10 + 5 * (sides.good.trial.cpu_seconds if sides.good else 0)
        hangs = failure.build.signal == signal.SIGXCPU
        self._cpu_seconds = min(int(patience), COMPILE_SECONDS) if hangs else COMPILE_SECONDS
        self._build = functools.lru_cache(self._build_afresh)
        self._shortcut, self._strict = self._cheapest_way(text)
        self._lean = LeanRuntime(sides.bad.compiler, runs=False)
        in_device_code = sides.bad.compiler.name == NVCC and failure.stage in ("nvvm", "ptxas")
        self._digest = Digest(sides.bad) if in_device_code else None
        # What gets past the front end is valid, so only its errors need a witness every time.
        self._doubtful = failure.stage in ("preprocessor", "front-end", clang.FRONT_END)
        self._asks_host = (
            not sides.good
            and sides.bad.compiler.name == NVCC
            and failure.stage in ("front-end", "host-compiler")
        )

    def _cheapest_way(self, text: str) -> tuple[Builder, tuple[str, ...]]:
        compiler = self._bad.compiler
        for shortcut in (*shortcuts_for(self._bad.subject, self._bad.trial.stage), build_only):
            build = functools.partial(self._build, shortcut, self._bad, text)
            strict = strict_flags(compiler, build, self._fails_alike)
            if self._fails_alike(build(strict)):
                break
        return shortcut, strict

    def quick(self, text: str) -> bool:
        digested = self._digest.applied_to(text) if self._digest else None
        holds, self._said[hash(text)] = self._attempt(*digested or (text, self._lean.flags))
        return holds

    def speed_up(self, text: str) -> None:
        if self._floods:
            trial = self._build(self._shortcut, self._bad, text, (*self._lean.flags, *self._strict))
            self._errors, self._floods = self._errors | _errors(trial), _is_cut_short(trial)
        if not (self._digest and self._digest.applied_to(text)):
            self._lean.improve(text, functools.partial(self._attempt, text))
        if self._digest and (INCLUDE.search(text) or not self._lean.is_leanest):
            self._digest.improve(text, lambda *digested: self._attempt(*digested)[0])

    def thorough(self, text: str) -> bool:
        checks = in_parallel(lambda check: check(text), (self._fails, self._is_valid), self._jobs)
        return all(dict(checks).values())

    def _fails(self, text: str) -> bool:
        return self._fails_alike(self._build(build_only, self._bad, text, ()))

    def _is_valid(self, text: str) -> bool:
        if self._asks_host:
            found = objections(self._bad.holding(text), self._bad.compiler)
            return not found or found <= self._objections_to_the_original
        return not self._good or self._build(build_only, self._good, text, ()).outcome == "pass"

    @functools.cached_property
    def _objections_to_the_original(self) -> set[str]:
        return objections(self._bad.subject, self._bad.compiler)

    def _attempt(self, text: str, lean: tuple[str, ...]) -> tuple[bool, str]:
        trial = self._build(self._shortcut, self._bad, text, (*lean, *self._strict))
        holds = self._fails_alike(trial)
        if holds and self._good and self._doubtful:
            holds = self._build(self._shortcut, self._good, text, lean).outcome == "pass"
        return holds, trial.output.replace(str(self._bad.subject.path), SOURCE)

    def _fails_alike(self, trial: Trial) -> bool:
        return trial.fails_like(self._bad.trial) and (
            self._floods or _errors(trial) <= self._errors
        )

    def _build_afresh(self, build: Builder, side: Side, text: str, flags: tuple[str, ...]) -> Trial:
        return build(side.holding(text, *flags), side.compiler, self._cpu_seconds)


def _is_cut_short(trial: Trial) -> bool:
    return len(trial.output) >= KEPT_OUTPUT


def _errors(trial: Trial) -> set[str]:
    pattern = _CLANGS_ERROR if trial.stage == clang.FRONT_END else _SOURCE_ERROR
    return set(map(gist, pattern.findall(trial.output)))
