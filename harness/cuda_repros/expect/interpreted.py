"""Records what the interpreter did beside what GPUs did. What holds for those never changes."""

from collections.abc import Collection, Sequence

from cuda_repros.expect.drivers import Lane, lane_of
from cuda_repros.expect.measurements import Measurements, Point, box_of, conditions_of, narrowed
from cuda_repros.expect.rules import fit_rules
from cuda_repros.model.conditions import NO_TARGET, Conditions
from cuda_repros.model.kinds import INTERPRETED


def split(measured: Measurements) -> tuple[Measurements, Measurements]:
    """What was measured, and what was interpreted."""
    interpreted = {point: failed for point, failed in measured.items() if point.interpreted}
    return {point: measured[point] for point in measured if not point.interpreted}, interpreted


def settled_by_gpus(measured: Measurements, driver_bound: Collection[Lane]) -> Measurements:
    """The interpreted points whose code a GPU of that architecture ran, with the GPU's result."""
    return {
        point._replace(route=INTERPRETED, target=NO_TARGET, driver=""): failed
        for point, failed in measured.items()
        if point.route == "sass"
        and point.target == point.arch
        and lane_of(point) not in driver_bound
    }


def with_interpreted(
    rules: Sequence[Conditions], measured: Measurements, interpreted: Measurements, stage: str
) -> list[Conditions]:
    """A GPU's rule takes the route in where it fits. The other failures get rules of their own."""
    if not interpreted:
        return list(rules)
    left, shared = dict(interpreted), []
    for rule in rules:
        routes = [route for route in rule.axes().get("route", ()) if route != INTERPRETED]
        wider = _by_routes(rule, [*routes, INTERPRETED]) if "sass" in routes else rule
        held = _held_by(wider, interpreted)
        if held and all(interpreted[point] for point in held):
            shared.append(wider)
            left = {point: failed for point, failed in left.items() if point not in held}
        elif held and not routes:
            own = {point.route for point in _held_by(rule, measured)}
            shared.append(_by_routes(rule, ["sass", "jit", *sorted(own - {"sass", "jit"})]))
        else:
            shared.append(_by_routes(rule, routes) if routes else rule)
    return [*shared, *(_by_routes(rule, [INTERPRETED]) for rule in fit_rules(left, stage))]


def _by_routes(rule: Conditions, routes: Sequence[str]) -> Conditions:
    return conditions_of(rule.axes() | {"route": routes})


def _held_by(rule: Conditions, points: Measurements) -> set[Point]:
    return {point for point in points if narrowed(box_of(point), rule)}
