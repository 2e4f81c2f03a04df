"""Keeps what is built in the cache within a bound, beside any other process that uses it."""

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

from cuda_repros.engine.cache_contents import built_items, half_written
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import USAGE, cache_folder, write_atomically
from cuda_repros.system.leases import DAY, Lease, is_locked, others_leases

_DEFAULT_BOUND = "10G"
_UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
# Pruning goes this far below the bound, so that the next build need not.
_SLACK = 0.8
# Holds the size, so that most builds need not measure it. Its time is that of the last measuring.
_SIZE = ".cuda-repros.size"


def size_bound() -> int:
    text = os.environ.get("CUDA_REPROS_CACHE_SIZE") or _DEFAULT_BOUND
    if size := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([KMGT])(?:I?B)?", text.strip().upper()):
        return int(float(size[1]) * _UNITS[size[2]])
    raise UserError(f"CUDA_REPROS_CACHE_SIZE is '{text}', and not a size such as 500M or 20G")


def prune() -> None:
    """After a build. What this process has used stays, even beyond the bound."""
    cache, bound = cache_folder(), size_bound()
    with others_leases(cache) as leases:
        added, USAGE.added = USAGE.added, 0
        killed = _remove_leftovers(leases)
        size, measured = _last_size(cache)
        size += added
        due = added and (size > bound or measured < time.time() - DAY)
        if killed or due or _has_new_folders(cache, measured):
            _shrink(cache, leases, bound)
        elif added:
            _note_size(cache, size, measured)


def clear() -> int:
    """Returns how many other processes use the cache, and so have kept a part of it."""
    cache = cache_folder()
    with others_leases(cache) as leases:
        _remove_leftovers(leases)
        _shrink(cache, leases, 0)
        return sum(lease.alive for lease in leases)


def _last_size(cache: Path) -> tuple[int, float]:
    try:
        return int((cache / _SIZE).read_bytes()), (cache / _SIZE).stat().st_mtime
    except (OSError, ValueError):
        return 0, 0


def _note_size(cache: Path, size: int, measured: float) -> None:
    write_atomically(cache / _SIZE, str(size).encode())
    os.utime(cache / _SIZE, (measured, measured))


def _has_new_folders(cache: Path, measured: float) -> bool:
    parts = (cache / "harness", cache / "packs")
    return any(part.exists() and part.stat().st_mtime > measured for part in parts)


def _remove_leftovers(leases: list[Lease]) -> bool:
    """Whether a process was killed in the middle of its work."""
    killed = False
    for lease in leases:
        if not lease.alive:
            killed |= len(list(lease.folder.glob("*"))) > 1
            shutil.rmtree(lease.folder, ignore_errors=True)
    return killed


def _shrink(cache: Path, leases: list[Lease], bound: int) -> None:
    oldest_start = min((lease.started for lease in leases if lease.alive), default=time.time())
    _remove_drafts(cache, oldest_start)
    # A use is marked only once a day, so another process may be relying on anything this new.
    spared_from = oldest_start - DAY if any(lease.alive for lease in leases) else float("inf")
    items = built_items(cache, USAGE.names)
    size = sum(item.size for item in items)
    goal = size if size <= bound else bound * _SLACK
    for item in items:
        if (size > goal or not bound) and item.used < spared_from:
            with contextlib.suppress(OSError):  # It is another user's, or has gone.
                item.remove(item.path)
                size -= item.size
    _note_size(cache, size, time.time())


def _remove_drafts(cache: Path, before: float) -> None:
    for draft in half_written(cache):
        with contextlib.suppress(OSError):
            if draft.stat().st_mtime < before:
                draft.unlink()
    for part in ("toolkits", "environments", "harness"):
        for draft in cache.glob(f"{part}/.*.draft"):
            with contextlib.suppress(OSError):  # With no lock beside it, it is not ours.
                if draft.stat().st_mtime < before and not is_locked(draft.with_suffix(".lock")):
                    shutil.rmtree(draft)
