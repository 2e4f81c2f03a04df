"""Where a user's file fails, at which stage, under which flags, and whose fault it looks like."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import msgspec

from cuda_repros.model import flags as nvcc
from cuda_repros.model.control import Control
from cuda_repros.system.errors import UserError
from cuda_repros.triage import controls
from cuda_repros.triage.bench import Bench, Configuration, LiveBench
from cuda_repros.triage.plain_cxx import shared_rejection
from cuda_repros.triage.similar import Similar, similar_repros
from cuda_repros.triage.survey import Survey, survey
from cuda_repros.triage.trial import CONFINED, RUN, Trial

UNKNOWN_STAGE = "unknown"


class ToolkitOutcome(msgspec.Struct):
    version: str
    outcome: str
    stage: str = ""  # Where the failure showed: a build's stage, or `run`.
    signature: str = ""


class Span(msgspec.Struct):
    first: str
    last: str


class Sweep(msgspec.Struct, kw_only=True):
    """From `toolkit` on, the fields are empty unless the file fails somewhere."""

    file: str
    flags: tuple[str, ...]
    judged_by: str  # `build`, `status` or `output`.
    toolkits: list[ToolkitOutcome]
    notes: list[str] = []
    toolkit: str = ""  # The newest that fails; the rest was found out with it.
    affected: list[Span] = []
    stage: str = ""  # At fault.
    signature: str = ""
    output: str = ""
    right_output: str | None = None
    fewest_flags: tuple[str, ...] = ()
    avoided_by: list[Control] = []
    similar: list[Similar] = []
    own_fault: list[str] = []  # Evidence that the file is at fault, not the toolchain.


def sweep_bench(bench: Bench, right_output: str | None, catalogues: Sequence[Path]) -> Sweep:
    found = survey(bench, right_output)
    result = tabulate(bench, found)
    if found.failing:
        _Diagnosis(bench, found, result).complete(catalogues)
    return result


def tabulate(bench: Bench, found: Survey) -> Sweep:
    return Sweep(
        file=str(bench.subject.path),
        flags=bench.subject.flags,
        judged_by=_judged_by(found),
        toolkits=[
            ToolkitOutcome(version, trial.outcome, trial.stage, trial.signature)
            for version, trial in found.trials.items()
        ],
        notes=list(found.expected.notes),
    )


def _judged_by(found: Survey) -> str:
    if found.expected.output is not None:
        return "output"
    return "status" if any(trial.run for trial in found.trials.values()) else "build"


class _Diagnosis:
    def __init__(self, bench: Bench, found: Survey, result: Sweep) -> None:
        self._bench, self._found, self._result = bench, found, result
        self._version, self._flags = found.failing[-1], bench.subject.flags
        self._failure = found.trials[self._version]

    def complete(self, catalogues: Sequence[Path]) -> None:
        result, failure = self._result, self._failure
        result.toolkit, result.signature = self._version, failure.signature
        result.output, result.affected = failure.output, self._affected()
        if failure.prints_wrongly:
            result.right_output = self._found.expected.output
        if self._found.endless:
            result.stage, result.fewest_flags = UNKNOWN_STAGE, self._flags
            result.own_fault.append(
                "it ends on no toolkit that was tried; if it is only slow, raise --timeout"
            )
            return
        result.fewest_flags = self._fewest_flags()
        result.avoided_by = self._avoided_by(result.fewest_flags)
        result.stage = self._stage_at_fault() if failure.stage == RUN else failure.stage
        if failure.stage == RUN:
            self._check_the_program()
        else:
            self._check_the_source()
            if result.own_fault:
                return
        trials = self._found.trials.items()
        fails = {v: self._is_affected(t) for v, t in trials if t.outcome != "skipped"}
        try:
            source = self._bench.subject.code
            result.similar = similar_repros(failure, result.stage, fails, catalogues, source)
        except UserError as error:
            result.notes.append(f"The catalogue was not searched: {error}")

    def _is_affected(self, trial: Trial) -> bool:
        # A message's wording changes between releases, so the stage decides.
        return trial.outcome == "fail" and trial.stage == self._failure.stage

    def _affected(self) -> list[Span]:
        trials = self._found.trials
        runs = itertools.groupby(trials, lambda version: self._is_affected(trials[version]))
        spans = (list(versions) for affected, versions in runs if affected)
        return [Span(versions[0], versions[-1]) for versions in spans]

    def _tried(self, flag_sets: Sequence[tuple[str, ...]]) -> list[Trial]:
        asked = [Configuration(self._version, flags) for flags in flag_sets]
        trials = self._bench.trials(asked)
        return [self._found.expected.judge(trials[one], self._version) for one in asked]

    def _fewest_flags(self) -> tuple[str, ...]:
        flags = self._flags
        tuning = [
            option
            for option in controls.droppable(flags)
            if not nvcc.names_path(option) and nvcc.name_of(option) not in nvcc.ARCHITECTURE
        ]
        for drop in (nvcc.words_of(tuning), *controls.droppable(flags)):
            if set(nvcc.options_in(drop)) <= set(controls.droppable(flags)):
                fewer = Control(drop=drop).applied_to(flags)
                if self._tried([fewer])[0].fails_like(self._failure):
                    flags = fewer
        return flags

    def _avoided_by(self, needed: Sequence[str]) -> list[Control]:
        drops = [Control(drop=o) for o in controls.droppable(needed) if not nvcc.names_path(o)]
        changes = controls.controls_for(self._failure, self._flags, self._bench.target)
        asked = list(dict.fromkeys([*drops, *changes]))
        trials = self._tried([control.applied_to(self._flags) for control in asked])
        return [c for c, trial in zip(asked, trials, strict=True) if trial.outcome == "pass"]

    def _stage_at_fault(self) -> str:
        for control, stage in controls.telling_the_stage(self._flags, self._bench.target).items():
            if control in self._result.avoided_by:
                return stage
        execution = self._failure.execution
        if self._passing_configuration() and execution and execution.driver == "unused":
            return "front-end"
        return UNKNOWN_STAGE

    def _passing_configuration(self) -> Configuration | None:
        for control in self._result.avoided_by:
            return Configuration(self._version, control.applied_to(self._flags))
        passing = [v for v, trial in self._found.trials.items() if trial.outcome == "pass"]
        return Configuration(passing[-1], self._flags) if passing else None

    def _check_the_program(self) -> None:
        result, bad = self._result, Configuration(self._version, self._flags)
        if (first := self._failure.execution) and not self._failure.never_ended:
            again = [run.status for run in self._bench.repeats(bad)]
            if any(status != first.status for status in again):
                result.own_fault.append("its exit status changes from run to run, as in a race")
        # A miscompiled build may be flagged through no fault of the program.
        good = self._passing_configuration()
        finding = self._bench.sanitize(good or bad)
        if finding:
            result.own_fault.append(finding)
        elif finding is None:
            result.notes.append("No sanitizer could check the program.")
        if not good and not finding:
            result.own_fault.append("it fails with every toolkit and flag that was tried")
            result.notes.append(CONFINED)
        if controls.NO_CONTRACTION in result.avoided_by:
            result.own_fault.append("-fmad=false avoids it, so it may only be rounding")

    def _check_the_source(self) -> None:
        if isinstance(self._bench, LiveBench):
            compiler = self._bench.compiler(self._version)
            if said := shared_rejection(self._bench.subject, compiler, self._failure):
                self._result.own_fault.append(said)
            elif self._failure.stage == "host-compiler":
                self._result.notes.append(
                    f"{compiler.host.name} does not reject that line of the source itself, so "
                    "the front end probably rewrote it wrongly."
                )
        if self._failure.stage in ("preprocessor", "host-linker", "nvlink", "front-end"):
            unavoidable = not self._passing_configuration() and not self._result.own_fault
            if unavoidable and not self._failure.build.signal:
                self._result.notes.append(
                    "No toolkit or flag builds it, so make sure that the code is valid."
                )
