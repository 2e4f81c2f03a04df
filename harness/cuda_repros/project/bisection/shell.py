"""Runs the user's build or test command."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 10
_SECONDS_TO_CLEAN_UP = 5
_TAIL_BYTES, _TAIL_LINES = 4096, 15


class Run(msgspec.Struct, frozen=True):
    status: int | None  # None if it did not end in time.
    seconds: float

    @property
    def failed(self) -> bool:
        return self.status != 0

    def __str__(self) -> str:
        if self.status is None:
            return f"does not end in {self.seconds:.0f} s"
        return f"fails with status {self.status}" if self.status else "passes"


def run_shell(
    command: str,
    environment: Mapping[str, str],
    log: Path,
    seconds: float = float("inf"),
    sign_of_life: Callable[[], None] = lambda: None,
) -> Run:
    started = time.monotonic()
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["bash", "-c", command],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    try:
        while (left := started + seconds - time.monotonic()) > 0:
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = process.wait(min(left, _SECONDS_BETWEEN_SIGNS_OF_LIFE))
                return Run(code if code >= 0 else 128 - code, time.monotonic() - started)
            sign_of_life()
        return Run(None, seconds)
    finally:
        if process.returncode is None:
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Gently first: make then removes a half-written target, and Ninja ends its own groups."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, ending)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_CLEAN_UP)


def tail_of(log: Path) -> str:
    """For the end of a message."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        lines = file.read().decode(errors="replace").splitlines()[-_TAIL_LINES:]
    return "".join(f"\n  {line}" for line in lines) + f"\nAll of its output is in {log}"
