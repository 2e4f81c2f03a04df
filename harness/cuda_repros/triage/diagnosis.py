"""Explains a failure: its stage, the flags and hosts that matter, and whose fault it looks like."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.control import Control
from cuda_repros.model.ptx import with_lower_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage import blame, controls
from cuda_repros.triage.bench import Bench, Configuration, LiveBench
from cuda_repros.triage.findings import UNKNOWN_STAGE, Span, Sweep, ToolkitOutcome
from cuda_repros.triage.lineup import as_ccbin, further_hosts
from cuda_repros.triage.similar import similar_repros
from cuda_repros.triage.survey import Survey
from cuda_repros.triage.trial import CONFINED, RUN, Trial, build_only

LIBRARY = "library"
_AFTER_THE_HOST = ("ptxas", "nvlink", "driver-jit")


class Diagnosis:
    def __init__(
        self, bench: Bench, surveys: Mapping[Bench, Survey], result: Sweep, *, installs: bool
    ) -> None:
        """`installs`: it may download a host compiler to compare with."""
        self._bench, self._surveys, self._result, self._installs = bench, surveys, result, installs
        self._found = surveys[bench]
        self._version, self._flags = self._found.failing[-1], bench.subject.flags
        self._failure = self._found.trials[self._version]
        self._changes = controls.controls_for(self._failure, bench.subject, bench.target)
        self._host_may_matter = False

    def complete(self, catalogues: Sequence[Path]) -> None:
        result, failure = self._result, self._failure
        result.toolkit, result.host = self._version, self._bench.host_of(self._version)
        result.signature, result.output = failure.signature, failure.output
        result.affected = self._affected()
        if failure.prints_wrongly:
            result.right_output = self._found.expected.output
        if self._found.endless:
            result.stage = result.at_fault = UNKNOWN_STAGE
            result.fewest_flags = self._flags
            result.own_fault.append(
                "it ends on no toolkit that was tried; if it is only slow, raise --timeout"
            )
            return
        self._look_ahead()
        needed = self._fewest_flags()
        result.avoided_by = self._avoided_by(needed)
        if failure.stage == RUN:
            self._explain_the_run()
        else:
            self._explain_the_build()
        result.fewest_flags = (*self._host_if_it_matters(needed), *needed)
        if result.own_fault and failure.stage != RUN:
            return
        trials = ((version, self._found.trials[version]) for version in self._bench.versions)
        fails = {v: self._is_affected(t) for v, t in trials if t.outcome != "skipped"}
        try:
            source = self._bench.subject.code
            result.similar = similar_repros(
                failure, result.stage, fails, catalogues, source, result.compiler
            )
        except UserError as error:
            result.notes.append(f"The catalogue was not searched: {error}")

    def _look_ahead(self) -> None:
        bench, flags = self._bench, self._flags
        for change in (*self._changes, controls.without_tuning(flags)):
            bench.ahead(bench.trial, self._with(change.applied_to(flags)))
        if self._failure.stage == RUN and not self._failure.never_ended:
            bench.ahead(bench.repeats, self._with(flags))
            if controls.DEBUG in self._changes:
                bench.ahead(bench.sanitize, self._with(controls.DEBUG.applied_to(flags)))

    def _is_affected(self, trial: Trial) -> bool:
        # A message's wording changes between releases, so the stage decides.
        return trial.outcome == "fail" and trial.stage == self._failure.stage

    def _affected(self) -> list[Span]:
        trials = self._found.trials
        runs = itertools.groupby(self._bench.versions, lambda v: self._is_affected(trials[v]))
        spans = (list(versions) for affected, versions in runs if affected)
        return [Span(versions[0], versions[-1]) for versions in spans]

    def _with(self, flags: tuple[str, ...]) -> Configuration:
        return Configuration(self._version, flags)

    def _judged(self, trial: Trial) -> Trial:
        return self._found.expected.judge(trial, self._version)

    def _tried(self, flag_sets: Iterable[tuple[str, ...]]) -> list[Trial]:
        asked = list(map(self._with, flag_sets))
        trials = self._bench.trials(asked)
        return [self._judged(trials[one]) for one in asked]

    def _first_to_fail_alike(self, *flag_sets: tuple[str, ...]) -> tuple[str, ...]:
        """The last is known to."""
        alike = (flags for flags in flag_sets if self._tried([flags])[0].fails_like(self._failure))
        return next(alike, flag_sets[-1])

    def _fewest_flags(self) -> tuple[str, ...]:
        """Tries each flag's absence at once, and goes one by one only where they interact."""
        flags = self._flags
        flags = self._first_to_fail_alike(controls.without_tuning(flags).applied_to(flags), flags)
        while True:
            options = controls.droppable(flags)
            trials = self._tried(_dropping(flags, [option]) for option in options)
            idle = [o for o, t in zip(options, trials, strict=True) if t.fails_like(self._failure)]
            if not idle:
                return flags
            fewer = self._first_to_fail_alike(_dropping(flags, idle), flags)
            for option in idle if fewer == flags else ():
                fewer = self._first_to_fail_alike(_dropping(fewer, [option]), fewer)
            flags = fewer

    def _host_if_it_matters(self, flags: tuple[str, ...]) -> tuple[str, ...]:
        bench = self._bench
        if not isinstance(bench, LiveBench) or not bench.subject.host:
            return ()
        if bench.subject.compiler != NVCC:
            return ()
        default = bench.with_host("")
        is_default = default.host_of(self._version) == self._result.host
        untested = self._host_may_matter and is_default and not self._result.hosts
        fails_alike = self._judged(default.trial(self._with(flags))).fails_like(self._failure)
        if fails_alike and not (untested or self._another_host_passes):
            return ()
        return "-ccbin", as_ccbin(bench.compiler(self._version), bench.subject.host)

    def _is_right(self, trial: Trial) -> bool:
        return trial.outcome == "pass" and (trial.has_run or self._failure.stage != RUN)

    def _avoided_by(self, needed: Sequence[str]) -> list[Control]:
        drops = [Control(drop=o) for o in controls.droppable(needed) if not nvcc.names_path(o)]
        asked = list(dict.fromkeys([*self._bench.named_controls, *drops, *self._changes]))
        trials = self._tried(control.applied_to(self._flags) for control in asked)
        return [c for c, trial in zip(asked, trials, strict=True) if self._is_right(trial)]

    def _vary_hosts(self, *, may_matter: bool, likely: bool = False) -> None:
        """Those that the user named or else, if they may matter, all on this machine."""
        bench, version, self._host_may_matter = self._bench, self._version, may_matter
        if len(self._surveys) > 1:
            self._add_hosts((one, found.trials[version]) for one, found in self._surveys.items())
        elif may_matter and isinstance(bench, LiveBench):
            compiler = bench.compiler(version)
            self._try_hosts(bench, further_hosts(compiler, at_hand=True))
            absent = further_hosts(compiler, at_hand=False)
            unlike = [name for name in absent if not name.startswith(compiler.host.family)][:1]
            if likely and self._installs and not self._another_host_passes:
                self._try_hosts(bench, unlike)
                absent = further_hosts(compiler, at_hand=False)
            if absent and not self._another_host_passes:
                options = " ".join(f"--host {name}" for name in (self._result.host, *absent))
                self._result.notes.append(f"To download more host compilers, add: {options}")

    def _try_hosts(self, bench: LiveBench, wishes: Sequence[str]) -> None:
        others, bad = list(map(bench.with_host, wishes)), self._with(self._flags)
        found = dict(in_parallel(lambda other: other.trial(bad), others, bench.jobs))
        answers = {o: self._judged(found[o]) for o in others if found[o].outcome != "skipped"}
        if answers and not self._result.hosts:
            self._add_hosts([(bench, self._failure)])
        self._add_hosts(answers.items())

    def _add_hosts(self, trials: Iterable[tuple[Bench, Trial]]) -> None:
        for bench, trial in trials:
            row = ToolkitOutcome.of(self._version, trial, bench.host_of(self._version))
            self._result.hosts.append(row)

    @property
    def _another_host_passes(self) -> bool:
        return any(row.outcome == "pass" for row in self._result.hosts)

    def _passing_configuration(self) -> Configuration | None:
        changes = sorted(self._result.avoided_by, key=lambda change: change != controls.DEBUG)
        for change in changes:
            return self._with(change.applied_to(self._flags))
        passing = [v for v, trial in self._found.trials.items() if self._is_right(trial)]
        return Configuration(passing[-1], self._flags) if passing else None

    def _explain_the_run(self) -> None:
        result, bench = self._result, self._bench
        telling = controls.telling_the_stage(self._flags, bench.target, bench.subject.compiler)
        told = next((stage for c, stage in telling.items() if c in result.avoided_by), "")
        in_library = not told and self._stage_that_no_flag_tells() == LIBRARY
        self._vary_hosts(may_matter=told in ("", "host-compiler") and not in_library)
        result.stage = result.at_fault = told or self._stage_that_no_flag_tells()
        self._check_the_program()

    def _stage_that_no_flag_tells(self) -> str:
        execution = self._failure.execution
        if self._passing_configuration() and execution and execution.driver == "unused":
            if blame.links_a_toolkits_library(self._flags):
                return LIBRARY
            return "front-end" if self._bench.subject.compiler == NVCC else UNKNOWN_STAGE
        return "host-compiler" if self._another_host_passes else UNKNOWN_STAGE

    def _check_the_program(self) -> None:
        result, bad = self._result, self._with(self._flags)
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
        if not (good or finding or self._another_host_passes):
            if blame.links_a_toolkits_library(self._flags):
                result.notes.append(blame.LIBRARY_OR_FILE)
            else:
                result.own_fault.append("it fails with every toolkit and flag that was tried")
            result.notes += (CONFINED, *blame.lacking_input(self._bench.subject))
        if controls.NO_CONTRACTION in result.avoided_by:
            result.own_fault.append("-fmad=false avoids it, so it may only be rounding")

    def _explain_the_build(self) -> None:
        result, failure, bench = self._result, self._failure, self._bench
        result.stage = result.at_fault = failure.stage
        if hint := blame.misuse_of_compiler(bench.subject, failure):
            result.notes.append(hint)
            return
        if isinstance(bench, LiveBench) and bench.subject.language == "ptx":
            self._try_older_ptxas(bench)
        elif isinstance(bench, LiveBench):
            compiler = bench.compiler(self._version)
            if clash := blame.fails_with_any_file(compiler, bench.subject, failure):
                result.notes.append(clash)
                self._vary_hosts(may_matter=True, likely=True)
                return
            blame.ask_the_host(bench.subject, compiler, failure, result)
        by_optimiser = failure.stage in _AFTER_THE_HOST or controls.DEBUG in result.avoided_by
        self._vary_hosts(
            may_matter=not by_optimiser and not result.own_fault,
            likely=blame.involves_the_host(bench.subject, failure),
        )
        is_avoidable = self._passing_configuration() or self._another_host_passes
        if not (is_avoidable or result.own_fault) and blame.may_be_invalid(bench.subject, failure):
            result.notes.append(
                "No toolkit or flag builds it, so make sure that the code is valid."
            )

    def _try_older_ptxas(self, bench: LiveBench) -> None:
        """Generated PTX names its own compiler's `.version`, and seldom needs it."""

        def lowered(version: str) -> Trial | None:
            text = with_lower_version(bench.subject.text, self._found.trials[version].signature)
            return (
                build_only(bench.subject.with_text(text), bench.compiler(version)) if text else None
            )

        trials = dict(in_parallel(lowered, bench.versions, bench.jobs))
        tried = [(v, trial) for v in bench.versions if (trial := trials[v])]
        found = {
            "fails alike with": [v for v, trial in tried if trial.fails_like(self._failure)],
            "builds with": [v for v, trial in tried if trial.outcome == "pass"],
        }
        if said := [
            f"{what} {', '.join(versions)}" for what, versions in found.items() if versions
        ]:
            self._result.notes.append(f"With its .version lowered, it {' and '.join(said)}.")


def _dropping(flags: tuple[str, ...], options: Iterable[nvcc.Option]) -> tuple[str, ...]:
    """One at a time, as the last architecture must stay."""
    for option in options:
        if option in controls.droppable(flags):
            flags = Control(drop=option).applied_to(flags)
    return flags
