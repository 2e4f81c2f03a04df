"""What the packagers call this machine's processor. Nothing else names one."""

import platform
from pathlib import Path

# conda's name for x86-64 is older than its support for any other processor.
_CONDA_SUBDIRS = {"x86_64": "linux-64"}


def conda_package(name: str, version: str) -> str:
    """The spec of a package that has the platform in its name, such as a compiler."""
    machine = platform.machine()
    return f"{name}_{_CONDA_SUBDIRS.get(machine, f'linux-{machine}')} {version}"


def conda_compiler(prefix: Path) -> Path | None:
    return next(prefix.glob("bin/*-conda-linux-gnu-g++"), None)


def conda_targets(prefix: Path) -> Path:
    """Where conda's CUDA packages put their include and lib."""
    return next(prefix.glob("targets/*-linux"), prefix)


def system_library_folders() -> tuple[Path, ...]:
    """Debian's, then Red Hat's."""
    return Path(f"/usr/lib/{platform.machine()}-linux-gnu"), Path("/usr/lib64")
