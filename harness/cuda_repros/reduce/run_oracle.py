"""The test for a program that builds and then goes wrong."""

import contextlib
import dataclasses
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from cuda_repros.model.compilers import NVCC
from cuda_repros.model.flags import links_device_code
from cuda_repros.model.results import Execution
from cuda_repros.reduce.loops import OVERRAN, loop_seconds, with_bounded_loops
from cuda_repros.reduce.search import Oracle
from cuda_repros.reduce.shortcuts import LeanRuntime, stop_at
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.reduce.warnings import all_strict_flags, strict_flags
from cuda_repros.source.tokens import words_in
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage import controls, sanitizers
from cuda_repros.triage.outputs import NUMBER, Expected
from cuda_repros.triage.trial import COMPILE_SECONDS, Build, build_only, building

Check = Callable[[str], str | None]  # A finding, "" when there is none, None when it cannot tell.
_WARP_RACES = (
    "racecheck warns that threads of a warp share memory with no __syncwarp. If the result still "
    "does, add one to see that this is not the cause."
)
_UNCHECKED = "{} could not check this program, or its reductions."


class RunOracle(Oracle):
    """The bad build ends as before and prints the same kind of wrong line; the good one passes.

    The first to run is always a guarded build of the good side: warnings of undefined behaviour
    are errors, the host's code is sanitized, and loops on the GPU have a time limit.
    """

    def __init__(self, sides: Sides, text: str, timeout: float, jobs: int) -> None:
        """`text` is where the reduction starts: the whole file, or an earlier result."""
        super().__init__()
        self._bad, self._good, self._timeout, self._jobs = sides.bad, sides.good, timeout, jobs
        self._guarded = sides.good or sides.bad
        failure, usual = sides.bad.trial.execution, self._guarded.trial.execution
        assert failure and usual
        self._failure, self._right = failure, usual if sides.good else None
        self._by_output = sides.bad.trial.prints_wrongly
        self._holds_numbers = sides.replays or bool(sides.differing_macros)
        rows = enumerate(failure.stdout.strip().splitlines(keepends=True))
        steady = "".join(line for row, line in rows if row not in sides.varying_rows)
        wrong = self._wrong_lines(replace(failure, stdout=steady), self._right)
        self._telltale = next(iter(wrong), None)
        self._deadline = min(timeout, 3 + (4 + jobs) * usual.seconds)
        self._loop_seconds = loop_seconds(self._guarded.trial) if sides.bad.trial.used_gpu else 0.0
        self._strict: Sequence[str] = all_strict_flags(self._guarded.compiler)
        self._host_flags: Sequence[str] = sanitizers.host_flags(self._guarded.compiler)
        self._spare_cores = threading.Semaphore(jobs // 4)
        flags = (*sides.bad.subject.flags, *self._guarded.subject.flags)
        needless_link = ("--no-device-link",) if sides.bad.compiler.name == NVCC else ()
        self._shortcut = () if links_device_code(flags) else needless_link
        self._one_queue = sanitizers.one_queue(sides.bad.subject)
        self._fails_cleanly = self._has_warp_races = False
        self._lean = LeanRuntime(sides.bad.compiler, runs=True)
        self._original = words_in(text)
        self._checks = self._calibrate(text)

    def plausible(self, text: str) -> bool:
        subject = self._guarded.holding(text, *self._strict, *self._lean.flags)
        trial = stop_at("-ptx", subject, self._guarded.compiler, COMPILE_SECONDS)
        self._said[hash(text)] = trial.output
        return trial.outcome != "fail"

    def quick(self, text: str) -> bool:
        return self._is_original(text) or self._holds(text, self._lean.flags)

    def _holds(self, text: str, lean: tuple[str, ...]) -> bool:
        bad = building(self._bad.holding(text, *self._shortcut, *lean), self._bad.compiler)
        with contextlib.ExitStack() as kept, ThreadPoolExecutor(1) as beside:
            early = None
            if self._spare_cores.acquire(blocking=False):
                early = beside.submit(lambda: kept.enter_context(bad))
                early.add_done_callback(lambda _: self._spare_cores.release())
            first = self._guarded_run(text, self._deadline, lean)
            if not first or not self._is_sound(first):
                return False
            build = early.result() if early else kept.enter_context(bad)
            if not build.can_run:
                return False
            right = first if self._good else None
            if self._fails_cleanly:
                # The words of a lean header must not call for further tools.
                build = dataclasses.replace(build, subject=self._bad.holding(text))
                return self._fails_under_sanitizer(build, right, self._deadline)
            return self._is_the_failure(build.run(self._deadline), right)

    def speed_up(self, text: str) -> None:
        self._lean.improve(text, lambda flags: (self._holds(text, flags), ""))

    def thorough(self, text: str) -> bool:
        if self._is_original(text):
            return True
        return all(finding == "" for finding in self._findings(self._checks, text).values())

    def _is_original(self, text: str) -> bool:
        return words_in(text) == self._original and "__LINE__" not in text

    def _findings(self, checks: Sequence[Check], text: str) -> dict[Check, str | None]:
        return dict(in_parallel(lambda check: check(text), checks, self._jobs))

    def _calibrate(self, text: str) -> list[Check]:
        """Returns the thorough checks that can vouch for the whole file."""
        checks: list[Check] = [self._fails_again, self._passes_again]
        probes: list[Check] = [self._fit_guards]
        if self._bad.trial.used_gpu:
            checks += [self._sanitize_device, self._passes_unoptimised]
            if self._failure.status is not None:
                probes.append(self._try_sanitizing_bad)
        findings = self._findings([*probes, *checks], text)
        if findings[self._fails_again] or findings[self._passes_again]:
            raise UserError("the program does not fail, and pass, in the same way every time")
        for finding in (findings[self._fit_guards], findings.get(self._sanitize_device)):
            if finding:
                raise UserError(
                    f"the program has a fault of its own; mend it first. From {finding}"
                )
        if self._has_warp_races:
            self.notes.append(_WARP_RACES)
        if findings[self._fit_guards] is None:
            self.notes.append(_UNCHECKED.format("The host's sanitizers"))
        if findings.get(self._sanitize_device, "") is None:
            self.notes.append(_UNCHECKED.format("compute-sanitizer"))
        return [check for check in checks if findings[check] == ""]

    def _fit_guards(self, text: str) -> str | None:
        """Gives up the warnings and the host's sanitizers if the whole file cannot bear them."""
        side, run = self._guarded, self._guarded_run(text, self._timeout)
        if run is None:
            self._strict = strict_flags(
                side.compiler,
                lambda flags: build_only(side.holding(text, *flags), side.compiler),
                lambda trial: trial.outcome == "pass",
            )
            run = self._guarded_run(text, self._timeout)
        if run and (finding := sanitizers.read_host_finding(run)):
            return finding
        if run and self._is_sound(run):
            self._deadline = max(self._deadline, min(self._timeout, 3 * run.seconds))
            return ""
        self._host_flags = ()
        if (run := self._guarded_run(text, self._timeout)) and self._is_sound(run):
            return None
        raise UserError(
            "the file's loops cannot be given the time limit that keeps a candidate from blocking "
            "the GPU; a declaration as the condition of a `while` is one cause"
        )

    def _guarded_run(self, text: str, seconds: float, lean: Sequence[str] = ()) -> Execution | None:
        side = self._guarded
        subject = side.holding(text, *self._shortcut, *self._strict, *self._host_flags, *lean)
        if self._loop_seconds:
            subject = with_bounded_loops(subject, self._loop_seconds)
        launcher = (*self._one_queue, *sanitizers.HOST_ENVIRONMENT)
        with building(subject, side.compiler) as build:
            return build.run(seconds, *launcher) if build.can_run else None

    def _is_sound(self, run: Execution) -> bool:
        ended_well = run.status == 0 if self._good else run.status is not None
        return ended_well and OVERRAN not in run.stdout and sanitizers.read_host_finding(run) == ""

    def _is_the_failure(self, run: Execution, right: Execution | None) -> bool:
        if (run.status, run.driver) != (self._failure.status, self._failure.driver):
            return False
        return self._telltale is None or self._telltale in self._wrong_lines(run, right)

    def _wrong_lines(self, run: Execution, right: Execution | None) -> list[str]:
        """Those that the good build does not print, without their numbers. The numbers stay
        where only they tell the bug: the sides build different texts, or it is a replay."""
        if right is None:
            return _lines(run)[-1:]
        rights = set(_lines(right))
        wrong = [line for line in _lines(run) if line not in rights]
        if self._by_output and not wrong and set(_lines(run)) != rights:
            return [""]  # A line is missing.
        # One that the good build prints too, with other numbers, may only be a count.
        common = set(map(_shape, rights))
        wrong.sort(key=lambda line: _shape(line) in common)
        return wrong if self._holds_numbers else list(map(_shape, wrong))

    def _fails_again(self, text: str) -> str:
        """Chance must have no part in the failure."""
        runs, status = self._runs(self._bad, text, times=2), self._failure.status
        repeats = self._agree(runs, status) and self._is_the_failure(runs[0], self._right)
        return "" if repeats else "the failure does not repeat"

    def _passes_again(self, text: str) -> str:
        """As the user would build it, without the guards."""
        if not self._good:
            return ""
        runs = self._runs(self._good, text, times=2 if self._by_output else 1)
        return "" if self._agree(runs, 0) else "the good side does not always pass"

    def _agree(self, runs: list[Execution], status: int | None) -> bool:
        if not runs or any(run.status != status for run in runs):
            return False
        return not self._by_output or self._telltale not in self._wrong_lines(runs[0], runs[-1])

    def _passes_unoptimised(self, text: str) -> str:
        """Code with undefined behaviour is seldom right under two different good builds."""
        if not self._good or "-G" in self._good.subject.flags:
            return ""
        runs = self._runs(self._good, text, *controls.DEBUG.add)
        return "" if self._agree(runs, 0) else "it fails under -G"

    def _sanitize_device(self, text: str) -> str | None:
        with building(self._guarded.holding(text), self._guarded.compiler) as build:
            runs = sanitizers.sanitized_runs(build, self._timeout)
            return sanitizers.first_finding(run for run in runs if not self._excuses(run, text))

    def _excuses(self, run: Execution, text: str) -> bool:
        """Real kernels often rely on a warp's lockstep. No edit may bring that in."""
        warns = sanitizers.only_warns_of_races(run)
        self._has_warp_races |= warns and words_in(text) == self._original
        return warns and self._has_warp_races

    def _try_sanitizing_bad(self, text: str) -> None:
        """Where the bad build can run under the sanitizer, a fault is caught in the quick test,
        and costs no rollback. A miscompiled program may have faults of its own, though."""
        with building(self._bad.holding(text), self._bad.compiler) as build:
            self._fails_cleanly = self._fails_under_sanitizer(build, self._right, self._timeout)

    def _fails_under_sanitizer(self, build: Build, right: Execution | None, seconds: float) -> bool:
        held = False
        for run in sanitizers.sanitized_runs(build, seconds):
            held = sanitizers.read_finding(run) == "" and self._is_the_failure(run, right)
            if not held:
                break
        return held

    def _runs(self, side: Side, text: str, *flags: str, times: int = 1) -> list[Execution]:
        with building(side.holding(text, *flags), side.compiler) as build:
            return [build.run(self._timeout) for _ in range(times) if build.can_run]


def _lines(run: Execution) -> list[str]:
    return Expected().lines(f"{run.stdout.strip()}\n{run.stderr}")


def _shape(line: str) -> str:
    return re.sub(NUMBER, "#", line)
