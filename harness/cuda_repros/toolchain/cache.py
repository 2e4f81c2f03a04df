"""The build cache: steps by a hash of what they were given, files by a hash of their content."""

import hashlib
import os
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.files import (
    USAGE,
    cache_folder,
    own_folder,
    scratch_folder,
    write_atomically,
)
from cuda_repros.toolchain.headers import inputs_outside

# Raise it when a step would be run or read differently.
_REVISION = 2


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    outcome: BuildOutcome
    product: str = ""
    cpu_seconds: float = 0.0
    headers: str = ""  # A blob that lists what was read from outside, with sizes and times.

    @property
    def repeats(self) -> bool:
        """A missing header is on no list, so nothing would notice when it appears."""
        outcome = self.outcome
        return outcome.status not in ("error", "skipped") and outcome.stage != "preprocessor"


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr((_REVISION, parts)).encode()).hexdigest()[:32]


def name_of_blob(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}{zlib.crc32(content):08x}"


def checksum_in(blob: str) -> int:
    return int(blob[-8:], 16)


def _stamp(path: str) -> tuple[int, int]:
    try:
        stat = os.stat(path)  # noqa: PTH116 - called for thousands of headers
    except OSError:
        return -1, -1
    return stat.st_size, stat.st_mtime_ns


def _add(path: Path, content: bytes) -> None:
    write_atomically(path, content)
    USAGE.names.add(path.name)
    USAGE.added += path.stat().st_blocks * 512


_STEP = msgspec.json.Decoder(Step)
_STAMPS = msgspec.json.Decoder(dict[str, tuple[int, int]])


class Cache:
    """Files are replaced whole and never changed, so several builds can share one cache."""

    def __init__(self, scratch: Path | None = None) -> None:
        """In `scratch`, for work that will never be asked for again."""
        own_folder()  # From now on, no other process prunes what this one finds.
        self._steps = scratch or cache_folder("steps")
        self._blobs = scratch or cache_folder("blobs")
        self._stamps: dict[str, tuple[int, int]] = {}
        self._fresh: dict[str, bool] = {"": True}

    def path(self, blob: str) -> Path:
        return self._blobs / blob

    def store(self, content: bytes) -> str:
        blob = name_of_blob(content)
        try:
            USAGE.mark(blob, self.path(blob), self.path(blob).stat().st_mtime)
        except FileNotFoundError:
            _add(self.path(blob), content)
        return blob

    def find(self, key: str) -> Step | None:
        try:
            step = _STEP.decode(self._read_step(key))
            if step.headers not in self._fresh:
                self._fresh[step.headers] = self._unchanged(step.headers)
        except (OSError, msgspec.DecodeError):
            return None
        present = not step.product or os.access(f"{self._blobs}/{step.product}", os.R_OK)
        return step if present and self._fresh[step.headers] else None

    def _read_step(self, key: str) -> bytes:
        file = os.open(f"{self._steps}/{key}", os.O_RDONLY)
        try:
            found = os.fstat(file)
            USAGE.mark(key, file, found.st_mtime)
            return os.read(file, found.st_size)
        finally:
            os.close(file)

    def _unchanged(self, headers: str) -> bool:
        for path, stamp in _STAMPS.decode(self.path(headers).read_bytes()).items():
            if path not in self._stamps:
                self._stamps[path] = _stamp(path)
            if self._stamps[path] != stamp:
                return False
        return True

    def perform(self, key: str, action: Callable[[Path], Step], flags: Sequence[str] = ()) -> Step:
        """Runs `action` in an empty folder, and keeps its result unless it may not repeat."""
        if known := self.find(key):
            return known
        started = time.time_ns()
        with scratch_folder() as scratch:
            step = action(Path(scratch))
            stamps = {path: _stamp(path) for path in inputs_outside(Path(scratch), flags)}
        if not step.repeats:
            return step
        if all(changed < started for _, changed in stamps.values()):
            if stamps:
                step = msgspec.structs.replace(
                    step, headers=self.store(msgspec.json.encode(stamps))
                )
            self.keep(key, step)
        return step

    def keep(self, key: str, step: Step) -> Step:
        _add(self._steps / key, msgspec.json.encode(step))
        return step
