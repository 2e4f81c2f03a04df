"""Steps that read a user's tree. A checkout or a build gives its files and folders new times, so
these steps are held to the content of their headers."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.files import cache_folder
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.headers import folders_searched

_ASKED_FOR = re.compile(rb'__has_include(?:_next)?\s*\(\s*[<"]([^>"\n]+)')


class _File(NamedTuple):
    digest: str
    names: frozenset[str]  # In its path, and in those that it asks about.


class ProjectCache:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def find(self, key: str) -> Step | None:
        if listing := self._cache.find(key_of("read by", key)):
            listed = os.fsdecode(self._cache.path(listing.product).read_bytes())
            files, folders = (part.split("\0") for part in listed.split("\0\0"))
            read = [_read(path, _stamp(path)) for path in files]
            return self._cache.find(key_of(key, listing.product, _state_of(read, folders)))
        return None

    def keep(
        self, key: str, step: Step, files: Iterable[str], flags: Sequence[str], started: int
    ) -> None:
        """Not if one of the `files` that it read has changed since the time that it `started`."""
        stamps = {path: _stamp(path) for path in sorted(set(files))}
        installed = f"{cache_folder('environments')}/"  # The compile itself may fetch a library.
        theirs = (stamp for path, stamp in stamps.items() if not path.startswith(installed))
        if not step.repeats or not all(0 < stamp[-1] < started for stamp in theirs):
            return
        read = [_read(path, stamp) for path, stamp in stamps.items()]
        beside = {path.rpartition("/")[0] or "/" for path in stamps}
        folders = sorted({*beside, *folders_searched(_names_in(read), flags)})
        listing = self._cache.store(os.fsencode("\0\0".join(map("\0".join, (stamps, folders)))))
        self._cache.keep(key_of(key, listing, _state_of(read, folders)), step)
        self._cache.keep(key_of("read by", key), Step(BuildOutcome("ok"), listing))


def identity_of(compiler: Compiler) -> tuple[object, ...]:
    return compiler.command, compiler.toolkit.fingerprint, compiler.host.fingerprint


def _state_of(files: Sequence[_File], folders: Sequence[str]) -> object:
    """In a folder, only a name that could hide one of the files counts."""
    names = _names_in(files)
    entries = [sorted(names & _entries(path, _stamp(path))) for path in folders]
    return "".join(file.digest for file in files), entries


def _names_in(files: Sequence[_File]) -> set[str]:
    return set().union(*(file.names for file in files))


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
        return _File("missing", frozenset())
    paths = (path, *map(os.fsdecode, _ASKED_FOR.findall(content)))
    names = frozenset("/".join(paths).split("/"))
    return _File(hashlib.sha256(content).hexdigest(), names)


@functools.cache
def _entries(folder: str, _stamp: tuple[int, ...]) -> frozenset[str]:
    try:
        return frozenset(path.name for path in Path(folder).iterdir())
    except OSError:
        return frozenset()
