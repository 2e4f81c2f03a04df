"""What a reduction holds on to: a configuration that fails and, if any does, one that passes."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cuda_repros.model import flags as nvcc
from cuda_repros.reduce.replays.interpreting import interpreted_trial
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage import controls
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.outputs import Expected
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.survey import survey
from cuda_repros.triage.trial import CONFINED, RUN, Trial, building


@dataclass(frozen=True, eq=False)
class Side:
    compiler: Compiler
    subject: Subject  # With this side's flags.
    trial: Trial  # Of the whole file.

    def holding(self, text: str, *more_flags: str) -> Subject:
        flags = (*self.subject.flags, *more_flags)
        return dataclasses.replace(self.subject, text=text, flags=flags)

    def __str__(self) -> str:
        host = ("-ccbin", self.subject.host) if self.subject.host else ()
        return f"{self.compiler.title} {shlex.join((*host, *self.subject.flags))}"


@dataclass(frozen=True)
class Sides:
    bad: Side
    good: Side | None
    varying_rows: frozenset[int] = frozenset()  # Lines of output that change from run to run.
    replays: bool = False  # Its text checks one element of one launch against a constant.
    interpreted: bool = False  # There is no GPU, and its trials come from the interpreter.

    def for_replay(self, text: str, timeout: float) -> "Sides":
        """The same two configurations, on a kernel that was cut out of the program."""

        def tried(side: Side) -> Side:
            subject, compiler = side.holding(text), side.compiler
            if self.interpreted:
                return Side(compiler, subject, interpreted_trial(subject, compiler, timeout))
            with building(subject, compiler) as build:
                return Side(compiler, subject, build.tried(timeout))

        assert self.good
        sides = dict(in_parallel(tried, (self.bad, self.good)))
        bad, good = sides[self.bad], sides[self.good]
        if (bad.trial.outcome, bad.trial.stage, good.trial.outcome) != ("fail", RUN, "pass"):
            raise UserError("the failure did not show again")
        return Sides(bad, good, replays=True, interpreted=self.interpreted)

    @property
    def differing_macros(self) -> set[str]:
        """By these the good side takes another #if, so the two can differ with no bug at all."""
        flags = set(nvcc.options_in(self.good.subject.flags)) if self.good else set()
        changed = nvcc.words_of(flags ^ set(nvcc.options_in(self.bad.subject.flags)))
        return {value.partition("=")[0] for value in nvcc.values_of(changed, ("-D", "-U"))}


def find_sides(
    bench: LiveBench,
    right_output: str | None,
    good_bench: LiveBench | None,
    control: Sequence[str],
) -> Sides:
    """The newest toolkit that fails is the bad one. The user may name the good side."""
    flags = bench.subject.flags
    version, failure, expected = _newest_failure(bench, right_output)
    bad = Side(bench.compiler(version), bench.subject, failure)
    named = bool(good_bench or control)
    if named:
        good_version = good_bench.versions[0] if good_bench else version
        candidates = [Configuration(good_version, (*flags, *control))]
    else:
        candidates = list(_candidates_for_good(bench, version, failure))
    source = good_bench or bench
    at_once = source.jobs or 1
    for number, configuration in enumerate(candidates):
        if number % at_once == 0:
            source.trials(candidates[number : number + at_once])
        trial = expected.judge(source.trial(configuration), configuration.version)
        subject = bench.subject.with_flags(configuration.flags)
        if trial.outcome == "pass":
            good = Side(source.compiler(configuration.version), subject, trial)
            return Sides(bad, good, frozenset(row for row, _ in expected.varying))
        if named:
            said = f"{subject.compiler} {configuration.version} {shlex.join(configuration.flags)}"
            hint = f". {CONFINED}" if trial.execution and trial.execution.status else ""
            raise UserError(f"{said} is no good configuration: {trial.signature}{hint}")
    if failure.never_ended:
        raise _endless(bench)
    return Sides(bad, None)


def _endless(bench: LiveBench) -> UserError:
    return UserError(
        f"the program does not end within {bench.seconds:g} s under any configuration that was "
        "tried, so there is no bug to hold on to; if it is only slow, raise --timeout"
    )


def _newest_failure(bench: LiveBench, right_output: str | None) -> tuple[str, Trial, Expected]:
    if not bench.subject.is_program:
        newest = bench.trial(Configuration(bench.versions[-1], bench.subject.flags))
        if newest.outcome == "fail":
            return bench.versions[-1], newest, Expected()
    found = survey(bench, right_output)
    if found.endless:
        raise _endless(bench)
    if found.failing:
        version = found.failing[-1]
        return version, found.trials[version], found.expected
    if all(trial.outcome == "skipped" for trial in found.trials.values()):
        reason = found.trials[bench.versions[-1]].signature
        raise UserError(f"{bench.subject.path} was {reason}; reduce it where the GPU is")
    raise UserError(
        f"{bench.subject.path} fails nowhere, so there is nothing to reduce "
        f"(tried {bench.subject.compiler} {', '.join(bench.versions)} "
        f"with {shlex.join(bench.subject.flags)})"
    )


def _candidates_for_good(bench: LiveBench, version: str, failure: Trial) -> Iterator[Configuration]:
    flags = bench.subject.flags
    changes = controls.controls_for(failure, bench.subject, bench.target)
    # The least optimised build is the likeliest to stay right while the code changes.
    changes.sort(key=lambda change: change not in (controls.PLAIN_PTXAS, controls.DEBUG))
    by_flags = [
        Configuration(version, change.applied_to(flags))
        for change in changes
        if not nvcc.only(change.drop, ("-rdc", "--relocatable-device-code")) or failure.stage == RUN
    ]
    others = [other for other in bench.versions if other != version]
    ends_first = dict.fromkeys([*others[-1:], *others[:1], *reversed(others)])
    by_toolkit = [Configuration(other, flags) for other in ends_first]
    in_back_end = failure.stage in (RUN, "ptxas", "nvvm")
    yield from [*by_flags, *by_toolkit] if in_back_end else [*by_toolkit, *by_flags]
