"""What a command prepares before it hands over to the pack's own program."""

import contextlib
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import msgspec

from cuda_repros.engine.pipeline import BuildRequest, build_pack
from cuda_repros.engine.vetting import site_files, vet_expectations
from cuda_repros.model.catalogue import find_repros
from cuda_repros.model.expectations import site_layers
from cuda_repros.model.pack import MANIFEST, pack_program, read_manifest
from cuda_repros.system.files import cache_folder
from cuda_repros.toolchain.cache import Cache, key_of
from cuda_repros.toolchain.tools import tool_search_path


def cached_pack(request: BuildRequest) -> Path:
    """Built in the cache and left there, so that a printed rerun command still works."""
    # Machines that share a home folder differ in their GPUs, and so in their packs.
    asked = (request, os.uname().nodename, Path.cwd(), os.get_exec_path())
    folder = cache_folder("packs", key_of(*asked)[:12])
    build_pack(request, folder)
    return folder


def site_file(pack: Path, folders: Sequence[Path], catalogues: Sequence[Path]) -> Path | None:
    """A site's own expectations, as the harness reads them."""
    if not folders:
        return None
    known = read_manifest(pack).repros.keys() | find_repros(catalogues).keys()
    vet_expectations(pack_program(pack), site_files(folders, known))
    cache = Cache()
    return cache.path(cache.store(msgspec.json.encode(site_layers(folders, known))))


class _Release(msgspec.Struct):
    for_gpu: bool | None = None  # It came with the machine's memory.


def program_of(pack: Path) -> Path:
    """A pack is judged by the program that it brings, however old."""
    program = pack_program(pack)
    with contextlib.suppress(OSError, ValueError, RecursionError):  # The program names the damage.
        if msgspec.json.decode((pack / MANIFEST).read_bytes(), type=_Release).for_gpu is None:
            print(
                f"warning: {pack} is from an earlier release, which remembers nothing and passes "
                "with no GPU: build it again",
                file=sys.stderr,
            )
    return program


def driver_folder(wish: str | None) -> Path | None:
    if wish is None:
        return None
    from cuda_repros.toolchain.drivers import compat_driver

    return compat_driver(wish)


def harness_options(given: Mapping[str, object]) -> list[str]:
    """True is a switch, a list repeats its option, and what is empty is left out."""
    words = []
    for name, value in given.items():
        if value is True:
            words.append(f"--{name}")
        elif isinstance(value, list | tuple):
            words += (f"--{name}={one}" for one in value)
        elif value:
            words.append(f"--{name}={value}")
    return words


def run_environment() -> dict[str, str]:
    """Lets the harness find the tools that `toolkits install --tools` brought."""
    return {**os.environ, "PATH": tool_search_path()}


def hand_over(program: Path, command: str, given: Mapping[str, object]) -> NoReturn:
    os.execve(program, [str(program), command, *harness_options(given)], run_environment())
