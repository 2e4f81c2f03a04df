"""NVIDIA's forward-compatibility libraries: a newer driver's user half, over the kernel module."""

import re
from collections.abc import Iterable
from pathlib import Path

from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import in_cache
from cuda_repros.toolchain.environments import conda_environment
from cuda_repros.toolchain.releases import packaged_releases

_PACKAGE = "cuda-compat-impl"
_PREFIX = "driver-"
_LIBRARY = "libcuda.so.1"


def compat_driver(wish: str) -> Path:
    """The folder with libcuda.so.1 for a release such as 595 or 590.48.01, or for a path."""
    try:
        version = parse_version(wish)
    except ValueError:
        folder = Path(wish).expanduser().absolute()
    else:
        folder = _fetched(version, wish)
    if not (folder / _LIBRARY).is_file():
        raise UserError(
            f"the driver '{wish}' is neither a release such as 595 nor a folder with {_LIBRARY}"
        )
    # The loader would split or expand such a path, and fall back on the installed driver.
    if re.search(r"[:;$]", str(folder)):
        raise UserError(f"{folder}: libraries cannot be loaded from a path with ':', ';' or '$'")
    return folder


def _fetched(version: Version, wish: str) -> Path:
    installed = in_cache(f"environments/{_PREFIX}*")
    release = _newest(version, (folder.name.removeprefix(_PREFIX) for folder in installed))
    if not release:
        packaged = packaged_releases(_PACKAGE)
        release = _newest(version, packaged)
        if not release:
            raise UserError(
                f"the driver {wish} cannot be fetched; these can: {', '.join(packaged) or 'none'}"
            )
    return conda_environment(_PREFIX + release, [f"{_PACKAGE} =={release}"]) / "cuda-compat"


def _newest(version: Version, releases: Iterable[str]) -> str:
    matching = (name for name in releases if parse_version(name)[: len(version)] == version)
    return max(matching, key=parse_version, default="")
