"""Fits [[fails]] rules to measurements: few of them, each with few conditions.

The smallest cover by boxes is NP-hard, so this is greedy. Sets of points are bit masks.
"""

import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence

from cuda_repros.expect.measurements import (
    AXES,
    Measurements,
    Point,
    conditions_of,
    followed_axis,
    in_order,
)
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.conditions import VERSION_AXES, Conditions, parse_driver

_Rule = dict[str, frozenset[str]]
_Written = dict[str, tuple[str, ...]]

# Of two axes that separate equally well, the earlier is the likelier cause.
_BY_LIKELIHOOD = ("flags", "arch", "route", "toolkit", "driver", "tool_version", "target", "host")
_SEEDS = 4


def _bounded_axes(stage: str, point: Point) -> tuple[str, ...]:
    # The toolkit's ptxas and the driver's are two programs, so no rule may speak for both.
    by_route = stage == "ptxas" and point.route in ("sass", "jit")
    return (followed_axis(stage, point), *(["route"] if by_route else []))


def fit_rules(measured: Measurements, stage: str) -> list[Conditions]:
    """Rules that hold every failure and no pass. Shapes that fail alike share theirs."""
    parts: dict[tuple[str, str], Measurements] = defaultdict(dict)
    for point in sorted(measured):
        parts[point.compiler, point.shape][point] = measured[point]
    shapes_of: dict[tuple[tuple[str, tuple[str, ...]], ...], list[str]] = defaultdict(list)
    for (compiler, shape), part in parts.items():
        for rule in _Space(part).rules(stage):
            if compiler != NVCC:
                rule["compiler"] = (compiler,)
            shapes_of[tuple(rule.items())].append(shape)
    return [
        conditions_of(dict(rule) | ({"shape": shapes} if any(shapes) else {}))
        for rule, shapes in shapes_of.items()
    ]


def _range(first: str, last: str) -> str:
    return first if first == last else f">={first},<={last}"


