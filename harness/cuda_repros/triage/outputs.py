"""Decides what a program should print, from what its builds do print."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from cuda_repros.model.results import Execution, Failure, Observation
from cuda_repros.system.errors import UserError
from cuda_repros.triage.bench import Bench, Configuration
from cuda_repros.triage.controls import DEBUG, NO_CONTRACTION, unoptimised_host
from cuda_repros.triage.subject import encoded
from cuda_repros.triage.trial import OUTPUT_CHECK, Trial

NUMBER = r"[-+]?\b(?:0x[0-9a-f]+|\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)"
# An export's script gives these to sed too.
TIMING_UNITS = "[mun]?s|\u00b5s|m?secs?|\\w*seconds?|cycles|[KMGT]i?B/s|[MGT]FLOP\\w*"
_TIMING = re.compile(rf"{NUMBER} ?(?:{TIMING_UNITS})\b", re.I)
_PRINTS_VERSION = re.compile(r"CUDA(RT)?_VERSION|__CUDACC_VER|cudaRuntimeGetVersion")
_ROUNDING = 1e-3


@dataclass
class Expected:
    """What a passing program prints. With no `output`, only the exit status counts."""

    output: str | None = None
    version: str = ""  # The toolkit whose build printed it.
    prints_version: bool = False
    varying: set[tuple[int, int]] = field(default_factory=set)  # By line and word.
    also_right: list[tuple[str, str]] = field(default_factory=list)  # Output and version.
    notes: list[str] = field(default_factory=list)

    def steady(self, output: str, version: str) -> tuple[str, ...]:
        """The lines without timings and other values that vary, sorted as threads interleave."""
        if self.prints_version:
            major, minor, *patch = map(int, version.split("."))
            spelt = rf"{major}\.{minor}(\.{patch[0] if patch else 0})?|{major * 1000 + minor * 10}"
            output = re.sub(rf"\b({spelt})\b", "#", output)
        return tuple(sorted(self.lines(output)))

    def lines(self, output: str) -> list[str]:
        return [
            " ".join("#" if (row, at) in self.varying else word for at, word in enumerate(words))
            for row, words in enumerate(_words(output))
        ]

    def judge(self, trial: Trial, version: str) -> Trial:
        if self.output is None or trial.outcome != "pass" or not trial.execution:
            return trial
        right = [self.steady(*known) for known in [(self.output, self.version), *self.also_right]]
        if self.steady(trial.execution.stdout, version) in right:
            return trial
        wrong = Failure(OUTPUT_CHECK, "prints the wrong output", self.output)
        return Trial(trial.build, Observation("fail", "", 1, (wrong,), trial.execution))


def _words(output: str) -> list[list[str]]:
    return [line.split() for line in _TIMING.sub("#", output).strip().splitlines()]


def given_output(bench: Bench, output: str) -> Expected:
    content = encoded(output)
    if len(content) > Execution.KEPT_BYTES:
        kept = Execution.KEPT_BYTES >> 20
        raise UserError(f"--expect: only the last {kept} MiB of an output is kept")
    # Decoded as a program's output is, or bytes that are not UTF-8 would never match.
    return Expected(content.decode(errors="replace"), bench.versions[-1], _prints_version(bench))


def _prints_version(bench: Bench) -> bool:
    return bool(_PRINTS_VERSION.search(bench.subject.flattened.text))


def unoptimised(bench: Bench, version: str) -> Configuration:
    flags = bench.subject.flags
    return Configuration(version, DEBUG.applied_to(unoptimised_host(flags).applied_to(flags)))


def infer_output(bench: Bench, trials: Mapping[str, Trial]) -> Expected:
    """Builds without optimisation are believed; where those disagree, the majority is."""
    expected = Expected(prints_version=_prints_version(bench))
    printed = _printed({Configuration(v, bench.subject.flags): t for v, t in trials.items()})
    if not printed:
        return expected

    def kinds(outputs: Mapping[Configuration, str]) -> dict[tuple[str, ...], Configuration]:
        return {expected.steady(text, c.version): c for c, text in outputs.items()}

    def plain_builds() -> dict[Configuration, str]:
        newest = kinds(printed).values()
        return _printed(bench.trials([unoptimised(bench, c.version) for c in newest]))

    first = _printed(bench.trials([unoptimised(bench, list(printed)[-1].version)]))
    if len(kinds(printed | first)) == 1:
        return expected
    for configuration in list(kinds(printed | first).values()):
        again = [run.stdout for run in bench.repeats(configuration)]
        if not _note_variation(expected, [(printed | first)[configuration], *again]):
            expected.notes.append("Its output changes from run to run; only exit statuses count.")
            return expected
    if expected.varying:
        expected.notes.append("Values that change from run to run were not compared.")
    plain = plain_builds()
    votes: Counter[tuple[str, ...]] = Counter()
    voters = kinds(printed)
    for configuration, text in reversed(printed.items()):
        voter = voters[expected.steady(text, configuration.version)]
        believed = plain.get(unoptimised(bench, voter.version), printed[voter])
        votes[expected.steady(believed, voter.version)] += 1
    chosen = kinds(printed | plain)[votes.most_common(1)[0][0]]
    expected.output, expected.version = (printed | plain)[chosen], chosen.version
    if len(votes) > 1:
        expected.notes.append(
            "The toolkits disagree even without optimisation, so the commonest output was taken "
            "as right. Give the right one with --expect."
        )
    _allow_rounding(bench, expected, {c: printed[c] for c in voters.values()})
    return expected


def _printed(trials: Mapping[Configuration, Trial]) -> dict[Configuration, str]:
    return {c: t.execution.stdout for c, t in trials.items() if t.outcome == "pass" and t.execution}


def _note_variation(expected: Expected, outputs: list[str]) -> bool:
    """False when the runs differ in more than single words."""
    first, *others = map(_words, outputs)
    for other in others:
        if sorted(other) == sorted(first):
            continue
        if list(map(len, other)) != list(map(len, first)):
            return False
        for row, words in enumerate(other):
            expected.varying.update((row, at) for at, w in enumerate(words) if w != first[row][at])
    return True


def _allow_rounding(bench: Bench, expected: Expected, printed: Mapping[Configuration, str]) -> None:
    """Fusing a multiply and an add is allowed, and moves the last digits."""
    for (version, flags), text in printed.items():
        if text != expected.output and _nearly_equal(text, expected.output or ""):
            unfused = bench.trial(Configuration(version, NO_CONTRACTION.applied_to(flags)))
            if expected.judge(unfused, version).outcome == "pass":
                expected.also_right.append((text, version))
    if expected.also_right:
        expected.notes.append("Last digits differ between builds, and agree under -fmad=false.")


def _nearly_equal(one: str, other: str) -> bool:
    pieces = [re.split(r"(\d+\.\d*(?:e[-+]?\d+)?)", _TIMING.sub("#", t)) for t in (one, other)]
    if pieces[0][::2] != pieces[1][::2] or pieces[0] == pieces[1]:
        return False
    pairs = zip(pieces[0][1::2], pieces[1][1::2], strict=True)
    return all(math.isclose(float(a), float(b), rel_tol=_ROUNDING) for a, b in pairs)
