"""Which processes are using a cache now, so that it can be pruned beside them."""

import atexit
import contextlib
import fcntl
import os
import re
import shutil
import threading
import time
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DAY = 24 * 3600
_GATE = ".cuda-repros.lock"
_LEASE = "lease"
_NAME = re.compile(r"run-([0-9a-f]{8})-[0-9a-f]{8}")
# Not every shared file system shows one machine's locks to another.
_UNSEEN_LIFE = 7 * DAY

_own: dict[Path, Path] = {}
_taking = threading.Lock()


class Lease(NamedTuple):
    folder: Path
    started: float
    alive: bool


def _this_machine() -> str:
    return f"{zlib.crc32(os.uname().nodename.encode()):08x}"


@contextlib.contextmanager
def _through_gate(cache: Path, mode: int) -> Iterator[None]:
    with (cache / _GATE).open("a+") as gate:
        with contextlib.suppress(OSError):  # Some file systems have no locks.
            fcntl.flock(gate, mode)
        yield


def take_lease(cache: Path) -> Path:
    """This process's folder for scratch files. It is locked for as long as the process lives."""
    with _taking:
        if cache not in _own or not _own[cache].is_dir():
            folder = cache / "tmp" / f"run-{_this_machine()}-{uuid.uuid4().hex[:8]}"
            with _through_gate(cache, fcntl.LOCK_SH):
                folder.mkdir(parents=True)
                lease = os.open(folder / _LEASE, os.O_CREAT | os.O_RDWR, 0o666)
                with contextlib.suppress(OSError):
                    fcntl.flock(lease, fcntl.LOCK_EX)
            os.set_inheritable(lease, True)  # `run` becomes a program that is in the cache.
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            _own[cache] = folder
        return _own[cache]


@contextlib.contextmanager
def others_leases(cache: Path) -> Iterator[list[Lease]]:
    """No process starts to use the cache during the block."""
    with _through_gate(cache, fcntl.LOCK_EX):
        leases = []
        for path in cache.glob(f"tmp/run-*/{_LEASE}"):
            if (name := _NAME.fullmatch(path.parent.name)) and path.parent != _own.get(cache):
                with contextlib.suppress(FileNotFoundError):
                    leases.append(_look_at(path, is_local=name[1] == _this_machine()))
        yield leases


def _look_at(path: Path, *, is_local: bool) -> Lease:
    started = path.stat().st_mtime
    recent = started > time.time() - _UNSEEN_LIFE
    try:
        alive = is_locked(path) or (recent and not is_local)
    except OSError:
        alive = recent
    return Lease(path.parent, started, alive)


def is_locked(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
