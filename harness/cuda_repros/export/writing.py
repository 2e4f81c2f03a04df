"""Writes the folder of an export or a new repro, and never over anything."""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from cuda_repros.system.errors import UserError


def check_destination(folder: Path) -> None:
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder")


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """All of the files or none. The folder may have filled since it was checked."""
    with contextlib.ExitStack() as undo:
        for name, content in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    undo.callback(_quietly, parent.rmdir)
            created = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode_of(name))
            undo.callback(_quietly, path.unlink)
            with os.fdopen(created, "wb") as file:
                file.write(content)
        undo.pop_all()


def mode_of(name: str) -> int:
    return 0o777 if name.endswith(".sh") else 0o666


def _quietly(remove: Callable[[], None]) -> None:
    with contextlib.suppress(OSError):  # As for a folder in which somebody has put a file.
        remove()
