"""What `list` and `search` need of each repro, kept in the cache.

An entry is used only while its repro's files, the sets, the nightly matrix and this program are
the very files that it was made from.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from cuda_repros.lookup.entries import Entry
from cuda_repros.model.catalogue import choose_repros
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA, cache_folder, cache_roots, write_atomically

_PROGRAM = Path(__file__).parents[1]
_PACKAGES = ("lookup", "model", "expect", "source")
# A file may change again within one tick of its clock, and then look unchanged.
_SETTLED_NANOSECONDS = 3 * 10**9

_Stamp = list[int]


class _Index(msgspec.Struct):
    shared: _Stamp
    entries: dict[str, tuple[_Stamp, Entry]]


def load_entries(roots: Sequence[Path] = (), only: Sequence[str] = ()) -> list[Entry]:
    by_root: dict[str, dict[str, str]] = {}
    for name, folder in choose_repros(roots, only).items():
        by_root.setdefault(folder.rsplit("/", 3)[0], {})[name] = folder
    return [entry for root, folders in by_root.items() for entry in _entries_in(root, folders)]


def _entries_in(root: str, folders: dict[str, str]) -> list[Entry]:
    name = "catalogue-" + hashlib.sha256(os.fsencode(f"{_PROGRAM}\0{root}")).hexdigest()[:32]
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    program = sorted(one.path for part in _PACKAGES for one in os.scandir(_PROGRAM / part))
    common = [f"{root}/expected/_sets.toml", f"{DATA}/ci/matrices/nightly.toml"]
    index = _read(name, _stamp([*common, *(path for path in program if path.endswith(".py"))]))
    entries, added = [], False
    for repro, folder in folders.items():
        files = (f"{folder}/repro.toml", f"{root}/expected/{repro}.toml")
        stamp = _stamp((folder, *files, f"{folder}/repro.cu", f"{folder}/repro.ptx"))
        known, entry = index.entries.get(folder, (None, None))
        if entry is None or known != stamp:
            entry = _made(folder)
            if max(*stamp[::3], *index.shared[::3]) < settled:
                index.entries[folder], added = (stamp, entry), True
        entries.append(entry)
    if added:
        with contextlib.suppress(OSError, UserError):  # It only saves time.
            write_atomically(cache_folder("index") / name, msgspec.msgpack.encode(index))
    return entries


def _stamp(paths: Iterable[str]) -> _Stamp:
    """The time of the last change, which unlike the time of modification nobody can set."""
    stamp: _Stamp = []
    for path in paths:
        try:
            found = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
            stamp += (found.st_ctime_ns, found.st_ino, found.st_size)
        except OSError:
            stamp += (0, 0, 0)
    return stamp


def _read(name: str, shared: _Stamp) -> _Index:
    with contextlib.suppress(OSError, ValueError):
        stored = (cache_roots()[-1] / "index" / name).read_bytes()
        if (index := msgspec.msgpack.decode(stored, type=_Index)).shared == shared:
            return index
    return _Index(shared, {})


def _made(folder: str) -> Entry:
    from cuda_repros.lookup.history import load_history
    from cuda_repros.model.catalogue import load_repro

    return load_history(load_repro(Path(folder))).entry
