"""Which compilers take part in a build, each seen to work."""

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

import msgspec

from cuda_repros.model.kinds import KINDS, Axis, Product
from cuda_repros.model.matrix import DEFAULT, Matrix
from cuda_repros.model.versions import Version, format_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import toolkit_for_driver
from cuda_repros.toolchain.hosts import WITH_GLIBC, resolve_host
from cuda_repros.toolchain.nvcc import Nvcc
from cuda_repros.toolchain.pairing import UnsupportedHostError, catalogue_compiler, supports
from cuda_repros.toolchain.toolkit import Toolkit


@dataclass
class Lineup:
    """Compilers, and the matrix that they build."""

    matrix: Matrix
    compilers: list[Compiler] = field(default_factory=list)
    unusable: dict[Compiler, str] = field(default_factory=dict)  # With the reason.
    axis: Axis | None = None  # They build only the repros that have it.


def line_up(
    toolkits: Sequence[Toolkit], matrix: Matrix, user_flags: Sequence[str], cache: Cache
) -> Lineup:
    """Every pair of toolkit and host compiler."""
    lineup = Lineup(matrix)
    pairs: dict[tuple[str, str], Compiler] = {}
    for toolkit in toolkits:
        for host in matrix.hosts:
            try:
                compiler = catalogue_compiler(toolkit, cache, host)
            except UnsupportedHostError as error:
                if len(matrix.hosts) == 1:
                    raise
                compiler = error.compiler
                lineup.unusable[compiler] = str(error)
            else:
                _prove_flags(compiler, (user_flags, *matrix.custom_flags.values()), cache)
            twin = pairs.setdefault((toolkit.version, compiler.host.name), compiler)
            if twin.toolkit.bin != toolkit.bin:
                raise UserError(f"{twin.toolkit.location} and {toolkit.nvcc} have the same version")
    lineup.compilers = list(pairs.values())
    return lineup


def line_up_further_hosts(
    toolkits: Sequence[Toolkit], usual: Lineup, axes: Collection[Axis], cache: Cache
) -> list[Lineup]:
    """With each toolkit that supports them. None is installed unless a repro has its axis."""
    lineups = []
    taken = {(compiler.toolkit.version, compiler.host.name) for compiler in usual.compilers}
    for wish in usual.matrix.further_hosts:
        axis: Axis = "glibc" if WITH_GLIBC in wish else "host"
        if axis not in axes:
            continue
        host, lineup = resolve_host(wish), Lineup(usual.matrix, axis=axis)
        for toolkit in toolkits:
            if supports(toolkit, host) and (toolkit.version, host.name) not in taken:
                taken.add((toolkit.version, host.name))
                try:
                    lineup.compilers.append(catalogue_compiler(toolkit, cache, str(host.path)))
                except UnsupportedHostError as error:
                    lineup.compilers.append(error.compiler)
                    lineup.unusable[error.compiler] = str(error)
        lineups.append(lineup)
    return lineups


def _prove_flags(compiler: Nvcc, flag_sets: Iterable[Sequence[str]], cache: Cache) -> None:
    for flags in filter(None, flag_sets):
        if (tried := compiler.try_canary(cache, flags)).summary:
            raise UserError(
                f"nvcc {compiler.toolkit.version} cannot build a trivial file with "
                f"{' '.join(flags)}: {tried.summary}"
            )


def line_up_for_jit(
    toolkits: Sequence[Toolkit],
    matrix: Matrix,
    user_flags: Sequence[str],
    cache: Cache,
    driver: Callable[[], Version],
) -> Lineup:
    """An older toolkit for the kernels' PTX, where this driver refuses the default toolkit's."""
    modules = tuple(kind for kind in matrix.kinds if KINDS[kind].product is Product.MODULE)
    jit_only = msgspec.structs.replace(matrix, kinds=modules, routes=("jit",))
    wanted = DEFAULT in matrix.toolkits and modules and "jit" in matrix.routes
    if wanted and () < driver() < min(toolkit.number[:2] for toolkit in toolkits):
        why = f"This machine's oldest driver compiles PTX up to CUDA {format_version(driver())}"
        try:
            toolkit = toolkit_for_driver(driver())
            lineup = line_up([toolkit], jit_only, user_flags, cache)
        except UserError as error:
            print(f"warning: no JIT cell will run. {why}, and {error}", file=sys.stderr)
        else:
            print(f"{why}: adding JIT cells of {toolkit.version}", file=sys.stderr)
            return lineup
    return Lineup(jit_only)
