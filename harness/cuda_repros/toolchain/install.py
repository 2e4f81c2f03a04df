"""Installs toolkits and their tools into the user's cache."""

import shutil
from pathlib import Path

from cuda_repros.model.versions import Version, format_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_folder, in_cache
from cuda_repros.toolchain.availability import check_nvcc_is_packaged
from cuda_repros.toolchain.environments import (
    NotPackagedError,
    conda_environment,
    create_once,
    install_conda,
    install_wheels,
)
from cuda_repros.toolchain.licences import runtime_licence
from cuda_repros.toolchain.parts import FIRST_MAJOR_WITH_NVCC_WHEELS
from cuda_repros.toolchain.toolkit import Toolkit, open_toolkit

_TOOL_PACKAGES = ("cuda-sanitizer-api", "cuda-gdb", "cuda-cuobjdump", "cuda-nvdisasm")


def installed_compilers() -> list[Path]:
    return in_cache("toolkits/[0-9]*/bin/nvcc")


def install_toolkit(version: Version) -> Toolkit:
    """The newest patch level of `version` on conda-forge or, failing that, in NVIDIA's wheels."""
    name = format_version(version)
    pinned = [open_toolkit(nvcc) for nvcc in installed_compilers()]
    if matching := [toolkit for toolkit in pinned if toolkit.number[: len(version)] == version]:
        return max(matching, key=lambda toolkit: toolkit.number)

    def fill(folder: Path) -> None:
        try:
            install_conda([f"cuda-nvcc-impl {name}.*", "cuda-cudart-dev", "cuda-cccl"], folder)
        except NotPackagedError as error:
            check_nvcc_is_packaged(version)
            if version[0] < FIRST_MAJOR_WITH_NVCC_WHEELS:
                raise UserError(f"CUDA {name} cannot be installed. {error}") from error
            _install_from_wheels(version, folder)
        open_toolkit(folder / "bin/nvcc")

    return open_toolkit(create_once(cache_folder("toolkits") / name, fill) / "bin/nvcc")


def _install_from_wheels(version: Version, folder: Path) -> None:
    wheels = folder / "wheels"
    install_wheels(
        [
            f"cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]=={format_version(version[:2])}.*",
            f"nvidia-cuda-nvcc=={format_version(version)}.*",
        ],
        wheels,
    )
    unpacked = wheels / "nvidia" / f"cu{version[0]}"
    (folder / "EULA.txt").write_bytes(runtime_licence(unpacked / "bin/nvcc"))
    for part in unpacked.iterdir():
        part.rename(folder / part.name)
    shutil.rmtree(wheels)
    # A wheel cannot hold links, and nvcc looks for these.
    links = {"lib64": "lib", "lib/libcudart.so": f"libcudart.so.{version[0]}"}
    for nvvm in folder.glob("lib/libnvvm.so.*"):
        links["nvvm/lib64/libnvvm.so"] = f"../../lib/{nvvm.name}"
    for link, target in links.items():
        if not (folder / link).exists():
            (folder / link).parent.mkdir(exist_ok=True)
            (folder / link).symlink_to(target)


def install_tools(toolkit: Toolkit) -> Path:
    """The sanitizer, debugger and disassembler of this release, or of the nearest one packaged."""
    release = format_version(toolkit.number[:2])
    specs = [*_TOOL_PACKAGES, f"cuda-version {release}.*"]
    try:
        return conda_environment(f"tools-{release}", specs) / "bin"
    except NotPackagedError:
        major = toolkit.number[0]
        return conda_environment(f"tools-{major}", [*specs[:-1], f"cuda-version {major}.*"]) / "bin"


def tool_folders() -> list[Path]:
    """Newest first: a newer tool reads an older toolkit's code."""
    return in_cache("environments/tools-*/bin")[::-1]
