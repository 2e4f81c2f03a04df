"""Tries a replay where there is no GPU: the interpreter runs its one launch."""

from msgspec.structs import replace

from cuda_repros.engine.programs import judge_execution
from cuda_repros.model.results import Execution, Observation
from cuda_repros.reduce.replays.cells import Cells, build_module
from cuda_repros.reduce.replays.reading import read_replay
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.targets import this_machine
from cuda_repros.triage.trial import Trial, unbuilt


def must_be_interpreted(text: str) -> bool:
    return bool(read_replay(text)) and not this_machine().gpus


def interpreted_trial(subject: Subject, compiler: Compiler, seconds: float) -> Trial:
    """It holds what the `main` would print and return."""
    (trial, cubin), call = build_module(subject, compiler), read_replay(subject.text)
    if not (cubin and call):
        return trial
    with Cells(1, seconds, interpreted=True) as cells:
        got, reason = cells.run(cubin, call)
    if not got:
        return replace(trial, run=Observation("skipped", reason))
    run = Execution(int(got != call.element.want), f"{call.element.line(got)}\n", "", "loaded")
    return replace(trial, run=judge_execution(run))


class InterpretedBench(LiveBench):
    def _try(self, configuration: Configuration) -> Trial:
        try:
            compiler = self.compiler(configuration.version)
        except UserError as error:
            return unbuilt(str(error))
        subject = self.subject.with_flags(configuration.flags)
        return interpreted_trial(subject, compiler, self.seconds)

    def repeats(self, configuration: Configuration) -> list[Execution]:
        """The interpreter always does the same."""
        return list(filter(None, [self.trial(configuration).execution]))

    def sanitize(self, configuration: Configuration) -> str:
        """It has refused whatever a sanitizer would find."""
        return ""
