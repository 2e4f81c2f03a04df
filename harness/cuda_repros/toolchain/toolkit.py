"""One CUDA toolkit, as its nvcc describes it."""

import functools
import re
import shlex
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import compiler_environment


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


@dataclass(frozen=True, eq=False)
class Toolkit:
    nvcc: Path
    version: str
    bin: Path  # Where the real nvcc is, behind any wrapper.
    include_folders: tuple[Path, ...]
    library_folders: tuple[Path, ...]
    fingerprint: str

    @property
    def number(self) -> Version:
        return parse_version(self.version)

    @functools.cached_property
    def architectures(self) -> list[str]:
        return ask(self.nvcc, "--list-gpu-code").stdout.split()

    def supports(self, architecture: Architecture) -> bool:
        if not architecture.suffix:
            return str(architecture) in self.architectures
        return _accepts(self.nvcc, f"-arch={architecture}")  # The list omits `a` and `f` targets.

    @functools.cached_property
    def runtime_library(self) -> Path:
        name = f"libcudart.so.{self.number[0]}"
        for folder in (*self.library_folders, Path("/usr/lib/x86_64-linux-gnu")):
            if (folder / name).exists():
                return folder / name
        raise UserError(f"the toolkit of {self.nvcc} has no {name}")

    def newest_gcc(self) -> int:
        for folder in (*self.include_folders, Path("/usr/include")):
            header = folder / "crt/host_config.h"
            if header.exists() and (limit := re.search(r"__GNUC__ > (\d+)", header.read_text())):
                return int(limit[1])
        raise UserError(f"the toolkit of {self.nvcc} has no crt/host_config.h")


@functools.cache
def _accepts(nvcc: Path, flag: str) -> bool:
    return "nvcc fatal" not in ask(nvcc, "-dryrun", "-ptx", flag, "probe.cu").stdout


@functools.cache
def open_toolkit(nvcc: Path) -> Toolkit:
    version = re.search(r"release [\d.]+, V([\d.]+)", ask(nvcc, "--version").stdout)
    if not version:
        raise UserError(f"{nvcc} is not nvcc: its --version names no CUDA release")
    plan = ask(nvcc, "-dryrun", "-ptx", "probe.cu").stdout
    settings = dict(re.findall(r"^#\$ (\w+)=(.*)$", plan, re.MULTILINE))
    here = Path(settings.get("_HERE_", nvcc.resolve().parent)).resolve()

    def folders(setting: str) -> tuple[Path, ...]:
        return tuple(Path(word[2:]).resolve() for word in shlex.split(settings.get(setting, "")))

    libraries = folders("LIBRARIES")
    programs = ("nvcc", "nvcc.profile", "cudafe++", "ptxas", "nvlink", "fatbinary")
    parts = [nvcc, *(here / name for name in programs), *sorted(here.parent.glob("nvvm/*/*"))]
    parts += [folder / name for folder in libraries for name in ("libcudart.so", "libcudadevrt.a")]
    return Toolkit(nvcc, version[1], here, folders("INCLUDES"), libraries, fingerprint(parts))
