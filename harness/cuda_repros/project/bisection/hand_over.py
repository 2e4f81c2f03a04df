"""Captures the guilty launch in the user's test, and writes it as a program for `reduce`."""

import dataclasses
import itertools
import re
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.commands import read_command
from cuda_repros.project.bisection.blame import Blame, Suspect
from cuda_repros.project.bisection.calls import Compile
from cuda_repros.project.bisection.shell import Run
from cuda_repros.project.bisection.stages import Mix
from cuda_repros.reduce.extraction.extract import NotExtractedError, Program, cut_out
from cuda_repros.reduce.extraction.launches import Launch, read_launches
from cuda_repros.reduce.sides import Side
from cuda_repros.system.files import scratch_folder, write_atomically
from cuda_repros.system.processes import default_jobs
from cuda_repros.triage.next_steps import reduce_command
from cuda_repros.triage.subject import Subject, encoded, load_subject
from cuda_repros.triage.targets import gpu_target, with_target
from cuda_repros.triage.trial import DEFAULT_SECONDS, Trial

_MOST_PLANTINGS = 3  # Each is a run of the user's test.
_UNPLANTED = (
    "the program checks an element that the sides compute differently; "
    "no run was left to see that this one alone fails the test"
)


class CapturedTest(Program):
    def __init__(self, suspect: Suspect, blame: Blame) -> None:
        self._suspect, self._blame, self._trials = suspect, blame, suspect.trials
        self.notes: list[str] = []
        self._launches: dict[bool, list[Launch]] = {}
        self._plantings = itertools.count(1)

    def launches(self, good: bool) -> list[Launch]:
        if good not in self._launches:
            mix, name = (self._blame.right, "good") if good else (self._blame.wrong, "bad")
            run, self._launches[good] = self._run(mix, f"capturing the {name} kernel")
            if run.failed == good:
                raise NotExtractedError("the test's answer changes while launches are captured")
            # It also counts as an answer for the same build without capture.
            self._trials.runs_of(self._suspect.with_mix(mix)).append(run)
            self._trials.is_steady = True
            if not self._launches[good]:
                raise NotExtractedError("none of its launches could be captured")
        return self._launches[good]

    def fails_with(self, setting: str) -> bool:
        if self._trials.spare <= 0:
            self.notes = [_UNPLANTED]
            return True
        if next(self._plantings) > _MOST_PLANTINGS:
            raise NotExtractedError("no one element that it gets wrong makes the test fail")
        label = "the good kernel with one wrong value planted"
        return self._run(self._blame.right, label, **dict([setting.split("=", 1)]))[0].failed

    def _run(self, mix: Mix, label: str, **variables: str) -> tuple[Run, list[Launch]]:
        configuration = self._suspect.with_mix(dataclasses.replace(mix, captures=True))
        with scratch_folder() as scratch:
            variables |= {"REDUCE_CAPTURE": scratch, "REDUCE_KERNEL": self._blame.kernel}
            run = self._trials.run(configuration, label, variables)
            return run, read_launches(Path(scratch))


def hand_over(suspect: Suspect, blame: Blame, path: Path) -> tuple[list[str], list[str]]:
    """Writes the program, and returns the `reduce` command and notes. Raises NotExtractedError."""
    compile_, sides = suspect.compiles[0], suspect.sides
    if compile_.suffix != ".o":
        raise NotExtractedError("it is launched by other code than nvcc's")
    test = CapturedTest(suspect, blame)
    test.launches(good=False)
    subject = _subject_of(compile_)
    bad, good = (
        Side(side.compiler, subject.with_flags((*subject.flags, *side.control)), Trial())
        for side in (sides.bad, sides.good)
    )
    _, text = cut_out(test, bad, good, subject.text, DEFAULT_SECONDS, default_jobs())
    write_atomically(path, encoded(text))
    replay = dataclasses.replace(subject, path=path)
    return reduce_command(replay, bad.compiler, good.compiler, sides.good.control), test.notes


def _subject_of(compile_: Compile) -> Subject:
    """With its headers in it, and the flags for a whole program."""
    command = read_command(["nvcc", *compile_.flags, compile_.typed], compile_.directory)
    assert command
    separate = ("-rdc=true",) if nvcc.only(command.flags, ("-dc", "--device-c")) else ()
    flags = (*nvcc.without(command.flags, (*nvcc.PHASE, *nvcc.LANGUAGE)), *separate)
    subject = load_subject(compile_.source, flags).flattened
    plain = subject.with_flags(nvcc.without(subject.flags, nvcc.ARCHITECTURE))
    here = gpu_target(plain, None)
    # Of a project's many architectures, only the one that ran is worth compiling.
    built = re.findall(r"sm_\w+", " ".join(nvcc.values_of(flags, nvcc.ARCHITECTURE)))
    for architecture in map(parse_architecture, built):
        if here and architecture.capability == here.capability:
            return with_target(plain, architecture)
    return with_target(subject, here)
