"""Lets a sweep's programs share the GPU, without one failing because of another."""

import re
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from cuda_repros.model.results import Execution

_CROWDED = re.compile(r"out.of.memory|alloc|busy or unavailable", re.IGNORECASE)


class Turns:
    def __init__(self, *, one_at_a_time: bool) -> None:
        self._one_at_a_time = one_at_a_time
        self._door, self._changed = threading.Lock(), threading.Condition()
        self._running = self._started = 0
        self._hangs_alone = False

    def run(self, program: Callable[[], Execution]) -> Execution:
        """It runs again, alone, if it lacked memory or time while others ran."""
        if not self._one_at_a_time:
            run, was_alone = self._beside_others(program)
            if was_alone or not self._may_be_crowded_out(run):
                return run
        with self._door:
            if not self._one_at_a_time and not self._may_be_crowded_out(run):
                return run  # Another has shown in the meantime that the hang is real.
            with self._changed:
                self._changed.wait_for(lambda: not self._running)
            run = program()
            self._hangs_alone |= run.status is None
            return run

    def for_a_moment(self) -> AbstractContextManager[object]:
        """For a trivial program, which is in nobody's way unless the GPU serves only one."""
        return self._door if self._one_at_a_time else nullcontext()

    def _beside_others(self, program: Callable[[], Execution]) -> tuple[Execution, bool]:
        with self._door, self._changed:
            was_idle = not self._running
            self._running += 1
            self._started = number = self._started + 1
        try:
            return program(), was_idle and self._started == number
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _may_be_crowded_out(self, run: Execution) -> bool:
        if run.driver != "loaded":
            return False
        if run.status is None:
            return not self._hangs_alone
        return bool(run.status and _CROWDED.search(run.stdout + run.stderr))
