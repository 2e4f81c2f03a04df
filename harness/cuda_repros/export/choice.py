"""Which of a repro's measured failures is exported, and the compiler here that repeats it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from cuda_repros.expect.measurements import Measurements, Point, exact_axes, read_measurements
from cuda_repros.lookup.history import History
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.compilers import NVCC, check_compiler, compiler_order, is_one_of
from cuda_repros.model.matrix import DEFAULT, FLAG_SETS
from cuda_repros.model.versions import parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.choosing import open_compiler, resolve_release
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import find_toolkits
from cuda_repros.toolchain.hosts import from_conda, resolve_host, system_host
from cuda_repros.toolchain.pairing import catalogue_compiler
from cuda_repros.toolchain.parts import KINDS
from cuda_repros.toolchain.toolkit import Release, Toolkit


@dataclass(frozen=True)
class Wishes:
    toolkits: Sequence[str] = ()
    arch: str | None = None
    compiler: str | None = None
    host: str | None = None


@dataclass(frozen=True)
class Choice:
    measured: Measurements  # Within the wishes.
    point: Point | None  # None where no failure was measured.
    shape: str
    compiler: Compiler
    needs_host: bool

    @property
    def should_fail(self) -> bool | None:
        """None where the compiler here was not measured."""
        if not self.point or self.point.interpreted:
            return None
        point, host = self.point._replace(toolkit=self.compiler.toolkit.version), self.compiler.host
        if self.needs_host and point.host not in (host.name, host.exact_name):
            point = point._replace(host=host.exact_name)
        return self.measured.get(point)


def choose(history: History, shape: str, wishes: Wishes) -> Choice:
    """`shape` is empty where any will do."""
    shapes = {name: one for name, one in history.repro.shapes.items() if shape in ("", name)}
    if wishes.compiler:
        wish = check_compiler(wishes.compiler)
        shapes = {name: one for name, one in shapes.items() if is_one_of(wish, one.compilers)}
        if not shapes:
            raise UserError(f"{wish} cannot build {history.repro.id}")
    measured = {
        point: failed
        for point, failed in _measurements(history).items()
        if point.shape in shapes and point.flags in FLAG_SETS and wishes.arch in (None, point.arch)
    }
    failures = [point for point, failed in measured.items() if failed]
    name = _compiler_name(failures, shapes, wishes.compiler)
    named = [resolve_release(name, wish) for wish in wishes.toolkits]
    at_hand = {one.version: one for one in named or ([] if name in KINDS else find_toolkits())}
    point = _plainest(
        [one for one in failures if one.compiler == name], list(at_hand), list(shapes)
    )
    shape = point.shape if point else next(iter(shapes))

    if point and point.toolkit in at_hand:
        release = at_hand[point.toolkit]
    elif named:
        release = named[-1]
    else:  # A part is small enough to be installed.
        release = resolve_release(name, point.toolkit if point and name in KINDS else DEFAULT)
    needs_host = bool(point and name == NVCC and _needs_its_host(point, measured, shapes[shape]))
    host = wishes.host or (_wish_for(point.host) if point and needs_host else DEFAULT)
    return Choice(measured, point, shape, _open(name, release, host), needs_host)


def _measurements(history: History) -> Measurements:
    """A block that a person wrote with a range or an open axis names no cell to export."""
    exact = [block for block in history.expectation.measured if exact_axes(block)]
    return read_measurements(msgspec.structs.replace(history.expectation, measured=exact))


def _compiler_name(failures: Sequence[Point], shapes: dict[str, Recipe], wish: str | None) -> str:
    """Unless another is wished for, one that the repro was written for."""
    wish = wish and check_compiler(wish)
    fitting = [one for one in failures if not wish or is_one_of(one.compiler, [wish])]

    def strangeness(point: Point) -> tuple[object, ...]:
        is_own = shapes[point.shape].is_written_for(point.compiler)
        return not is_own, point.interpreted, compiler_order(point.compiler)

    if fitting:
        return min(fitting, key=strangeness).compiler
    return wish or next(iter(shapes.values())).compilers[0]


def _usual_hosts() -> tuple[str, ...]:
    host = system_host()
    return (host.name, host.exact_name) if host else ()


def _plainest(failures: Sequence[Point], at_hand: list[str], shapes: list[str]) -> Point | None:
    usual_hosts = _usual_hosts()

    def plainness(point: Point) -> tuple[object, ...]:
        return (
            not point.interpreted,
            point.toolkit in at_hand,
            point.host in usual_hosts,
            # Another release of the system's own GCC is the hardest one to come by.
            point.host.partition(".")[0] not in usual_hosts,
            point.route != "jit",
            point.arch == point.target,
            point.flags == DEFAULT,
            parse_version(point.toolkit),
            -shapes.index(point.shape),
            point.arch,
            point.host.startswith("gcc"),
        )

    return max(failures, key=plainness, default=None)


def _needs_its_host(point: Point, measured: Measurements, recipe: Recipe) -> bool:
    is_swept = any(axis.startswith(("host", "glibc")) for axis in recipe.swept)
    if is_swept and point.host not in _usual_hosts():
        return True
    twins = (failed for one, failed in measured.items() if one._replace(host=point.host) == point)
    return not all(twins)


def _wish_for(host: str) -> str:
    """The system's GCC of that major version may be another release."""
    if not (exact := re.fullmatch(r"(gcc-\d+)\.\d+", host)):
        return host
    if host in _usual_hosts():
        return DEFAULT
    return exact[1] if resolve_host(exact[1]).exact_name == host else from_conda(exact[1])


def _open(name: str, release: Release, host: str) -> Compiler:
    if name == NVCC and isinstance(release, Toolkit):
        return catalogue_compiler(release, Cache(), host)
    return open_compiler(name, release, host)
