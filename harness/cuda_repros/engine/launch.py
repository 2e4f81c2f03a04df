"""What `run` prepares before it hands over to the pack's own program."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from cuda_repros.engine.pipeline import BuildRequest, build_pack
from cuda_repros.engine.vetting import site_files, vet_expectations
from cuda_repros.model.catalogue import find_repros
from cuda_repros.model.expectations import site_layers
from cuda_repros.model.pack import pack_program, read_manifest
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


def site_expectations_file(pack: Path, folders: Sequence[Path], catalogues: Sequence[Path]) -> Path:
    known = read_manifest(pack).repros.keys() | find_repros(catalogues).keys()
    vet_expectations(pack_program(pack), site_files(folders, known))
    cache = Cache()
    return cache.path(cache.store(msgspec.json.encode(site_layers(folders, known))))


def run_environment() -> dict[str, str]:
    """Lets the harness find the tools that `toolkits install --tools` brought."""
    return {**os.environ, "PATH": tool_search_path()}
