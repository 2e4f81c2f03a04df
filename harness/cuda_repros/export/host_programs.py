"""The names under which another machine may have the host compiler of a report."""

from typing import NamedTuple

from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.hosts import system_host


class HostPrograms(NamedTuple):
    major: str
    programs: list[str]  # The plainest first.
    is_default: bool  # nvcc takes it here without being told to.

    @property
    def program(self) -> str:
        return self.programs[0]


def host_of(compiler: Compiler) -> HostPrograms:
    host, usual = compiler.host, system_host()
    family, major = host.family, str(host.major)
    program = "clang++" if family == "clang" else "g++"
    # Conda's has the machine's triplet before its name.
    own = [host.path.name] if host.path.name.endswith(("-g++", "-c++", "-clang++")) else []
    is_default = usual is not None and usual.path.resolve() == host.path.resolve()
    return HostPrograms(major, [f"{program}-{major}", *own, program], is_default)
