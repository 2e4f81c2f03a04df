"""Finds the element that the bad build gets wrong, and makes a program of its launch alone."""

import abc
import contextlib
import functools
import itertools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.results import Execution
from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.edits import is_main
from cuda_repros.reduce.extraction.launches import CAPTURE_FLAGS, Launch, read_launches
from cuda_repros.reduce.extraction.replay import DATA_VARIABLE, Memory, Replay
from cuda_repros.reduce.extraction.signature import overloads_of, signature_of
from cuda_repros.reduce.extraction.zeroing import zeroed
from cuda_repros.reduce.loops import OVERRAN, loop_seconds, with_bounded_loops
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.replays.cells import Cells
from cuda_repros.reduce.replays.data import with_contents
from cuda_repros.reduce.replays.reading import read_replay
from cuda_repros.reduce.replays.replaying import Replaying
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.reduce.slicing import slice_of
from cuda_repros.source.literals import shown
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage import sanitizers
from cuda_repros.triage.trial import Build, building

_MOST_SUSPECTS = 32
_MOST_REPLAYS = 3
_MOST_BYTES_OF_DATA = 4096

Holds = Callable[[Sequence[bytes]], bool]  # Whether the launch goes wrong on this memory too.


class NotExtractedError(Exception):
    """Says why; the program is then reduced as a whole."""


class Program(abc.ABC):
    """Whatever launches the kernels and checks their results, built with capture.cpp."""

    at_once = 1  # How many runs are worth starting together.

    @abc.abstractmethod
    def launches(self, good: bool) -> list[Launch]:
        """Of the good build, which is asked first, or of the bad one."""

    @abc.abstractmethod
    def fails_with(self, setting: str) -> bool:
        """Whether the good build fails like the bad one, with this in its environment."""


@dataclass(frozen=True)
class _Suspect:
    """An element that a launch leaves different in the two builds."""

    replay: Replay
    buffer: int
    index: int

    @property
    def array(self) -> Memory:
        return self.replay.arrays[self.buffer]

    @property
    def wrong(self) -> bytes:
        width = self.array.width
        return self.replay.wrong[self.buffer][self.index * width : (self.index + 1) * width]

    @property
    def planting(self) -> str:
        order = (self.replay.launch.number, self.buffer, self.index * self.array.width, *self.wrong)
        return f"REDUCE_PLANT={' '.join(map(str, order))}"

    @property
    def wrong_line(self) -> str:
        array = self.array
        got, want = array.values(self.wrong)[0], array.values(array.buffer.after)[self.index]
        return f"got {shown(array.type, got)}, want {shown(array.type, want)}"

    def program(self, text: str, contents: Sequence[bytes] | None) -> str:
        """`text` with the replay's `main`, and only what that needs."""
        old = Outline(text)
        needless = [unit.span for unit in old.units if is_main(old, unit)]
        for unit, parameters in overloads_of(self.replay.kernel, old):
            is_kernel = any(old.words[at] == "__global__" for at in unit.span)
            if is_kernel and len(parameters) != len(self.replay.launch.arguments):
                needless.append(unit.span)  # A cell finds its kernel by the name alone.
        rest = old.edited(deletion(*needless))
        outline = Outline(rest + self.replay.main(self.array, self.index, contents))
        new = set(range(len(Outline(rest).words), len(outline.words)))
        return slice_of(outline, new, hollow=False)


def extract(sides: Sides, text: str, timeout: float, cells: Cells) -> tuple[str, str]:
    """As `cut_out`, for a text that is the whole program."""
    assert sides.good
    with _Builds(sides.bad, sides.good, timeout) as builds:
        replaying = Replaying(sides.bad, sides.good, cells, text)
        program = _WholeProgram(builds, sides.bad, text, cells.jobs)
        return _first_replay(program, text, replaying, builds, cells.jobs)


def cut_out(
    program: Program, bad: Side, good: Side, text: str, timeout: float, jobs: int
) -> tuple[str, str]:
    """The kernel's name, and a program that launches it once and exits with 1 on the bug."""
    with Cells(jobs, timeout) as cells, _Builds(bad, good, timeout) as builds:
        return _first_replay(program, text, Replaying(bad, good, cells, text), builds, jobs)


def _first_replay(
    program: Program, text: str, replaying: Replaying, builds: "_Builds", jobs: int
) -> tuple[str, str]:
    failure = NotExtractedError("no one element that a kernel gets wrong makes the program fail")
    for suspect in itertools.islice(_culprits(program, text), _MOST_REPLAYS):
        try:
            holds = _in_cells(replaying, text, suspect) or _in_programs(builds, text, suspect)
            return suspect.replay.kernel, suspect.program(text, _needed(suspect, holds, jobs))
        except NotExtractedError as error:
            failure = error
    raise failure


def _culprits(program: Program, text: str) -> Iterator[_Suspect]:
    """Builds may differ harmlessly, in rounding or padding. A culprit's wrong value, planted in
    the good build, is enough to make the program fail its own check. One for each launch."""
    suspects = _suspects(Outline(text), program.launches(True), program.launches(False))
    settled: set[Replay] = set()
    waiting = (
        one for one in itertools.islice(suspects, _MOST_SUSPECTS) if one.replay not in settled
    )
    while batch := list(itertools.islice(waiting, program.at_once)):
        fails = dict(in_parallel(lambda one: program.fails_with(one.planting), batch, len(batch)))
        for suspect in batch:
            if fails[suspect] and suspect.replay not in settled:
                settled.add(suspect.replay)
                yield suspect


