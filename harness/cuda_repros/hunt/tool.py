"""Calls into harness/cpp/hunt, which generates, evaluates, runs and shrinks kernels."""

import contextlib
import queue
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from cuda_repros.system.errors import UserError

T = TypeVar("T")
Kernel = str  # As text.
Language = Literal["cuda", "ptx"]
Form = Literal["module", "inline", "disarmed"]  # See source.hpp. The last two are for nvcc.

ALL_LANES = 0xFFFFFFFF
_GPU_CONTEXTS = 4


class Outcome(msgspec.Struct, gc=False):
    """See running.hpp. A build adds `crash` and `rejected`, which have a `stage`."""

    state: str
    wrong: int = 0
    detail: str = ""
    got: list[int] = []
    stage: str = ""
    capped: bool = False  # The compiler ran into a cap on time or memory.

    @property
    def fails(self) -> bool:
        return self.state in ("wrong", "fault", "endless", "crash")


class Description(msgspec.Struct):
    traits: frozenset[str]
    operations: list[str]
    threads: int
    given: list[int]
    wanted: list[int]
    is_given_nan: bool
    parameters: list[tuple[int, int]]  # The width and the bits of each.


class FaultError(Exception):
    """One of the module's kernels has stopped the GPU's context."""


class _Reply(msgspec.Struct):
    answer: msgspec.Raw = msgspec.Raw()
    judge: list[Kernel] = []
    error: str = ""
    fault: str = ""


def language_of(kernel: Kernel) -> Language:
    return "ptx" if kernel.startswith("kernel 1 ptx") else "cuda"


class _Process:
    def __init__(self, program: Path) -> None:
        # In a group of its own, it outlasts a Ctrl-C for as long as it is needed.
        self._process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
        )

    def ask(self, request: object, prefix: bytes = b"") -> _Reply:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(prefix + msgspec.json.encode(request) + b"\n")
        self._process.stdin.flush()
        if not (line := self._process.stdout.readline()):
            raise UserError(f"the generator of kernels ended with status {self._process.wait()}")
        reply = msgspec.json.decode(line, type=_Reply)
        if reply.error:
            raise UserError(reply.error)
        if reply.fault:
            raise FaultError(reply.fault)
        return reply

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()


class Tool:
    """Any thread may call it. It starts as many processes as are needed at once."""

    def __init__(self, program: Path) -> None:
        self._program = program
        self._started: list[_Process] = []
        self._idle: list[_Process] = []
        self._lock = threading.Lock()
        self._on_gpu: queue.LifoQueue[_Process | None] = queue.LifoQueue()
        for _ in range(_GPU_CONTEXTS):
            self._on_gpu.put(None)

    def close(self) -> None:
        for process in self._started:
            process.close()

    def _start(self) -> _Process:
        self._started.append(process := _Process(self._program))
        return process

    @contextlib.contextmanager
    def _process(self) -> Iterator[_Process]:
        with self._lock:
            process = self._idle.pop() if self._idle else self._start()
        try:
            yield process
        except BaseException:
            process.close()  # A dialogue may have been cut short.
            raise
        self._idle.append(process)

    def ask(self, what: str, answer: type[T], **request: Any) -> T:
        with self._process() as process:
            return msgspec.json.decode(process.ask({"do": what, **request}).answer, type=answer)

    def ask_gpu(self, what: str, answer: type[T], **request: Any) -> T:
        process = self._on_gpu.get()
        try:
            process = process or self._start()
            reply = process.ask({"do": what, **request}, b"gpu ")
        finally:
            self._on_gpu.put(process)
        return msgspec.json.decode(reply.answer, type=answer)

    def describe(self, kernel: Kernel) -> Description:
        return self.ask("describe", Description, kernels=[kernel])

    def shrink(
        self, kernel: Kernel, wrong: int, judge: Callable[[Sequence[Kernel]], list[int]]
    ) -> Kernel:
        with self._process() as process:
            reply = process.ask({"do": "shrink", "kernels": [kernel], "wrong": wrong})
            while reply.judge:
                reply = process.ask(judge(reply.judge))
        return msgspec.json.decode(reply.answer, type=Kernel)
