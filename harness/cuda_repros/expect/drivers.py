"""The part that the driver plays in a repro's measurements."""

from collections import defaultdict
from typing import NamedTuple

from cuda_repros.expect.measurements import Measurements, Point
from cuda_repros.model.conditions import parse_driver


class Lane(NamedTuple):
    """The cells of a repro that are recorded as one set."""

    shape: str
    route: str


def lane_of(point: Point) -> Lane:
    return Lane(point.shape, point.route)


def superseded(earlier: Measurements, fresh: Measurements) -> Measurements:
    """The earlier measurements that fresh ones replace, each with its fresh result.

    Those under another driver stay. So does one whose release is known, if a fresh one with no
    release agrees with it.
    """
    by_cell: dict[Point, list[Point]] = defaultdict(list)
    for point in fresh:
        by_cell[point._replace(driver="")].append(point)
    replaced = {}
    for old, failed in earlier.items():
        before = parse_driver(old.driver)
        for new in by_cell.get(old._replace(driver=""), ()):
            now = parse_driver(new.driver)
            adds_nothing = before.release and not now.release and fresh[new] == failed
            if before.may_be(now) and not adds_nothing:
                replaced[old] = fresh[new]
    return replaced


def differing_lanes(measured: Measurements) -> set[Lane]:
    """Those in which some cell passes under one driver and fails under another."""
    first: Measurements = {}
    return {
        lane_of(point)
        for point, failed in measured.items()
        if first.setdefault(point._replace(driver=""), failed) != failed
    }


def driver_bound_lanes(measured: Measurements, stage: str) -> set[Lane]:
    """Those whose results speak only for the drivers measured. The others' speak for any."""
    lanes = {lane_of(point) for point in measured}
    suspected = {lane for lane in lanes if stage == "driver" or lane.route == "jit"}
    return suspected | differing_lanes(measured)
