"""Tries the user's file, with its own flags, on every toolkit."""

from dataclasses import dataclass

from cuda_repros.model.results import Observation
from cuda_repros.system.errors import UserError
from cuda_repros.triage.bench import Bench, Configuration
from cuda_repros.triage.outputs import Expected, given_output, infer_output, unoptimised
from cuda_repros.triage.trial import Trial

_NOT_TRIED = Trial(run=Observation("skipped", "not tried: the program does not end"))


@dataclass(frozen=True)
class Survey:
    trials: dict[str, Trial]  # By version, oldest first, judged by their output too.
    expected: Expected
    endless: bool = False  # It ended nowhere, so the sweep was cut short.

    @property
    def failing(self) -> list[str]:
        return [version for version, trial in self.trials.items() if trial.outcome == "fail"]


def survey(bench: Bench, right_output: str | None = None) -> Survey:
    def tried(versions: list[str]) -> dict[str, Trial]:
        trials = bench.trials([Configuration(v, bench.subject.flags) for v in versions])
        return {configuration.version: trial for configuration, trial in trials.items()}

    given = None if right_output is None else given_output(bench, right_output)
    if bench.subject.is_program:
        ends = tried([bench.versions[0], bench.versions[-1]])
        if _is_endless(bench, ends):
            return Survey({v: ends.get(v, _NOT_TRIED) for v in bench.versions}, Expected(), True)
    trials = tried(bench.versions)
    check_any_built(list(trials.values()))
    expected = given or infer_output(bench, trials)
    return Survey({v: expected.judge(trial, v) for v, trial in trials.items()}, expected)


def check_any_built(trials: list[Trial]) -> None:
    """A build that fails is an answer too. The last trial gives the reason where none has one."""
    if any(trial.build.status != "skipped" for trial in trials):
        return
    last = trials[-1]
    if last.stage != "preprocessor":
        raise UserError(f"no toolkit can build the file as given: {last.signature}")
    said = next((line for line in last.output.splitlines() if "error" in line), last.signature)
    raise UserError(f"a header is missing; name its folder after `--`, with -I\n{said}")


def _is_endless(bench: Bench, ends: dict[str, Trial]) -> bool:
    answered = {version: trial for version, trial in ends.items() if trial.outcome != "skipped"}
    if not answered or not all(trial.never_ended for trial in answered.values()):
        return False
    version, trial = answered.popitem()
    return not trial.used_gpu or bench.trial(unoptimised(bench, version)).outcome != "pass"