def _suspects(source: Outline, right: list[Launch], wrong: list[Launch]) -> Iterator[_Suspect]:
    """Of each buffer, the element that differs most and the first that differs."""
    for good, bad in zip(right, wrong, strict=False):
        if good.shape != bad.shape:
            return
        kernel, parameters = signature_of(good.kernel, source, len(good.arguments))
        if len(parameters) != len(good.arguments):
            continue
        replay = Replay(good, kernel, parameters, bad)
        for number, array in enumerate(replay.arrays):
            after, spoilt = array.buffer.after, replay.wrong[number]
            if after == spoilt:
                continue
            pairs = zip(array.values(after), array.values(spoilt), strict=True)
            errors = {
                index: abs(want - got) for index, (want, got) in enumerate(pairs) if want != got
            }
            for index in dict.fromkeys(
                [max(errors, key=errors.__getitem__), min(errors)] if errors else []
            ):
                yield _Suspect(replay, number, index)


def _needed(suspect: _Suspect, holds: Holds, jobs: int) -> list[bytes]:
    replay = suspect.replay
    contents = [one.buffer.before for one in replay.arrays]
    if not holds(contents):
        raise NotExtractedError(f"{replay.kernel} does not go wrong when launched by itself")
    contents = zeroed(contents, [one.width for one in replay.arrays], holds, jobs)
    if sum(len(one) - one.count(0) for one in contents) > _MOST_BYTES_OF_DATA:
        raise NotExtractedError(f"{replay.kernel} needs too much data to list")
    return contents


def _in_cells(replaying: Replaying, text: str, suspect: _Suspect) -> Holds | None:
    """None where the failure does not show in a cell, as when it takes the linker."""
    before = [one.buffer.before for one in suspect.replay.arrays]
    empty = suspect.program(text, [bytes(len(one)) for one in before])
    call, (good, bad) = read_replay(empty), replaying.modules(empty)
    if not (call and bad.cubin):
        return None
    whole = with_contents(call, before)
    if replaying.calibrate(good.cubin, bad.cubin, whole).got != suspect.wrong:
        return None
    differ = functools.partial(replaying.differ, good.cubin, bad.cubin, wrong=suspect.wrong)
    return lambda contents: differ(with_contents(call, contents))


def _in_programs(builds: "_Builds", text: str, suspect: _Suspect) -> Holds:
    complaint = f"a new main cannot launch {suspect.replay.kernel}"
    good, bad = builds.both(suspect.program(text, None), complaint)
    memcheck = sanitizers.tool_command("memcheck", good.subject, good.compiler)

    def holds(contents: Sequence[bytes]) -> bool:
        with tempfile.NamedTemporaryFile(dir=good.folder) as file:
            file.write(b"".join(contents))
            file.flush()
            given = f"{DATA_VARIABLE}={file.name}"
            run = builds.run(good, given, *memcheck)
            if run.status != 0 or OVERRAN in run.stdout or sanitizers.read_finding(run):
                return False
            return suspect.wrong_line in builds.run(bad, given).stdout.splitlines()

    return holds


class _Builds(contextlib.ExitStack):
    """Programs of both sides, which last until the end of its `with` block."""

    def __init__(self, bad: Side, good: Side, timeout: float) -> None:
        super().__init__()
        self._bad, self._good, self._timeout = bad, good, timeout
        self._one_queue = sanitizers.one_queue(bad.subject)

    def both(self, text: str, complaint: str, *flags: str) -> tuple[Build, Build]:
        """The good one, which must always run first, has its loops bounded."""

        def build(side: Side) -> Build:
            subject = side.holding(text, *flags)
            if side is self._good:
                seconds = loop_seconds(side.trial) if side.trial.execution else self._timeout / 2
                subject = with_bounded_loops(subject, seconds)
            return self.enter_context(building(subject, side.compiler))

        builds = dict(in_parallel(build, (self._good, self._bad)))
        for built in builds.values():
            if not built.can_run:
                raise NotExtractedError(f"{complaint} ({built.trial.signature})")
        return builds[self._good], builds[self._bad]

    def run(self, build: Build, setting: str, *tool: str, inside: Path | None = None) -> Execution:
        return build.run(self._timeout, *self._one_queue, "env", setting, *tool, inside=inside)


class _WholeProgram(Program):
    def __init__(self, builds: _Builds, bad: Side, text: str, jobs: int) -> None:
        assert bad.trial.execution
        self._builds, self._failure, self.at_once = builds, bad.trial.execution, jobs
        complaint = "the program does not build with its launches captured"
        self._good, self._bad = builds.both(text, complaint, *CAPTURE_FLAGS)
        self._telling = set(self._failure.stdout.splitlines())

    def launches(self, good: bool) -> list[Launch]:
        with scratch_folder() as scratch:
            build, setting = self._good if good else self._bad, f"REDUCE_CAPTURE={scratch}"
            run = self._builds.run(build, setting, inside=Path(scratch))
            if good and (run.status != 0 or OVERRAN in run.stdout):
                raise NotExtractedError("the program does not pass while its launches are captured")
            if good:
                self._telling -= set(run.stdout.splitlines())
            return read_launches(Path(scratch))

    def fails_with(self, setting: str) -> bool:
        run, status = self._builds.run(self._good, setting), self._failure.status
        shows = status != 0 or not self._telling.isdisjoint(run.stdout.splitlines())
        return run.status == status and shows
