"""Steps that read a user's tree. A checkout or a build gives its files and folders new times, so
these steps are held to the content of their headers."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from cuda_repros.model.pack import BuildOutcome
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.headers import folders_searched

_ASKED_FOR = re.compile(rb'__has_include(?:_next)?\s*\(\s*[<"]([^>"\n]+)')


class _File(NamedTuple):
    digest: str
    names: frozenset[str]  # In its path, and in those that it asks about.


class _Inputs(NamedTuple):
    files: list[str]
    folders: list[str]


class ProjectCache:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def find(self, key: str) -> Step | None:
        if listing := self._cache.find(key_of("inputs", key)):
            listed = self._cache.path(listing.product).read_bytes()
            inputs = msgspec.msgpack.decode(listed, type=tuple[list[bytes], list[bytes]])
            files, folders = ([*map(os.fsdecode, paths)] for paths in inputs)
            return self._cache.find(key_of(key, _state_of(_Inputs(files, folders))))
        return None

    def keep(
        self, key: str, step: Step, files: Iterable[str], flags: Sequence[str], started: int
    ) -> None:
        """Not if one of the `files` that it read has changed since the time that it `started`."""
        files = sorted(set(files))
        if not step.repeats or not all(0 < _stamp(path)[-1] < started for path in files):
            return
        beside = {path.rpartition("/")[0] for path in files}
        inputs = _Inputs(files, sorted({*beside, *folders_searched(_names_in(files), flags)}))
        listed = msgspec.msgpack.encode([[*map(os.fsencode, paths)] for paths in inputs])
        self._cache.keep(key_of(key, _state_of(inputs)), step)
        listing = Step(BuildOutcome("ok"), self._cache.store(listed))
        self._cache.keep(key_of("inputs", key), listing)


def identity_of(compiler: Compiler) -> tuple[object, ...]:
    return compiler.command, compiler.toolkit.fingerprint, compiler.host.fingerprint


def _state_of(inputs: _Inputs) -> str:
    """In a folder, only a name that could hide one of the files counts."""
    names = _names_in(inputs.files)
    contents = [_read(path, _stamp(path)).digest for path in inputs.files]
    entries = [sorted(names & _entries(path, _stamp(path))) for path in inputs.folders]
    return key_of(inputs, contents, entries)


def _names_in(files: Iterable[str]) -> set[str]:
    return {name for path in files for name in _read(path, _stamp(path)).names}


def _stamp(path: str) -> tuple[int, ...]:
    try:
        found = os.stat(path)  # noqa: PTH116 - called for thousands of headers
    except OSError:
        return (0,)
    return found.st_ino, found.st_size, found.st_ctime_ns


@functools.cache
def _read(path: str, _stamp: tuple[int, ...]) -> _File:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return _File("", frozenset())
    paths = (path, *map(os.fsdecode, _ASKED_FOR.findall(content)))
    names = frozenset("/".join(paths).split("/"))
    return _File(hashlib.sha256(content).hexdigest(), names)


@functools.cache
def _entries(folder: str, _stamp: tuple[int, ...]) -> frozenset[str]:
    try:
        return frozenset(path.name for path in Path(folder).iterdir())
    except OSError:
        return frozenset()
