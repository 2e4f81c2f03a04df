"""What was measured, point by point, and which points a rule holds."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from cuda_repros.model.compilers import NVCC
from cuda_repros.model.conditions import (
    NO_TARGET,
    VERSION_AXES,
    Conditions,
    DriverVersion,
    parse_driver,
)
from cuda_repros.model.expectations import Expectation
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.results import CellResult
from cuda_repros.model.versions import Range, Version, parse_version


class Point(NamedTuple):
    """A cell as expectations see it. An axis that plays no part, or is not known, is empty."""

    shape: str
    route: str
    target: str
    arch: str
    flags: str
    host: str
    toolkit: str
    driver: str  # A DriverVersion: one axis, since a release has one CUDA version.
    tool_version: str
    compiler: str = NVCC

    @property
    def interpreted(self) -> bool:
        return self.route == INTERPRETED


AXES = Point._fields
_REQUIRED_AXES = {"route", "target", "arch", "flags", "host", "toolkit"}

Measurements = dict[Point, bool]  # True where the cell failed.
Box = dict[str, list[str]]  # Every combination of these values of each of AXES.


def followed_axis(stage: str, point: Point) -> str:
    """The version that decides whether a bug of this stage shows at this point."""
    if point.driver and (stage == "driver" or (stage == "ptxas" and point.route == "jit")):
        return "driver"
    if point.tool_version and stage in ("library", "sanitizer", "debugger"):
        return "tool_version"
    return "toolkit"


def point_of(cell: CellResult) -> Point:
    return Point(
        cell.shape,
        cell.route,
        cell.target,
        cell.arch,
        cell.flags,
        cell.host,
        cell.toolkit,
        "" if cell.target == NO_TARGET else str(DriverVersion(cell.driver, cell.driver_release)),
        cell.tool_version,
        cell.compiler,
    )


@functools.cache
def _age(version: str) -> list[Version]:
    """Orders drivers, and with them plain versions, which read as drivers with no release."""
    return [parse_version(part) for part in parse_driver(version) if part]


def in_order(axis: str, values: Iterable[str]) -> list[str]:
    if axis in VERSION_AXES:
        return sorted(values, key=_age)
    if axis in ("arch", "target"):
        return sorted(values, key=lambda value: (len(value.rstrip("af")), value))
    return sorted(
        values, key=lambda value: (value not in (DEFAULT, "sass"), value == INTERPRETED, value)
    )


def conditions_of(axes: Mapping[str, Sequence[str]]) -> Conditions:
    written = {axis: values[0] if len(values) == 1 else values for axis, values in axes.items()}
    return msgspec.convert(written, Conditions)


def exact_axes(block: Conditions) -> Box | None:
    """Each axis's values; None for a block that a person wrote with a range or an open axis."""
    axes, plain = block.axes(), block.plain()
    if "driver_release" in axes or not axes.keys() >= _REQUIRED_AXES:
        return None
    try:
        for axis in axes.keys() & VERSION_AXES:
            for value in axes[axis]:
                _age(value)
    except ValueError:
        return None
    for axis in ("arch", "target", "compiler"):
        axes[axis] = list(map(str, plain[axis]))
    return {axis: axes.get(axis, [""]) for axis in AXES}


def box_of(point: Point) -> Box:
    return {axis: [value] for axis, value in zip(AXES, point, strict=True)}


def points_in(box: Box) -> list[Point]:
    return [Point(*values) for values in itertools.product(*box.values())]


def narrowed(box: Box, rule: Conditions) -> Box | None:
    """The part of the box that the rule holds.

    `list` and `show` may not wait for the harness to be compiled, so this repeats its matching.
    A property test holds the two together, and `expect` has the harness confirm what it writes.
    """
    part = dict(box)
    for condition, allowed in rule.plain().items():
        axis = "driver" if condition == "driver_release" else condition
        if condition in VERSION_AXES:
            part[axis] = [value for value in part[axis] if _in_range(condition, value, allowed)]
        else:
            part[axis] = [value for value in part[axis] if value in allowed]
        if not part[axis]:
            return None
    return part


def _in_range(condition: str, value: str, ranges: Sequence[str | Range]) -> bool:
    if condition == "driver":
        value = parse_driver(value).cuda
    elif condition == "driver_release":
        value = parse_driver(value).release
    if not value:
        return False
    version = parse_version(value)
    return any(isinstance(one, Range) and version in one for one in ranges)


def measured_boxes(expectation: Expectation) -> list[Box]:
    boxes = [box for block in expectation.measured if (box := exact_axes(block))]
    if len(boxes) < len(expectation.measured):
        raise ValueError("a [[measured]] block has a range or lacks an axis, so it names no cells")
    return boxes


def read_measurements(expectation: Expectation) -> Measurements:
    measured: Measurements = {}
    for box in measured_boxes(expectation):
        measured |= dict.fromkeys(points_in(box), False)
        for rule in expectation.fails:
            if part := narrowed(box, rule):
                measured |= dict.fromkeys(points_in(part), True)
    return measured
