"""Finds the element that the bad build gets wrong, and makes a program of its launch alone."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.results import Execution
from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.edits import is_main
from cuda_repros.reduce.extraction.launches import CAPTURE_FLAGS, Launch, read_launches
from cuda_repros.reduce.extraction.replay import DATA_VARIABLE, Replay
from cuda_repros.reduce.extraction.signature import signature_of
from cuda_repros.reduce.extraction.zeroing import zeroed
from cuda_repros.reduce.loops import OVERRAN, loop_seconds, with_bounded_loops
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.reduce.slicing import slice_of
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage import sanitizers
from cuda_repros.triage.trial import Build, building

_MOST_SUSPECTS = 32
_MOST_REPLAYS = 3
_MOST_BYTES_OF_DATA = 4096


class NotExtractedError(Exception):
    """Says why; the program is then reduced as a whole."""


@dataclass(frozen=True)
class _Suspect:
    """An element that a launch leaves different in the two builds."""

    replay: Replay
    buffer: int
    index: int

    @property
    def planting(self) -> str:
        width = self.replay.arrays[self.buffer].width
        wrong = self.replay.wrong[self.buffer][self.index * width : (self.index + 1) * width]
        order = (self.replay.launch.number, self.buffer, self.index * width, *wrong)
        return f"REDUCE_PLANT={' '.join(map(str, order))}"

    @property
    def wrong_line(self) -> str:
        array = self.replay.arrays[self.buffer]
        contents = (self.replay.wrong[self.buffer], array.buffer.after)
        got, want = (array.shown(array.values(one)[self.index]) for one in contents)
        return f"got {got}, want {want}"


def extract(sides: Sides, text: str, timeout: float, jobs: int) -> tuple[str, str]:
    """The kernel's name, and a program that launches it once and exits with 1 on the bug."""
    assert sides.good
    with _Extractor(sides.bad, sides.good, timeout, jobs) as extractor:
        failure = NotExtractedError(
            "no one element that a kernel gets wrong makes the program fail"
        )
        for suspect in itertools.islice(extractor.culprits(text), _MOST_REPLAYS):
            try:
                return suspect.replay.kernel, extractor.replayed(text, suspect)
            except NotExtractedError as error:
                failure = error
        raise failure


class _Extractor(contextlib.ExitStack):
    def __init__(self, bad: Side, good: Side, timeout: float, jobs: int) -> None:
        super().__init__()
        self._bad, self._good, self._timeout, self._jobs = bad, good, timeout, jobs
        self._one_queue = sanitizers.one_queue(bad.subject)

    def culprits(self, text: str) -> Iterator[_Suspect]:
        """Builds may differ harmlessly, in rounding or padding. A culprit's wrong value, planted
        in the good build, is enough to make the program fail its own check."""
        complaint = "the program does not build with its launches captured"
        good, bad = self._build(text, complaint, *CAPTURE_FLAGS)
        usual, right = self._captured(good)
        if usual.status != 0 or OVERRAN in usual.stdout:
            raise NotExtractedError("the program does not pass while its launches are captured")
        wrong = self._captured(bad)[1]
        suspects = list(itertools.islice(_suspects(Outline(text), right, wrong), _MOST_SUSPECTS))
        failure = self._bad.trial.execution
        assert failure
        telling = set(failure.stdout.splitlines()) - set(usual.stdout.splitlines())

        def is_culprit(suspect: _Suspect) -> bool:
            run = self._run(good, suspect.planting)
            shows = failure.status != 0 or not telling.isdisjoint(run.stdout.splitlines())
            return run.status == failure.status and shows

        verdicts = dict(in_parallel(is_culprit, suspects, self._jobs))
        first_of_launch = {s.replay: s for s in reversed(suspects) if verdicts[s]}
        return reversed(first_of_launch.values())

    def replayed(self, text: str, suspect: _Suspect) -> str:
        replay, array = suspect.replay, suspect.replay.arrays[suspect.buffer]
        reading = _with_main(text, replay.main(array, suspect.index, None))
        good, bad = self._build(reading, f"a new main cannot launch {replay.kernel}")
        memcheck = sanitizers.tool_command("memcheck", good.subject, good.compiler)
        wrong_line = suspect.wrong_line

        def holds(contents: Sequence[bytes]) -> bool:
            with tempfile.NamedTemporaryFile(dir=good.folder) as file:
                file.write(b"".join(contents))
                file.flush()
                given = f"{DATA_VARIABLE}={file.name}"
                run = self._run(good, given, *memcheck)
                if run.status != 0 or OVERRAN in run.stdout or sanitizers.read_finding(run):
                    return False
                return wrong_line in self._run(bad, given).stdout.splitlines()

        contents = [one.buffer.before for one in replay.arrays]
        if not holds(contents):
            raise NotExtractedError(f"{replay.kernel} does not go wrong when launched by itself")
        contents = zeroed(contents, [one.width for one in replay.arrays], holds, self._jobs)
        if sum(len(one) - one.count(0) for one in contents) > _MOST_BYTES_OF_DATA:
            raise NotExtractedError(f"{replay.kernel} needs too much data to list")
        return _with_main(text, replay.main(array, suspect.index, contents))

    def _build(self, text: str, complaint: str, *flags: str) -> tuple[Build, Build]:
        """The good one always runs first, with its loops bounded."""

        def build(side: Side) -> Build:
            subject = side.holding(text, *flags)
            if side is self._good:
                subject = with_bounded_loops(subject, loop_seconds(side.trial))
            if not (built := self.enter_context(building(subject, side.compiler))).can_run:
                raise NotExtractedError(f"{complaint} ({built.trial.signature})")
            return built

        builds = dict(in_parallel(build, (self._good, self._bad), self._jobs))
        return builds[self._good], builds[self._bad]

    def _run(self, build: Build, setting: str, *tool: str, inside: Path | None = None) -> Execution:
        return build.run(self._timeout, *self._one_queue, "env", setting, *tool, inside=inside)

    def _captured(self, build: Build) -> tuple[Execution, list[Launch]]:
        with scratch_folder() as scratch:
            run = self._run(build, f"REDUCE_CAPTURE={scratch}", inside=Path(scratch))
            return run, read_launches(Path(scratch))


def _suspects(source: Outline, right: list[Launch], wrong: list[Launch]) -> Iterator[_Suspect]:
    """Of each buffer, the first element that differs and the one that differs most."""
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
                [min(errors), max(errors, key=errors.__getitem__)] if errors else []
            ):
                yield _Suspect(replay, number, index)


def _with_main(text: str, main: str) -> str:
    """Only what the new `main` needs."""
    old = Outline(text)
    mains = (unit.span for unit in old.units if is_main(old, unit))
    rest = old.edited(deletion(*mains))
    outline = Outline(rest + main)
    new = set(range(len(Outline(rest).words), len(outline.words)))
    return slice_of(outline, new, hollow=False)
