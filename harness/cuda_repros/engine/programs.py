"""Has the harness run and judge users' programs, which can write only in their own folder."""

import functools
import os
import sys
from pathlib import Path

import msgspec

from cuda_repros.engine.native import call_harness, harness_program
from cuda_repros.model.pack import Cell
from cuda_repros.model.results import Execution, Observation
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import run_capped

_NO_CAP_ON_CPU = 24 * 3600


def execute(cell: Cell, inside: Path | None = None) -> Execution:
    """One `program` cell that is in no pack. It starts `inside` this folder, or an empty one."""
    can_confine()
    with scratch_folder() as scratch, scratch_folder() as empty:
        question, answer = Path(scratch, "cell"), Path(scratch, "observation")
        question.write_bytes(msgspec.json.encode(cell))
        finished = run_capped(
            [harness_program(), "observe", question, answer],
            inside or Path(empty),
            cpu_seconds=_NO_CAP_ON_CPU,
            env={**os.environ, "TMPDIR": scratch},
        )
        if finished.status:
            raise UserError(f"could not run the program: {finished.output or 'it was killed'}")
        execution = msgspec.json.decode(answer.read_bytes(), type=Observation).execution
    assert execution
    return execution


def judge_execution(execution: Execution, canary: Observation | None = None) -> Observation:
    """A run counts for nothing where the `canary`, a trivial program, could not do the same."""
    request = msgspec.json.encode({"execution": execution, "canary": canary})
    answer = call_harness(harness_program(), "judge-execution", stdin=request)
    return msgspec.json.decode(answer, type=Observation)


@functools.cache
def can_confine() -> bool:
    """Where this machine cannot, the harness tells the user so, and only once."""
    warning = call_harness(harness_program(), "check-confinement").decode()
    print(warning, end="", file=sys.stderr)
    return not warning


def confined(*command: str) -> list[str | Path]:
    """The same command, which can then write only in the folder where it starts."""
    return [harness_program(), "confine", "--", *command] if can_confine() else [*command]
