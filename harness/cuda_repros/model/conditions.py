"""Sets of cells, as expectations write them and as the harness is given them."""

import functools
import re
from typing import NamedTuple

import msgspec

from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.compilers import NVCC, check_compiler
from cuda_repros.model.kinds import DEVICE_ROUTES, INTERPRETED
from cuda_repros.model.versions import Range, parse_range
from cuda_repros.system.errors import did_you_mean

VERSION_AXES = ("toolkit", "driver", "driver_release", "tool_version")
ROUTES = (*DEVICE_ROUTES, "build", "host")
NO_TARGET = "none"

Choice = str | list[str] | None
PlainConditions = dict[str, list[str | Range]]


class DriverVersion(NamedTuple):
    """Written `580.178.04 (CUDA 13.0)`, or `13.0` where the release is not known."""

    cuda: str
    release: str = ""

    def __str__(self) -> str:
        return f"{self.release} (CUDA {self.cuda})" if self.release and self.cuda else self.cuda

    def may_be(self, other: "DriverVersion") -> bool:
        """Whether the two agree in all that is known of both."""
        return all(a == b or not a or not b for a, b in zip(self, other, strict=True))


@functools.cache
def parse_driver(text: str) -> DriverVersion:
    match = re.fullmatch(r"(\S+) \(CUDA (\S+)\)", text)
    return DriverVersion(match[2], match[1]) if match else DriverVersion(text)


class Axes(msgspec.Struct, kw_only=True):
    compiler: Choice = None
    shape: Choice = None
    route: Choice = None
    target: Choice = None
    arch: Choice = None
    flags: Choice = None
    host: Choice = None
    toolkit: Choice = None
    driver: Choice = None
    driver_release: Choice = None
    tool_version: Choice = None

    def axes(self) -> dict[str, list[str]]:
        return {
            axis: [choice] if isinstance(choice, str) else choice
            for axis in Axes.__struct_fields__
            if (choice := getattr(self, axis)) is not None
        }


class Conditions(Axes, kw_only=True, dict=True):
    """A list admits any of its values. An omitted axis admits all, but `compiler` only nvcc."""

    # The drivers named are only those that were tried, and they all gave one result.
    any_driver: bool = False

    def __post_init__(self) -> None:
        self._plain: PlainConditions = _plain(self.axes())
        if self.any_driver:
            self._plain.pop("driver", None)
            self._plain.pop("driver_release", None)

    def plain(self) -> PlainConditions:
        return self._plain

    @property
    def only_interpreted(self) -> bool:
        return self._plain.get("route") == [INTERPRETED]

    @property
    def admits_interpreted(self) -> bool:
        route, target = (
            self._plain.get("route", [INTERPRETED]),
            self._plain.get("target", [NO_TARGET]),
        )
        return INTERPRETED in route and NO_TARGET in target

    @property
    def names_driver(self) -> bool:
        return "driver" in self._plain or "driver_release" in self._plain


def _plain(written: dict[str, list[str]]) -> PlainConditions:
    axes = {"compiler": [NVCC]} | written
    drivers = [parse_driver(text) for text in axes.get("driver", ())]
    if releases := [driver.release for driver in drivers if driver.release]:
        if len(releases) < len(drivers) or "driver_release" in axes:
            raise ValueError("give the release with every `driver`, or else in `driver_release`")
        axes |= {"driver": [driver.cuda for driver in drivers], "driver_release": releases}
    plain = {}
    for axis, values in axes.items():
        if not values:
            raise ValueError(f"`{axis}` is an empty list, which no cell can match")
        plain[axis] = [_plain_value(axis, value) for value in values]
    return plain


def _plain_value(axis: str, value: str) -> str | Range:
    if axis in VERSION_AXES:
        return parse_range(value)
    if axis in ("arch", "target") and value != NO_TARGET:
        return str(parse_architecture(value))
    if axis == "compiler":
        return check_compiler(value)
    if axis == "route" and value not in ROUTES:
        raise ValueError(f"'{value}' is not a route{did_you_mean(value.lower(), ROUTES)}")
    return value
