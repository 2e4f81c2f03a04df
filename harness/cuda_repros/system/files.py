"""Where the runner's data and cache are, and how it writes files."""

import os
import tempfile
import uuid
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]


def cache_path(*parts: str) -> Path:
    """For looking: it creates nothing."""
    root = os.environ.get("CUDA_REPROS_CACHE") or platformdirs.user_cache_dir("cuda-repros")
    return Path(root, *parts).absolute()


def cache_folder(*parts: str) -> Path:
    folder = cache_path(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=cache_folder("tmp"), ignore_cleanup_errors=True)


def write_atomically(path: Path, content: bytes, *, executable: bool = False) -> None:
    """Readers see the old file or the new one, whatever interrupts the writer."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.touch(0o777 if executable else 0o666)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, content: bytes) -> None:
    """To a file that the user named, which may be a link, a pipe or /dev/stdout."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_bytes(content)
    else:
        write_atomically(path, content)
