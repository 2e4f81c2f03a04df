"""Parts of a toolkit that can be had without its nvcc: ptxas, NVRTC and nvJitLink."""

import functools
import mmap
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.compilers import NVJITLINK, NVRTC, PTXAS
from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_entry, in_cache
from cuda_repros.toolchain.environments import create_once
from cuda_repros.toolchain.platforms import system_library_folders
from cuda_repros.toolchain.releases import wheel_releases
from cuda_repros.toolchain.toolkit import Release, Toolkit, ask, fingerprint
from cuda_repros.toolchain.wheels import wheel_folder

FIRST_MAJOR_WITH_NVCC_WHEELS = 13  # From then on, no wheel has the major version in its name.
_BANNER = b"Cuda compilation tools, release "


class _Kind(NamedTuple):
    title: str
    wheel: str
    first_major: int
    file: str  # A pattern for its name.


KINDS = {
    PTXAS: _Kind("ptxas", "nvidia-cuda-nvcc", 11, r"ptxas[\w-]*"),
    NVRTC: _Kind("NVRTC", "nvidia-cuda-nvrtc", 11, r"libnvrtc\.so[.\d]*"),
    NVJITLINK: _Kind("nvJitLink", "nvidia-nvjitlink", 12, r"libnvJitLink\.so[.\d]*"),
}


@dataclass(frozen=True, eq=False)
class Part(Release):
    path: Path
    version: str
    bin: Path
    fingerprint: str
    include_folders: tuple[Path, ...] = ()
    library_folders: tuple[Path, ...] = ()

    @staticmethod
    def at(path: Path, version: str, *headers: Path) -> "Part":
        files = [path, *(folder / "cuda.h" for folder in headers)]
        return Part(path, version, path.parent, fingerprint(files), headers)

    @property
    def location(self) -> Path:
        return self.path


def installed_parts(name: str) -> list[Part]:
    wheel = KINDS[name].wheel
    folders = in_cache(f"environments/{wheel}-[0-9]*") + in_cache(f"environments/{wheel}-cu[0-9]*")
    return [part for folder in folders if (part := _installed_in(folder, name))]


@functools.cache
def _installed_in(folder: Path, name: str) -> Part | None:
    path = _file_in(_inside(folder), name)
    return Part.at(path, folder.name.rpartition("-")[2]) if path else None


def part_of(toolkit: Toolkit, name: str) -> Part | None:
    if name == PTXAS:
        return Part.at(toolkit.ptxas, toolkit.version)
    folders = [folder for folder in toolkit.library_folders if folder.name != "stubs"]
    path = _file_in([*folders, *(system_library_folders() if toolkit.system_headers else ())], name)
    part = _open(path, name) if path else None
    return part if part and part.number[:2] == toolkit.number[:2] else None


def part_at(path: Path, name: str) -> Part | None:
    """`path` is the program or library, or a folder with it in bin/, lib/ or lib64/."""
    found = _file_in(_inside(path), name) if path.is_dir() else path
    is_one = found and found.is_file() and re.fullmatch(KINDS[name].file, found.name)
    return _open(found, name) if found and is_one else None


def _inside(folder: Path) -> list[Path]:
    return [folder / sub for sub in ("", "bin", "lib", "lib64")]


def _file_in(folders: Iterable[Path], name: str) -> Path | None:
    files = (path for folder in folders for path in sorted(folder.glob("*")))
    return next((path for path in files if re.fullmatch(KINDS[name].file, path.name)), None)


@functools.cache
def _open(path: Path, name: str) -> Part:
    banner = ask(path, "--version").stdout if name == PTXAS else _banner_in(path)
    if not (version := re.search(r"release [\d.]+, V(\d+\.\d+\.\d+)", banner)):
        raise UserError(f"{path} is not {KINDS[name].title}: it names no CUDA release")
    return Part.at(path, version[1])


def _banner_in(library: Path) -> str:
    """Its own functions do not tell the patch level."""
    try:
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            found = re.search(_BANNER + rb"\d[^\0\n]*", data)
            return found[0].decode(errors="replace") if found else ""
    except (OSError, ValueError):
        return ""


def _wheel(base: str, major: int) -> str:
    return base if major >= FIRST_MAJOR_WITH_NVCC_WHEELS else f"{base}-cu{major}"


def installable_parts(name: str, major: int | None = None) -> list[str]:
    """Oldest first. It asks the registry."""
    kind = KINDS[name]
    majors = [major] if major else range(kind.first_major, FIRST_MAJOR_WITH_NVCC_WHEELS + 1)
    wheels = (_wheel(kind.wheel, one) for one in majors if one >= kind.first_major)
    return [version for wheel in wheels for version in wheel_releases(wheel)]


def install_part(name: str, version: str) -> Part:
    """`version` is one of `installable_parts`."""
    wheel = _wheel(KINDS[name].wheel, parse_version(version)[0])
    if path := _file_in(_inside(folder := wheel_folder(wheel, version)), name):
        return Part.at(path, version)
    raise UserError(f"{folder} has lost its {KINDS[name].title}; delete the folder and try again")


def install_headers(release: Version) -> Path:
    """The runtime's and CCCL's, for a release of which no whole toolkit is at hand."""
    name, major = format_version(release[:2]), release[0]

    def fill(folder: Path) -> None:
        crt = "nvidia-cuda-crt" if major >= FIRST_MAJOR_WITH_NVCC_WHEELS else "nvidia-cuda-nvcc"
        for base in ("nvidia-cuda-runtime", "nvidia-cuda-cccl", crt):
            wheel = _wheel(base, major)
            for version in [one for one in wheel_releases(wheel) if one.startswith(f"{name}.")][
                -1:
            ]:
                shutil.copytree(
                    wheel_folder(wheel, version) / "include", folder, dirs_exist_ok=True
                )

    return create_once(cache_entry("environments", f"cuda-headers-{name}"), fill)