class _Space:
    """The measurements of one compiler and shape."""

    def __init__(self, measured: Measurements) -> None:
        self._points = list(measured)
        self._all = (1 << len(measured)) - 1
        self._passes = sum(1 << at for at, failed in enumerate(measured.values()) if not failed)
        self._masks: dict[str, dict[str, int]] = {}
        for axis, column in zip(AXES, zip(*measured, strict=True), strict=True):
            masks = dict.fromkeys(in_order(axis, set(column)), 0)
            for at, value in enumerate(column):
                masks[value] |= 1 << at
            self._masks[axis] = masks
        self._varying = [axis for axis in _BY_LIKELIHOOD if len(self._masks[axis]) > 1]
        self._spare_passes_under_uncertain_drivers()
        for masks in self._masks.values():
            masks.pop("", None)  # No condition on a version admits a cell that has none.

    def _spare_passes_under_uncertain_drivers(self) -> None:
        """A pass with no driver, or no release, stands for each driver that it may have had."""
        own = dict(self._masks["driver"])
        for first, second in itertools.permutations(own, 2):
            if parse_driver(first).may_be(parse_driver(second)):
                self._masks["driver"][first] |= own[second] & self._passes

    def rules(self, stage: str) -> Iterator[_Written]:
        families: dict[tuple[tuple[str, ...], bool], int] = defaultdict(int)
        for at, point in enumerate(self._points):
            if not self._passes >> at & 1:
                bounded = _bounded_axes(stage, point)
                families[bounded, "route" in bounded and point.route == "jit"] |= 1 << at
        for (bounded, _), failures in sorted(families.items(), reverse=True):
            for rule in self._cover(failures, bounded):
                yield from self._written(rule)

    def _held(self, rule: _Rule, without: str = "") -> int:
        held = self._all
        for axis, values in rule.items():
            if axis != without:
                held &= functools.reduce(operator.or_, map(self._masks[axis].__getitem__, values))
        return held

    def _cover(self, failures: int, bounded: tuple[str, ...]) -> list[_Rule]:
        chosen: list[tuple[_Rule, int]] = []
        left = failures
        while left:
            rule = self._best_rule(left, failures, bounded)
            chosen.append((rule, self._held(rule) & failures))
            left &= ~chosen[-1][1]
        # Later rules may together hold all that an earlier one does.
        later = [*itertools.accumulate((held for _, held in chosen[::-1]), operator.or_, initial=0)]
        needed, covered = [], 0
        for (rule, held), after in zip(chosen, later[-2::-1], strict=True):
            if held & ~(covered | after):
                needed.append(rule)
                covered |= held
        return needed

    def _best_rule(self, left: int, failures: int, bounded: tuple[str, ...]) -> _Rule:
        best: _Rule = {}
        best_score = (0, 0)
        for seed in self._seeds(left):
            for rule in self._rules_around(seed, failures, bounded):
                score = ((self._held(rule) & left).bit_count(), -len(rule))
                if score > best_score:
                    best, best_score = rule, score
                if best_score[0] == left.bit_count():
                    return best
        if not best:
            point = " ".join(filter(None, self._points[left.bit_length() - 1]))
            raise ValueError(f"no rule can tell the failure at {point} from a pass")
        return best

    def _seeds(self, left: int) -> list[Point]:
        """Some of these points, spread over the set."""
        starts = (left.bit_length() * step // _SEEDS for step in range(_SEEDS))
        firsts = (start + (left >> start & -(left >> start)).bit_length() - 1 for start in starts)
        return [self._points[at] for at in dict.fromkeys(firsts)]

    def _rules_around(
        self, seed: Point, failures: int, bounded: tuple[str, ...]
    ) -> Iterator[_Rule]:
        """Grown from each set of axes that parts the seed from the passes, small sets first."""
        free = [axis for axis in self._varying if axis not in bounded and getattr(seed, axis)]
        for size in range(len(free) + 1):
            for extra in itertools.combinations(free, size):
                start = {axis: frozenset([getattr(seed, axis)]) for axis in (*bounded, *extra)}
                if not self._held(start) & self._passes:
                    for order in dict.fromkeys([(*bounded, *extra), (*extra, *bounded)]):
                        yield self._grown(dict(start), order, failures, bounded)

    def _grown(
        self, rule: _Rule, order: Sequence[str], failures: int, bounded: tuple[str, ...]
    ) -> _Rule:
        for axis in order:
            reach = self._held(rule, without=axis)
            passes, wanted = reach & self._passes, reach & failures
            if not passes and axis not in bounded:
                del rule[axis]
            else:
                masks = self._masks[axis].items()
                rule[axis] |= {v for v, mask in masks if mask & wanted and not mask & passes}
        return rule

    def _written(self, rule: _Rule) -> list[_Written]:
        written: _Written = {}
        for axis in AXES:
            if axis in rule and axis not in VERSION_AXES:
                written[axis] = tuple(in_order(axis, rule[axis]))
            elif axis in rule and axis != "driver":
                written[axis] = tuple(_range(run[0], run[-1]) for run in self._runs(rule, axis))
        if "driver" not in rule:
            return [written]
        return [written | drivers for drivers in self._written_drivers(rule)]

    def _runs(self, rule: _Rule, axis: str) -> list[list[str]]:
        """Versions that end at failing ones and span those with no pass. Widens the rule."""
        passes = self._held(rule, without=axis) & self._passes
        masks, runs = self._masks[axis], []
        for _, group in itertools.groupby(masks, lambda version: not masks[version] & passes):
            run = list(group)
            if failing := [at for at, version in enumerate(run) if version in rule[axis]]:
                runs.append(run[failing[0] : failing[-1] + 1])
                rule[axis] |= {*runs[-1]}
        return runs

    def _written_drivers(self, rule: _Rule) -> Iterator[_Written]:
        """By CUDA version, which every driver reports, unless two releases of one differ."""
        runs = [list(map(parse_driver, run)) for run in self._runs(rule, "driver")]
        versions = {driver.cuda for run in runs for driver in run}
        alike = {name for name in self._masks["driver"] if parse_driver(name).cuda in versions}
        if not self._held(rule | {"driver": frozenset(alike)}) & self._passes:
            yield {"driver": tuple(_range(run[0].cuda, run[-1].cuda) for run in runs)}
            return
        releases = [[driver.release for driver in run if driver.release] for run in runs]
        if any(releases):
            yield {"driver_release": tuple(_range(run[0], run[-1]) for run in releases if run)}
        if unnamed := [driver.cuda for run in runs for driver in run if not driver.release]:
            yield {"driver": tuple(unnamed)}
