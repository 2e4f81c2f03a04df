"""The exact cover of a set of points by cartesian blocks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from cuda_repros.expect.measurements import AXES, Box, Point, in_order
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.conditions import parse_driver

_Product = tuple[frozenset[str], ...]

# Which axis is joined first decides how many blocks there are, so several orders are tried.
_JOIN_ORDERS = (
    ("driver", "toolkit", "flags", "arch"),
    ("toolkit", "flags", "arch", "driver"),
    ("flags", "arch", "driver", "toolkit"),
    ("arch", "driver", "toolkit", "flags"),
)
_JOINED_LAST = ("shape", "route", "host", "target", "tool_version", "compiler")


def exact_cover(points: Iterable[Point]) -> list[Box]:
    """Few blocks that hold each of the points, and nothing else, without the axes left unsaid."""
    single = [tuple(frozenset([value]) for value in point) for point in sorted(points)]
    products = min((_joined(single, order + _JOINED_LAST) for order in _JOIN_ORDERS), key=len)
    blocks = [
        {
            axis: in_order(axis, values)
            for axis, values in zip(AXES, product, strict=True)
            if "" not in values and (axis, values) != ("compiler", frozenset([NVCC]))
        }
        for product in products
    ]
    return sorted(blocks, key=repr)


def _joined(products: list[_Product], order: Sequence[str]) -> list[_Product]:
    for at in map(AXES.index, order):
        groups: dict[tuple[_Product, int], set[str]] = defaultdict(set)
        for product in products:
            groups[product[:at] + product[at + 1 :], _detail(min(product[at]))] |= product[at]
        products = [(*rest[:at], frozenset(own), *rest[at:]) for (rest, _), own in groups.items()]
    return products


def _detail(value: str) -> int:
    """A block cannot list "none" beside real values, or a driver with a release beside none."""
    if not value:
        return 0
    return 2 if parse_driver(value).release else 1
