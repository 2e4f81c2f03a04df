"""A bisection: both ends, the files, their stages and kernels, and a last check."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import filelock
import msgspec
import platformdirs

from cuda_repros.project.bisection.blame import Blame, Suspect
from cuda_repros.project.bisection.builder import Builder, Configuration
from cuda_repros.project.bisection.search import NoBoundaryError, guilty_sets
from cuda_repros.project.bisection.shell import tail_of
from cuda_repros.project.bisection.sides import Sides, choose_sides
from cuda_repros.project.bisection.trials import Trials
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import lift_caps
from cuda_repros.system.words import counted, some_of
from cuda_repros.toolchain.cache import key_of
from cuda_repros.toolchain.project_cache import identity_of

UNFINISHED = "The tree may hold objects of either side, which your next build replaces."
_MOST_REPEATS = 4
_FILES_FOR_EARLY_REPEAT = 16  # With fewer, the search is short and has no run to spare.


@dataclass(frozen=True)
class Request:
    bad: str
    good: str | None
    control: Sequence[str]
    build: str
    test: str
    timeout: float | None


class Culprit(msgspec.Struct):
    file: str  # A source or, where the link is at fault, what is linked.
    stage: str
    kernel: str = ""
    only_with: list[str] = []  # Files that must be bad too.
    launch: str = ""  # A program that repeats the launch that goes wrong.
    reduce: str = ""
    notes: list[str] = []


class Bisection(msgspec.Struct, kw_only=True):
    bad: str
    good: str
    files: int
    tests: int
    culprits: list[Culprit]
    notes: list[str]


def bisect_project(request: Request) -> Bisection:
    if not request.build.strip() or not request.test.strip():
        raise UserError("--build and --test each need a command")
    lift_caps()
    sides = choose_sides(request.bad, request.good, request.control)
    state = platformdirs.user_state_path("cuda-repros") / "bisect"
    folder = state / key_of(Path.cwd(), request.build)[:12]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with (
            filelock.FileLock(folder / "lock", blocking=False),
            Builder(request.build, sides, state, folder / "build.log") as builder,
        ):
            try:
                return _Course(request, sides, builder, folder).run()
            except UserError as error:
                raise UserError(
                    f"{error}\n{UNFINISHED}" if builder.files else str(error)
                ) from error
    except filelock.Timeout:
        raise UserError("another bisection is running this build") from None


class _Course:
    def __init__(self, request: Request, sides: Sides, builder: Builder, folder: Path) -> None:
        self._sides, self._builder, self._folder = sides, builder, folder
        self._good, self._bad = (Configuration(one, one) for one in (sides.good, sides.bad))
        print(f"Building with the good side, {sides.good}", file=sys.stderr)
        builder.build_first()
        compilers = [identity_of(side.compiler) for side in (sides.bad, sides.good)]
        subject = key_of(request.test, request.control, compilers, sorted(builder.good_products))
        self._trials = Trials(builder, request.test, request.timeout, folder, subject)

    def run(self) -> Bisection:
        if resumed := self._trials.resumed:
            print(f"Resuming, with the answers of {counted(resumed, 'test')}", file=sys.stderr)
        try:
            self._check_ends()
            culprits = self._search()
        except UserError:
            self._trials.forget()
            raise
        self._trials.forget()
        self._builder.build(self._good)
        return Bisection(
            bad=str(self._sides.bad),
            good=str(self._sides.good),
            files=len(self._builder.files),
            tests=self._trials.count,
            culprits=culprits,
            notes=self._notes(),
        )

    def _check_ends(self) -> None:
        """An unwelcome answer is asked for twice, to tell a flaky test from a wrong premise."""
        trials, sides = self._trials, self._sides
        if trials.fails(self._good, "all good") and trials.fails(self._good, "all good", times=2):
            run = trials.runs_of(self._good)[-1]
            raise self._wrong_end(f"{run} with the good side too, {sides.good}")
        print(f"Building with the bad side, {sides.bad}", file=sys.stderr)
        self._builder.build_second()
        is_long = len(self._builder.files) >= _FILES_FOR_EARLY_REPEAT
        if is_long or not trials.fails(self._bad, "all bad"):
            trials.fails(self._bad, "all bad", times=2)
        if not trials.fails(self._bad, "all bad"):
            advice = "If it is flaky, have it repeat its check"
            raise self._wrong_end(f"passes twice with the bad side too, {sides.bad}. {advice}")

    def _wrong_end(self, what: str) -> UserError:
        notes = "".join(f" Note that {note}." for note in self._notes())
        return UserError(f"the test {what}.{notes}{tail_of(self._trials.log)}")

    def _notes(self) -> list[str]:
        notes = []
        if bypassed := self._builder.stand_in.bypassed():
            notes.append(f"the build or the test bypasses the stand-in for {some_of(bypassed)}")
        if left_out := self._builder.left_out:
            notes.append(f"only the good side compiled {some_of(sorted(map(str, left_out)))}")
        return notes

    def _with_bad(self, files: Sequence[Path]) -> Configuration:
        sides = self._sides
        return Configuration(sides.good, sides.newer, dict.fromkeys(files, sides.bad))

    def _fails(self, bad: list[Path], times: int = 1) -> bool:
        total = counted(len(self._builder.files), "file")
        label = f"only {bad[0].name} bad" if len(bad) == 1 else f"{len(bad)} of {total} bad"
        return self._trials.fails(self._with_bad(bad), label, times=times)

    def _search(self) -> list[Culprit]:
        try:
            sets = list(guilty_sets(self._builder.files, self._fails))
        except NoBoundaryError:
            return [self._link_as_culprit()]
        self._trials.guilty_sets = len(sets)
        culprits = []
        for guilty in sets:
            for file in guilty:
                suspect = Suspect(file, guilty, self._sides, self._builder, self._trials)
                others = [str(other) for other in guilty if other != file]
                culprits.append(self._culprit(suspect, suspect.blame(), others))
        self._confirm(sets)
        return culprits

    def _link_as_culprit(self) -> Culprit:
        """With the newer side's link, no choice of objects changes the answer."""
        for files in ([], self._builder.files):
            self._fails(files, times=2)
        self._trials.fails(self._bad, "all bad", times=_MOST_REPEATS)
        self._trials.fails(self._good, "all good", times=2)
        output, on_device = max(self._builder.links.items(), key=lambda link: link[1])
        note = "no source decides: it is the link, or the runtime library that comes with it"
        return Culprit(str(output), "nvlink" if on_device else "host-linker", notes=[note])

    def _culprit(self, suspect: Suspect, blame: Blame, others: list[str]) -> Culprit:
        print(f"Found {suspect.file.name}: {blame.stage}", file=sys.stderr)
        culprit = Culprit(str(suspect.file), blame.stage, only_with=others)
        if blame.kernel:
            self._hand_over(culprit, suspect, blame)  # First, as its runs spare the check its own.
            suspect.check_kernel(blame)
        culprit.kernel = _demangled(blame.kernel)
        if blame.note:
            culprit.notes = [blame.note]
        return culprit

    def _hand_over(self, culprit: Culprit, suspect: Suspect, blame: Blame) -> None:
        from cuda_repros.project.bisection.hand_over import hand_over
        from cuda_repros.reduce.extraction.extract import NotExtractedError

        path = self._folder / key_of(suspect.file)[:8] / f"{suspect.file.stem}.cu"
        path.parent.mkdir(exist_ok=True)
        try:
            command, culprit.notes = hand_over(suspect, blame, path)
            culprit.reduce, culprit.launch = shlex.join(command), str(path)
        except (NotExtractedError, UserError) as error:
            culprit.notes = [f"there is no program for `reduce`: {error}"]

    def _confirm(self, sets: list[list[Path]]) -> None:
        """Tests that the search did not need are spent on asking again, in case it is flaky."""
        trials = self._trials
        for guilty in sets:
            runs = trials.runs_of(self._with_bad(guilty))
            repeats = min(trials.spare - 1, _MOST_REPEATS)
            if guilty[1:]:  # Luck with a flaky test looks like files that only fail together.
                repeats = _MOST_REPEATS
            elif trials.resumed or not trials.is_steady:
                repeats = max(repeats, 1)
            self._fails(guilty, times=len(runs) + repeats)
        if trials.resumed or trials.spare > 0:
            trials.fails(self._good, "all good", times=len(trials.runs_of(self._good)) + 1)


def _demangled(name: str) -> str:
    if not name.startswith("_Z"):
        return name
    return subprocess.check_output(["c++filt", name], text=True).strip()
