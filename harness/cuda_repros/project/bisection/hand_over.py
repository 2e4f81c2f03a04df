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


class CapturedTest(Program):
    def __init__(self, suspect: Suspect, blame: Blame) -> None:
        self._suspect, self._blame = suspect, blame
        self._launches: dict[bool, list[Launch]] = {}
        self._plantings = itertools.count(1)

    def launches(self, good: bool) -> list[Launch]:
        if good not in self._launches:
            mix, name = (self._blame.right, "good") if good else (self._blame.wrong, "bad")
            failed, self._launches[good] = self._run(mix, f"capturing the {name} kernel")
            if failed == good:
                raise NotExtractedError("the test's answer changes while launches are captured")
            if not self._launches[good]:
                raise NotExtractedError("none of its launches could be captured")
        return self._launches[good]

    def fails_with(self, setting: str) -> bool:
        if next(self._plantings) > _MOST_PLANTINGS:
            raise NotExtractedError("no one element that it gets wrong makes the test fail")
        label = "the good kernel with one wrong value planted"
        return self._run(self._blame.right, label, **dict([setting.split("=", 1)]))[0]

    def _run(self, mix: Mix, label: str, **variables: str) -> tuple[bool, list[Launch]]:
        configuration = self._suspect.with_mix(dataclasses.replace(mix, captures=True))
        with scratch_folder() as scratch:
            variables |= {"REDUCE_CAPTURE": scratch, "REDUCE_KERNEL": self._blame.kernel}
            run = self._suspect.trials.run(configuration, label, variables)
            return run.failed, read_launches(Path(scratch))


def hand_over(suspect: Suspect, blame: Blame, path: Path) -> list[str]:
    """Writes the program, and returns the `reduce` command. Raises NotExtractedError."""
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
    return reduce_command(replay, bad.compiler, good.compiler, sides.good.control)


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
