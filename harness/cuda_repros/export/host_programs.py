"""The names under which another machine may have the host compiler of a report."""

from typing import NamedTuple

from cuda_repros.model.compilers import NVCC
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.hosts import NO_HOST, system_host


class HostPrograms(NamedTuple):
    version: str  # The major one; with the minor, if that is all that sets it apart here.
    programs: list[str]  # The plainest first.
    is_default: bool  # nvcc takes it here without being told to.
    variable: str  # By which run.sh is told.
    glibc: str  # The least minor version, if that matters and the compiler's own does not.

    @property
    def program(self) -> str:
        return self.programs[0]

    @property
    def wanted(self) -> str:
        return f"a g++ with glibc 2.{self.glibc} or later" if self.glibc else self.program


def host_of(compiler: Compiler) -> HostPrograms | None:
    host, usual = compiler.host, system_host()
    if host is NO_HOST:
        return None
    program = "clang++" if host.is_clang else "g++"
    # Conda's has the machine's triplet before its name.
    own = [host.path.name] if host.path.name.endswith(("-g++", "-c++", "-clang++")) else []
    programs = [program, *own] if host.glibc else [f"{program}-{host.major}", *own, program]
    is_default = usual is not None and usual.path.resolve() == host.path.resolve()
    variable = "NVCC_CCBIN" if compiler.name == NVCC else "CLANG"
    is_twin = usual is not None and usual.name == host.name and usual.exact_name != host.exact_name
    version = host.exact_name.removeprefix("gcc-") if is_twin else str(host.major)
    return HostPrograms(version, programs, is_default, variable, host.glibc.partition(".")[2])
