"""Host compilers: the system's, one named by the user, or a GCC from conda-forge."""

import functools
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.environments import conda_environment
from cuda_repros.toolchain.platforms import conda_compiler, conda_package
from cuda_repros.toolchain.toolkit import ask, fingerprint


@dataclass(frozen=True, eq=False)
class HostCompiler:
    path: Path
    name: str  # Family and major version, as expectations know it: gcc-12.
    version: str
    fingerprint: str

    @property
    def is_clang(self) -> bool:
        return self.name.startswith("clang")


@functools.cache
def open_host(path: Path) -> HostCompiler:
    banner = ask(path, "--version").stdout
    version = ask(path, "-dumpfullversion", "-dumpversion").stdout.strip()
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        raise UserError(f"{path} is neither GCC nor Clang")
    family = "clang" if "clang" in banner else "gcc"
    backend = Path(ask(path, "-print-prog-name=cc1plus").stdout.strip())
    identity = banner + fingerprint([path, backend])
    return HostCompiler(path, f"{family}-{version.split('.')[0]}", version, identity)


def system_host(program: str = "g++") -> HostCompiler | None:
    found = shutil.which(program)
    return open_host(Path(found).absolute()) if found else None


def gcc_packages(major: int) -> list[str]:
    """With the oldest glibc that clusters use."""
    return [conda_package("gxx_impl", f"{major}.*"), conda_package("sysroot", "2.28.*")]


def install_gcc(major: int) -> HostCompiler:
    prefix = conda_environment(f"gcc-{major}", gcc_packages(major))
    if compiler := conda_compiler(prefix):
        return open_host(compiler)
    raise UserError(f"{prefix} has lost its compiler; delete the folder and try again")


def resolve_host(wish: str) -> HostCompiler:
    """`wish` is gcc-N, which is installed if need be, conda-gcc-N, or a program's name or path."""
    if gcc := re.fullmatch(r"conda-gcc-(\d+)", wish):
        return install_gcc(int(gcc[1]))
    if gcc := re.fullmatch(r"(?:gcc|g\+\+)-(\d+)", wish):
        return system_host(f"g++-{gcc[1]}") or install_gcc(int(gcc[1]))
    if host := system_host(wish):
        return host
    raise UserError(f"the host compiler '{wish}' is neither gcc-N nor a program on this machine")
