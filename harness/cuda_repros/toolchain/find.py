"""Finds the toolkits on this machine, and turns a version or a path into one."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from cuda_repros.model.matrix import DEFAULT, load_matrix
from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.availability import check_nvcc_is_packaged
from cuda_repros.toolchain.environments import UnreachableError
from cuda_repros.toolchain.install import install_toolkit, installed_compilers
from cuda_repros.toolchain.toolkit import Toolkit, open_toolkit

# For a machine with no nvcc: it builds for sm_50 to sm_120, and drivers since 525 run its SASS.
_STARTER = (12, 9, 86)


def _system_compilers() -> list[Path]:
    folders = [Path(folder) for folder in os.get_exec_path()]
    homes = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
    folders += [Path(home, "bin") for home in homes if home]
    folders += [*sorted(Path("/usr/local").glob("cuda*/bin")), Path("/opt/cuda/bin")]
    return [folder.absolute() / "nvcc" for folder in folders if os.access(folder / "nvcc", os.X_OK)]


def _working(compilers: list[Path]) -> Iterator[Toolkit]:
    for nvcc in compilers:
        with contextlib.suppress(UserError):
            yield open_toolkit(nvcc)


def every_toolkit() -> Iterator[Toolkit]:
    """Ours and then the system's, even where they have one version."""
    return _working(installed_compilers() + _system_compilers())


def find_toolkits() -> list[Toolkit]:
    """One toolkit for each version, oldest first; ours are preferred to the system's."""
    found: dict[str, Toolkit] = {}
    for toolkit in every_toolkit():
        found.setdefault(toolkit.version, toolkit)
    return sorted(found.values(), key=lambda toolkit: toolkit.number)


def toolkit_for_driver(driver: Version) -> Toolkit:
    """The newest of the nightly toolkits whose PTX a driver of this CUDA version compiles."""
    nightly = map(parse_version, load_matrix("nightly").toolkits)
    accepted = [version for version in nightly if version[:2] <= driver]
    if not accepted:
        raise UserError(f"no toolkit as old as CUDA {format_version(driver)} can be installed")
    return resolve_toolkit(format_version(max(accepted)), install=True)


def toolkit_before(version: Version) -> Toolkit:
    """The newest at hand whose PTX a ptxas of this version takes, or else one that is installed."""
    older = [toolkit for toolkit in find_toolkits() if toolkit.number[:2] <= version[:2]]
    if older:
        return older[-1]
    try:
        return toolkit_for_driver(version[:2])
    except UserError as error:
        raise UserError(
            f"ptxas {format_version(version)} takes only PTX: there is no nvcc that old to write it"
        ) from error


def system_toolkit() -> Toolkit | None:
    """The one that a build on this machine would find."""
    return next(map(open_toolkit, _system_compilers()), None)


def _default_toolkit(driver: Callable[[], Version]) -> Toolkit:
    """`driver` gives the driver's CUDA version, or () for none. It is asked only with no nvcc."""
    if toolkit := system_toolkit():
        return toolkit
    if () < (version := driver()) < _STARTER[:2]:
        with contextlib.suppress(UserError):
            return toolkit_for_driver(version)
    return install_toolkit(_STARTER)


def resolve_toolkit(
    wish: str, *, install: bool = False, driver: Callable[[], Version] = tuple
) -> Toolkit:
    """`wish` is `default`, a version, or the path of an nvcc or of its toolkit."""
    if wish == DEFAULT:
        return _default_toolkit(driver)
    try:
        version = parse_version(wish)
    except ValueError:
        path = Path(wish).expanduser().absolute()
        for nvcc in (path, path / "nvcc", path / "bin/nvcc"):
            if nvcc.is_file():
                return open_toolkit(nvcc)
        raise UserError(f"the toolkit '{wish}' is neither a version nor a path to nvcc") from None
    for toolkit in reversed(find_toolkits()):
        if toolkit.number[: len(version)] == version:
            return toolkit
    if install:
        return install_toolkit(version)
    with contextlib.suppress(UnreachableError):
        check_nvcc_is_packaged(version)
    raise UserError(
        f"CUDA {wish} is not on this machine: run `cuda-repros toolkits install {wish}`"
    )
