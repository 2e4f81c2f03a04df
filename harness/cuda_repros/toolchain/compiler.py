"""A toolkit with a host compiler that is seen to work with it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.results import CompilerInfo
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.diagnostics import read_outcome
from cuda_repros.toolchain.headers import LIST_HEADERS
from cuda_repros.toolchain.hosts import HostCompiler, install_gcc, resolve_host, system_host
from cuda_repros.toolchain.toolkit import Toolkit

_CANARY = "#include <cmath>\n__global__ void canary(float* x) { *x = std::sqrt(*x); }\n"


@dataclass(frozen=True, eq=False)
class Compiler:
    toolkit: Toolkit
    host: HostCompiler

    @functools.cached_property
    def key(self) -> str:
        return key_of(self.toolkit.fingerprint, self.host.fingerprint)

    @property
    def command(self) -> list[str]:
        return [str(self.toolkit.nvcc), "-ccbin", str(self.host.path)]

    def info(self) -> CompilerInfo:
        toolkit, host = self.toolkit, self.host
        return CompilerInfo(
            toolkit.version, str(toolkit.nvcc), host.name, str(host.path), host.version
        )

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        *,
        cpu_seconds: int = 120,
        env: Mapping[str, str] | None = None,
    ) -> Step:
        """One capped nvcc call in `folder`, which must be private: temporaries go there too."""
        command = [*self.command, "-v", *arguments]
        finished = run_capped(command, folder, cpu_seconds=cpu_seconds, env=env)
        return Step(read_outcome(finished, folder), cpu_seconds=finished.cpu_seconds)

    def try_canary(self, cache: Cache, flags: Sequence[str] = ()) -> BuildOutcome:
        """Builds a file that has no bug, to tell a bad set-up or flag from a finding."""

        def build(folder: Path) -> Step:
            (folder / "canary.cu").write_text(_CANARY)
            return self.run([*flags, "-c", "canary.cu"], folder, env=LIST_HEADERS)

        return cache.perform(key_of(self.key, _CANARY, tuple(flags)), build, flags).outcome


class UnsupportedHostError(UserError):
    def __init__(self, compiler: Compiler, outcome: BuildOutcome) -> None:
        super().__init__(
            f"nvcc {compiler.toolkit.version} cannot build a trivial file with "
            f"{compiler.host.name}: {outcome.summary}"
        )
        self.compiler = compiler


def working_compiler(toolkit: Toolkit, cache: Cache, host: str = DEFAULT) -> Compiler:
    """By default the system's g++ or, where the toolkit refuses it, the newest GCC it accepts."""
    if host != DEFAULT:
        compiler = Compiler(toolkit, resolve_host(host))
    elif (system := system_host()) and Compiler(toolkit, system).try_canary(cache).status == "ok":
        return Compiler(toolkit, system)
    else:
        compiler = Compiler(toolkit, install_gcc(toolkit.newest_gcc()))
    outcome = compiler.try_canary(cache)
    if outcome.status == "error":
        raise UserError(f"nvcc {toolkit.version} does not work: {outcome.summary}")
    if outcome.status != "ok":
        raise UnsupportedHostError(compiler, outcome)
    return compiler
