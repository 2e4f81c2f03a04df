"""Runs compilers under caps on time, memory and file size, and stops them all on Ctrl-C."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cuda_repros.system.files import cache_folder

MEMORY_CAP = 4 << 30
FILE_CAP = 256 << 20
OUTPUT_CAP = 256 << 10
PROJECT_SECONDS = 3600
_STACK = 8 << 20
# CPU time decides that a compiler hangs, as load does not change it. This only ends a sleeper.
_WALL_SECONDS_PER_CPU_SECOND = 30
# A wrapper in front of a compiler must hand every call on to it, on this machine.
NO_COMPILER_CACHE = {
    "CCACHE_DISABLE": "1",
    "SCCACHE_RECACHE": "1",
    "BUILDCACHE_DISABLE": "1",
    "DISTCC_HOSTS": "localhost",
    "ICECC": "disable",
}

T = TypeVar("T")
R = TypeVar("R")

_caps = {"as": MEMORY_CAP, "fsize": FILE_CAP}
_running: set[int] = set()
_stopping = threading.Event()


@dataclass(frozen=True)
class Finished:
    status: int  # As a shell reports it: 128 + N for signal N.
    output: str
    peak_memory: int
    cpu_seconds: float


def compiler_environment() -> dict[str, str]:
    """Only what finds programs: NVCC_APPEND_FLAGS, CPATH and their like would change the code."""
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return kept | {"LC_ALL": "C"}


def lift_caps() -> None:
    """For the rest of this process. A real project's file may need all of the machine's memory."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for name in _caps:
        _caps[name] = max(memory, MEMORY_CAP)


def run_capped(
    command: Sequence[str | Path],
    folder: Path,
    *,
    cpu_seconds: int = 120,
    env: Mapping[str, str] | None = None,
) -> Finished:
    caps = [f"--{name}={cap}:" for name, cap in (_caps | {"cpu": cpu_seconds}).items()]
    with tempfile.TemporaryFile(dir=cache_folder("tmp")) as log:
        process = subprocess.Popen(
            ["prlimit", *caps, f"--stack={_STACK}:", "--core=0:", "--", *command],
            cwd=folder,
            env={**compiler_environment(), **NO_COMPILER_CACHE, "TMPDIR": ".", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        _running.add(process.pid)
        alarm = threading.Timer(cpu_seconds * _WALL_SECONDS_PER_CPU_SECOND, _kill, [process.pid])
        try:
            alarm.start()  # Inside: a Ctrl-C that left it running would block the exit.
            if _stopping.is_set():
                _kill(process.pid)
            _, raw_status, usage = os.wait4(process.pid, 0)
        finally:
            alarm.cancel()
            _kill(process.pid)
            _running.discard(process.pid)
        process.returncode = code = os.waitstatus_to_exitcode(raw_status)
        size = log.seek(0, os.SEEK_END)
        log.seek(0)
        output = log.read(OUTPUT_CAP // 2)
        # The end says which stage failed, so a long output loses its middle.
        log.seek(max(len(output), size - OUTPUT_CAP // 2))
        if size > OUTPUT_CAP:
            output += b"\n[...]\n"
        output += log.read()
    return Finished(
        code if code >= 0 else 128 - code,
        output.decode(errors="replace"),
        usage.ru_maxrss << 10,
        usage.ru_utime + usage.ru_stime,
    )


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def default_jobs() -> int:
    return len(os.sched_getaffinity(0))


@contextlib.contextmanager
def workers(jobs: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """An error or Ctrl-C in the block drops the waiting work, and ends the compilers that run."""
    with ThreadPoolExecutor(jobs or default_jobs()) as pool:
        try:
            yield pool
        except BaseException:
            _stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for group in list(_running):
                _kill(group)
            pool.shutdown()
            _stopping.clear()
            raise


def in_parallel(
    work: Callable[[T], R], items: Iterable[T], jobs: int | None = None
) -> Iterator[tuple[T, R]]:
    """Yields as the items finish."""
    with workers(jobs) as pool:
        futures = {pool.submit(work, item): item for item in items}
        for future in as_completed(futures):
            yield futures[future], future.result()
