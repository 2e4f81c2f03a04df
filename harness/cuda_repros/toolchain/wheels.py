"""NVIDIA's wheels: which of them belong to a release of nvcc, and each in a folder of its own."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.system.files import cache_entry
from cuda_repros.toolchain.environments import create_once, install_wheels

_PIN = re.compile(
    r"Requires-Dist: (nvidia-(?:cuda-)?([\w-]+?)(?:-cu\d+)?)(?:==|(?:<\d+,)?>=)(\d+(?:\.\d+)*)"
)


class Wheel(NamedTuple):
    name: str
    version: str


def wheel_folder(name: str, version: str) -> Path:
    """With the wheel's bin, include and lib, and none of its dependencies."""

    def fill(folder: Path) -> None:
        unpacked = folder / "unpacked"
        install_wheels([f"{name}=={version}.*"], unpacked, alone=True)
        for part in unpacked.glob("nvidia/*/*/"):
            part.rename(folder / part.name)
        shutil.rmtree(unpacked)
        for alternative in folder.glob("lib/*.alt.so*"):  # As large again, and never loaded.
            alternative.unlink()
        # A wheel cannot hold links, and the linker looks for these.
        for library in folder.glob("lib/lib*.so.*"):
            link = library.with_name(library.name.partition(".so.")[0] + ".so")
            if not link.exists():
                link.symlink_to(library.name)

    return create_once(wheel_entry(name, version), fill)


def wheel_entry(name: str, version: str) -> Path:
    """Where it is, if it is installed."""
    return cache_entry("environments", f"{name}-{version}")


def wheels_of(nvcc_version: str, *, fetch: bool = True) -> dict[str, Wheel]:
    """By short name, such as `cublas`: those of the update of the toolkit that has this nvcc."""
    number = parse_version(nvcc_version)
    release = f"cuda-toolkit=={format_version(number[:2])}.*"

    def fill(folder: Path) -> None:
        install_wheels([release], folder, alone=True)
        while (update := _update_in(folder))[2] and _nvcc_in(folder) > number:
            shutil.rmtree(folder)
            install_wheels([f"{release},<{format_version(update[:3])}"], folder, alone=True)

    entry = wheel_entry("cuda-toolkit-of", nvcc_version)
    return _pins_in(create_once(entry, fill)) if fetch or entry.is_dir() else {}


def _metadata(folder: Path) -> str:
    return next(folder.glob("*.dist-info/METADATA")).read_text()


def _update_in(folder: Path) -> Version:
    return parse_version(re.findall(r"^Version: (.*)", _metadata(folder), re.MULTILINE)[0])


def _nvcc_in(folder: Path) -> Version:
    return parse_version(_pins_in(folder)["nvcc"].version)


def _pins_in(folder: Path) -> dict[str, Wheel]:
    return {short: Wheel(name, version) for name, short, version in _PIN.findall(_metadata(folder))}
