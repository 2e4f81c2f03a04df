"""One CUDA toolkit, as its nvcc describes it."""

import abc
import functools
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import compiler_environment
from cuda_repros.toolchain.platforms import system_library_folders


def ask(program: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs a compiler for an answer that needs no compiling."""
    try:
        return subprocess.run(
            [program, *arguments],
            env=compiler_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=60,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"cannot run {program}: {error}") from error


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes when one of the files is replaced."""
    found = ((path, path.stat()) for path in paths if path.exists())
    return ";".join(f"{path}:{stat.st_size}:{stat.st_mtime_ns}" for path, stat in found)


class Release(abc.ABC):
    """A whole toolkit, or a part of one that stands alone."""

    version: str
    bin: Path
    include_folders: tuple[Path, ...]
    library_folders: tuple[Path, ...]
    fingerprint: str

    @property
    def number(self) -> Version:
        return parse_version(self.version)

    @property
    @abc.abstractmethod
    def location(self) -> Path:
        """The program or library that `--toolkit` would name."""

    @property
    def ptxas(self) -> Path:
        return self.location

    @property
    def headers(self) -> Path:
        return self.include_folders[0]

    @property
    def runtime_library(self) -> Path:
        raise UserError(f"{self.location} comes with no CUDA runtime")


@dataclass(frozen=True, eq=False)
class Toolkit(Release):
    nvcc: Path
    version: str
    bin: Path  # Where the real nvcc is, behind any wrapper.
    include_folders: tuple[Path, ...]
    library_folders: tuple[Path, ...]
    fingerprint: str
    search_path: str = ""  # Where nvcc looks for the programs that it runs.

    @property
    def location(self) -> Path:
        return self.nvcc

    @property
    def headers(self) -> Path:
        return self.system_headers or super().headers

    @functools.cached_property
    def architectures(self) -> list[str]:
        return ask(self.nvcc, "--list-gpu-code").stdout.split()

    def supports(self, architecture: Architecture) -> bool:
        if not architecture.suffix:
            return str(architecture) in self.architectures
        return _accepts(self.nvcc, f"-arch={architecture}")  # The list omits `a` and `f` targets.

    @property
    def ptxas(self) -> Path:
        return _program("ptxas", self.bin, self.search_path)

    @functools.cached_property
    def environment(self) -> dict[str, str]:
        """In which nvcc runs its own stages."""
        return {} if (self.bin / "ptxas").exists() else {"PATH": self.search_path}

    @functools.cached_property
    def system_headers(self) -> Path | None:
        """A distribution puts the headers in /usr/include, and has nvcc name no folder."""
        if self.include_folders:
            return None
        folders = (prefix / "include" for prefix in self.bin.parents)
        return next((folder for folder in folders if (folder / "cuda_runtime.h").exists()), None)

    @functools.cached_property
    def runtime_library(self) -> Path:
        name = f"libcudart.so.{self.number[0]}"
        for folder in (*self.library_folders, *system_library_folders()):
            for path in (folder / name, folder / f"{name}.0"):  # CUDA 11 has the second.
                if path.exists():
                    return path
        raise UserError(f"the toolkit of {self.nvcc} has no {name}")

    def newest_gcc(self) -> int:
        return self._limit(r"__GNUC__ > (\d+)")

    def newest_clang(self) -> int:
        return self._limit(r"__clang_major__ >= (\d+)\) \|\|") - 1

    def _limit(self, pattern: str) -> int:
        for folder in (self.system_headers,) if self.system_headers else self.include_folders:
            header = folder / "crt/host_config.h"
            if header.exists() and (limit := re.search(pattern, header.read_text())):
                return int(limit[1])
        raise UserError(f"the toolkit of {self.nvcc} has no crt/host_config.h")


def _program(name: str, beside_nvcc: Path, search_path: str) -> Path:
    own = beside_nvcc / name
    return own if own.exists() else Path(shutil.which(name, path=search_path) or own)


def _with_own_stages_first(nvcc: Path, release: str, search_path: str) -> str:
    """A distribution's nvcc takes ptxas from PATH, where another toolkit's may come first."""
    for folder in (str(nvcc.parent), *search_path.split(os.pathsep)):
        ptxas = Path(folder, "ptxas")
        if os.access(ptxas, os.X_OK) and release in ask(ptxas, "--version").stdout:
            return folder + os.pathsep + search_path
    return search_path


@functools.cache
def _accepts(nvcc: Path, flag: str) -> bool:
    return "nvcc fatal" not in ask(nvcc, "-dryrun", "-ptx", flag, "probe.cu").stdout


@functools.cache
def open_toolkit(nvcc: Path) -> Toolkit:
    banner = ask(nvcc, "--version").stdout
    version = re.search(r"release [\d.]+, V([\d.]+)", banner)
    if "optimizing assembler" in banner:
        raise UserError(f"{nvcc} is ptxas, and not nvcc: use it with `--compiler ptxas`")
    if not version:
        raise UserError(f"{nvcc} is not nvcc: its --version names no CUDA release")
    plan = ask(nvcc, "-dryrun", "-ptx", "probe.cu").stdout
    settings = dict(re.findall(r"^#\$ (\w+)=(.*)$", plan, re.MULTILINE))
    here = Path(settings.get("_HERE_", nvcc.resolve().parent)).resolve()

    def folders(setting: str) -> tuple[Path, ...]:
        return tuple(Path(word[2:]).resolve() for word in shlex.split(settings.get(setting, "")))

    libraries, search_path = folders("LIBRARIES"), settings.get("PATH", os.environ.get("PATH", ""))
    if not (here / "ptxas").exists():
        search_path = _with_own_stages_first(nvcc, version[0], search_path)
    stages = ("cudafe++", "ptxas", "nvlink", "fatbinary")
    parts = [nvcc, here / "nvcc", here / "nvcc.profile"]
    parts += [_program(name, here, search_path) for name in stages]
    parts += sorted(here.parent.glob("nvvm/*/*")) or [_program("cicc", here, search_path)]
    parts += [folder / name for folder in libraries for name in ("libcudart.so", "libcudadevrt.a")]
    includes = folders("INCLUDES")
    return Toolkit(nvcc, version[1], here, includes, libraries, fingerprint(parts), search_path)
