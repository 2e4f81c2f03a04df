"""Lays a toolkit out as clang expects it."""

import shutil
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_entry
from cuda_repros.toolchain.cache import key_of
from cuda_repros.toolchain.environments import create_once
from cuda_repros.toolchain.toolkit import Toolkit

# Clang includes this header of cuRAND in every file, whether or not cuRAND is installed.
_CURAND_HEADER = "curand_mtgp32_kernel.h"


def cuda_path_for_clang(toolkit: Toolkit) -> Path:
    """Packagers spread a toolkit over several folders, and clang takes one."""
    cicc = shutil.which("cicc", path=toolkit.search_path)
    near = [toolkit.bin.parent / "nvvm", *(Path(cicc).resolve().parents[:2] if cicc else ())]
    libdevice = next((nvvm / "libdevice" for nvvm in near if (nvvm / "libdevice").is_dir()), None)
    if not libdevice:
        raise UserError(f"the toolkit of {toolkit.nvcc} has no libdevice, which clang needs")
    links = {
        "bin": toolkit.ptxas.parent,
        "lib64": toolkit.runtime_library.parent,
        "nvvm/libdevice": libdevice,
        **{f"include/{path.name}": path for path in toolkit.headers.iterdir()},
    }

    def fill(folder: Path) -> None:
        for name, target in links.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).symlink_to(target)
        if f"include/{_CURAND_HEADER}" not in links:
            (folder / "include" / _CURAND_HEADER).touch()

    name = f"cuda-path-{toolkit.version}-{key_of(sorted(links.items()))[:8]}"
    return create_once(cache_entry("environments", name), fill)
