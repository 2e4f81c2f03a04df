"""Runs a built program under a deadline, in an empty folder."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path

import msgspec

from cuda_repros.engine.native import harness_program
from cuda_repros.engine.programs import can_confine
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import OUTPUT_CAP, run_capped

RUN_PROGRAM = Path(__file__).with_name("run_program.sh")
DEFAULT_SECONDS = 10.0
_NO_CAP_ON_CPU = 24 * 3600


class Execution(msgspec.Struct, frozen=True):
    status: int | None  # None when the deadline ended it.
    stdout: str
    stderr: str
    driver: str  # `unused`, `loaded`, or `missing` when it asked for one in vain.
    seconds: float = 0.0

    @property
    def ending(self) -> str:
        if self.status is None:
            return "did not end before the deadline"
        if 128 < self.status < 128 + signal.SIGRTMIN:
            return f"ended by {signal.Signals(self.status - 128).name}"
        return f"exit status {self.status}"


def execute(
    command: Sequence[str | Path],
    seconds: float,
    libraries: Sequence[Path] = (),
    inside: Path | None = None,
) -> Execution:
    folders = [*map(str, libraries), os.environ.get("LD_LIBRARY_PATH", "")]
    env = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders)), "CUDA_CACHE_DISABLE": "1"}
    for name in ("FORCE_PTX_JIT", "FORCE_JIT", "DISABLE_PTX_JIT", "DISABLE_JIT"):
        env[f"CUDA_{name}"] = "0"
    job = {"command": list(map(str, command)), "env": env, "deadline": seconds}
    can_confine()
    with scratch_folder() as scratch, scratch_folder() as empty:
        question, answer = Path(scratch, "job"), Path(scratch, "execution")
        question.write_bytes(msgspec.json.encode(job))
        finished = run_capped(
            [harness_program(), "execute", question, answer],
            inside or Path(empty),
            cpu_seconds=_NO_CAP_ON_CPU,
            env={**os.environ, "TMPDIR": scratch},
        )
        if finished.status:
            raise UserError(f"could not run the program: {finished.output or 'it was killed'}")
        return msgspec.json.decode(answer.read_bytes(), type=Execution)


def read_execution(folder: Path, seconds: float = 0.0) -> Execution:
    """From the files that run_program.sh leaves."""

    def read(name: str) -> str:
        with (folder / name).open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 4 * OUTPUT_CAP))  # A result is usually printed last.
            return file.read().decode(errors="replace")

    status = read("status").strip()
    return Execution(
        None if status == "timeout" else int(status),
        read("stdout"),
        read("stderr"),
        read("driver").strip(),
        seconds,
    )
