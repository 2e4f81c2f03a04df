"""Installs packages into a folder of the user's cache, whole or not at all."""

import asyncio
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import filelock

from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_folder


def create_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """`fill` works in a hidden folder that is renamed at the end, under a lock."""
    if folder.is_dir():
        return folder
    with filelock.FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.is_dir():
            draft = folder.with_name(f".{folder.name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            try:
                draft.mkdir()
                fill(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


class NotPackagedError(UserError):
    """The registry answered, and has no such combination of packages."""


def install_conda(specs: Sequence[str], prefix: Path) -> None:
    import rattler
    from rattler import exceptions

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=cache_folder("conda", "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=cache_folder("conda", "packages"), show_progress=False
        )

    print(f"Installing {', '.join(specs)} from conda-forge", file=sys.stderr)
    try:
        asyncio.run(install())
    except exceptions.SolverError as error:
        raise NotPackagedError(f"conda-forge cannot provide {', '.join(specs)}: {error}") from error
    except (exceptions.GatewayError, exceptions.InstallerError, exceptions.IoError) as error:
        raise UserError(f"could not install {', '.join(specs)}: {error}") from error


def install_wheels(requirements: Sequence[str], target: Path) -> None:
    print(f"Installing {', '.join(requirements)} from PyPI", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
    done = subprocess.run(
        [*pip, "--target", target, *requirements], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise UserError(f"could not install {', '.join(requirements)}: {done.stderr.strip()}")


def conda_environment(name: str, specs: Sequence[str]) -> Path:
    def fill(folder: Path) -> None:
        install_conda(specs, folder)
        # These make GCC write the folder's path into all that it links, and packs travel.
        for gcc_specs in folder.glob("lib/gcc/*/*/specs"):
            gcc_specs.unlink()

    return create_once(cache_folder("environments") / name, fill)
