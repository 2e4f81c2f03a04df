"""Gives a toolkit's nvcc a host compiler that is seen to work with it."""

import sys

from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.hosts import install_gcc, resolve_host, system_host
from cuda_repros.toolchain.nvcc import Nvcc
from cuda_repros.toolchain.toolkit import Toolkit


class UnsupportedHostError(UserError):
    def __init__(self, compiler: Nvcc, outcome: BuildOutcome) -> None:
        super().__init__(
            f"nvcc {compiler.toolkit.version} cannot build a trivial file with "
            f"{compiler.host.name}: {outcome.summary}"
        )
        self.compiler = compiler


def working_compiler(toolkit: Toolkit, cache: Cache, host: str = DEFAULT) -> Nvcc:
    """By default the system's g++ or, where the toolkit refuses it, the newest GCC it accepts."""
    if host != DEFAULT:
        return _proved(Nvcc(toolkit, resolve_host(host)), cache)
    if system := system_host():
        compiler = Nvcc(toolkit, system)
        if compiler.try_canary(cache).status == "ok":
            return compiler
    return _proved(Nvcc(toolkit, install_gcc(toolkit.newest_gcc())), cache)


def catalogue_compiler(toolkit: Toolkit, cache: Cache, host: str = DEFAULT) -> Nvcc:
    """As `working_compiler`, but the default host is one that can build every repro."""
    compiler = working_compiler(toolkit, cache, host)
    major = int(compiler.host.version.partition(".")[0])
    # The first GCC with that default is also the first with enough of C++20.
    if host != DEFAULT or compiler.defaults_to_cxx17 or major >= toolkit.newest_gcc():
        return compiler
    try:
        return _proved(Nvcc(toolkit, install_gcc(toolkit.newest_gcc())), cache)
    except UserError as error:
        print(f"warning: going on with {compiler.host.name}, as {error}", file=sys.stderr)
        return compiler


def _proved(compiler: Nvcc, cache: Cache) -> Nvcc:
    outcome = compiler.try_canary(cache)
    if outcome.status == "error":
        raise UserError(
            f"nvcc {compiler.toolkit.version} does not work with {compiler.host.path}: "
            f"{outcome.summary}"
        )
    if outcome.status != "ok":
        raise UnsupportedHostError(compiler, outcome)
    return compiler
