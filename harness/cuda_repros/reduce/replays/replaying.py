"""Asks both sides of a reduction about one launch, as safely as a whole program is asked."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from cuda_repros.reduce.loops import with_bounded_loops
from cuda_repros.reduce.replays.cells import Answer, Cells, Module, build_module
from cuda_repros.reduce.replays.reading import Call
from cuda_repros.reduce.sides import Side
from cuda_repros.triage import sanitizers

_FIRST_LOOP_SECONDS = 5.0
_LEAST_LOOP_SECONDS = 0.1
# A fault then costs no new context.
_SURVIVING = ("--destroy-on-device-error", "kernel", "--print-limit", "0", "--show-backtrace", "no")
# A replay sets all its memory, which leaves nothing for initcheck.
_TOOLS = ("memcheck", "racecheck", "synccheck")
_JOBS_TO_SPARE = 4


class Replaying:
    """The good side runs first, with its loops bounded and under memcheck. The interpreter needs
    neither, as it refuses an endless loop, a stray access, an unset value and a race."""

    def __init__(self, bad: Side, good: Side, cells: Cells, text: str) -> None:
        self._bad, self._good, self._cells = bad, good, cells
        self._loop_seconds = _FIRST_LOOP_SECONDS
        subject = good.holding(text)
        tools = [] if cells.interpreted else sanitizers.tools_for(subject)
        commands = (
            sanitizers.tool_command(tool, subject, good.compiler)
            for tool in _TOOLS
            if tool in tools
        )
        self._launchers = [(*command, *_SURVIVING) for command in commands if command] or [()]
        self._guard = self._launchers[0]
        for launcher in self._launchers:
            cells.start(launcher)

    def modules(
        self, text: str, flags: Sequence[str] = (), strict: Sequence[str] = ()
    ) -> tuple[Module, Module]:
        """The good side's, which alone gets `strict`, and the bad side's."""
        guarded = self._good.holding(text, *flags, *strict)
        if not self._cells.interpreted:
            guarded = with_bounded_loops(guarded, self._loop_seconds)
        bad = (self._bad.holding(text, *flags), self._bad.compiler)
        with ThreadPoolExecutor(1) as beside:
            early = (
                beside.submit(build_module, *bad) if self._cells.jobs >= _JOBS_TO_SPARE else None
            )
            good = build_module(guarded, self._good.compiler)
            if not good.cubin:
                return good, good
            return good, early.result() if early else build_module(*bad)

    def calibrate(self, good: bytes, bad: bytes, call: Call) -> Answer:
        """Returns what the bad side gives, or why the good side does not pass."""
        self._cells.prepare([good, bad])
        for _ in range(2):  # The first may wait for a context.
            right = self._timed(good, call)
            if right.got != call.element.want:
                return Answer(b"", right.reason or "the good side is wrong too")
        wrong = self._cells.run(bad, call, self._guard)
        if wrong.got in (b"", call.element.want) or not self._gives(wrong.got, bad, call):
            # Miscompiled code may have faults of its own, or be right under a sanitizer.
            self._launchers = [()]
            return self._cells.run(bad, call)
        return wrong

    def differ(self, good: bytes, bad: bytes, call: Call, wrong: bytes) -> bool:
        """Whether the good side gives the right value, and the bad side this wrong one."""
        self._cells.prepare([good, bad])
        is_right = self._cells.run(good, call, self._guard).got == call.element.want
        return is_right and self._gives(wrong, bad, call)

    def values(self, good: bytes, bad: bytes, call: Call) -> tuple[bytes, bytes]:
        """The checked element on each side; empty after any trouble."""
        self._cells.prepare([good, bad])
        right = self._timed(good, call).got
        return right, right and self._cells.run(bad, call, self._guard).got

    def _timed(self, good: bytes, call: Call) -> Answer:
        """Its time sets the limit for the loops of later builds."""
        started = time.monotonic()
        answer = self._cells.run(good, call, self._guard)
        if answer.got:
            enough = _LEAST_LOOP_SECONDS + 2 * (time.monotonic() - started)
            self._loop_seconds = min(self._loop_seconds, enough)
        return answer

    def _gives(self, value: bytes, cubin: bytes, call: Call) -> bool:
        return all(self._cells.run(cubin, call, one).got == value for one in self._launchers)
