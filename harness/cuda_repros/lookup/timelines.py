"""From a repro's expectation to the versions, compilers and hosts that fail and pass."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cuda_repros.expect.measurements import (
    Box,
    Point,
    conditions_of,
    exact_axes,
    followed_axis,
    in_order,
    narrowed,
)
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.compilers import NVCC, PTXAS, compiler_order
from cuda_repros.model.conditions import NO_TARGET, Conditions
from cuda_repros.model.expectations import Expectation
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.versions import parse_version
from cuda_repros.system.words import natural_order

Timeline = dict[str, bool]  # Oldest version first; True where it fails.

_AXES = ("toolkit", "driver", "tool_version")
_SETTING = ("shape", "route", "target", "arch", "flags")
_ANY_VALUE = {"route": "sass", "target": NO_TARGET, "arch": "sm_90", "flags": DEFAULT, "host": ""}


class _Block(NamedTuple):
    """Cells of one compiler that were measured, and the parts of them that fail."""

    compiler: str
    axis: str  # The version that the bug follows there.
    names_driver: bool
    box: Box
    failing: list[tuple[Conditions, Box]]


def speaks_for_toolkit(repro: Repro, compiler: str) -> bool:
    """The compiler that it is written for does, and so does a bare ptxas for a bug of ptxas."""
    if compiler == PTXAS == repro.about.stage:
        return True
    return any(recipe.is_written_for(compiler) for recipe in repro.shapes.values())


class Outcomes:
    def __init__(self, repro: Repro, expectation: Expectation) -> None:
        self._all = list(_blocks(repro, expectation))
        own = {name for name in self._names() if speaks_for_toolkit(repro, name)}
        self._own = [block for block in self._all if block.compiler in own]

    def _names(self) -> list[str]:
        return sorted({block.compiler for block in self._all}, key=compiler_order)

    def by_axis(self) -> dict[str, Timeline]:
        blocks = {axis: [one for one in self._own if one.axis == axis] for axis in _AXES}
        # A bug that follows a toolkit or a tool may turn out to depend on the driver as well.
        others = [one for one in self._own if one.axis != "driver" and one.names_driver]
        if any(rule.names_driver for one in others for rule, _ in one.failing):
            blocks["driver"] += others
        return {axis: _timeline(axis, blocks[axis], blocks[axis]) for axis in _AXES}

    def is_bounded_by_driver(self) -> bool:
        return all(rule.names_driver for one in self._own for rule, _ in one.failing)

    def by_compiler(self) -> dict[str, Timeline]:
        """Each by its own releases, or for clang by the toolkit behind it. One that was tried only
        with releases in which no compiler has the bug has not passed, and is left out."""
        blocks = [one for one in self._all if one.axis == "toolkit"]
        timelines = {
            name: _timeline("toolkit", [one for one in blocks if one.compiler == name], blocks)
            for name in self._names()
        }
        showing = {
            parse_version(release)[:2]
            for timeline in timelines.values()
            for release, failed in timeline.items()
            if failed
        }
        return {
            name: timeline
            for name, timeline in timelines.items()
            if any(not showing or parse_version(release)[:2] in showing for release in timeline)
        }

    def by_host(self) -> dict[str, bool]:
        """nvcc's host compilers, with the toolkits that have the bug. True where it shows."""
        blocks = [one for one in self._all if one.compiler == NVCC and one.axis == "toolkit"]
        failing = [part for one in blocks for _, part in one.failing]
        tried = (one.box for one in blocks if _shows(one.box, failing, (*_SETTING, "toolkit")))
        failed = {host for part in failing for host in part["host"]}
        hosts = {host for box in tried for host in box["host"]} - {""}
        return {host: host in failed for host in sorted(hosts, key=natural_order)}


def _blocks(repro: Repro, expectation: Expectation) -> Iterator[_Block]:
    for measured in expectation.measured:
        whole = exact_axes(measured) or exact_axes(_closed(measured, expectation))
        if not whole or measured.only_interpreted:
            continue
        for compiler in whole["compiler"]:
            box = whole | {"compiler": [compiler]}
            axis = followed_axis(repro.about.stage, Point(*(one[0] for one in box.values())))
            parts = [(rule, part) for rule in expectation.fails if (part := narrowed(box, rule))]
            yield _Block(compiler, axis, measured.names_driver, box, parts)


def _closed(block: Conditions, expectation: Expectation) -> Conditions:
    """An axis that a person left open gets every value that a rule names, and one more."""
    axes = block.axes()
    for axis, value in _ANY_VALUE.items():
        named = (one for rule in expectation.fails for one in rule.axes().get(axis, ()))
        axes.setdefault(axis, [value, *(one for one in named if one != INTERPRETED)])
    if shapes := [one for rule in expectation.fails for one in rule.axes().get("shape", ())]:
        axes.setdefault("shape", shapes)
    return conditions_of(axes)


def _timeline(axis: str, blocks: Sequence[_Block], evidence: Iterable[_Block]) -> Timeline:
    """A pass counts only in a setting in which `evidence` shows the bug: a toolkit that has dropped
    the architecture, or that was not tried with the host compiler, has not fixed anything."""
    by_setting: dict[tuple[str, ...], list[Box]] = defaultdict(list)
    for block in evidence:
        for rule, part in block.failing:
            needs_host = block.compiler == NVCC and "host" in rule.plain()
            by_setting[(*_SETTING, "host") if needs_host else _SETTING].append(part)
    telling = (
        block.box
        for block in blocks
        if not by_setting
        or any(
            _shows(block.box, parts, setting if block.compiler == NVCC else _SETTING)
            for setting, parts in by_setting.items()
        )
    )
    failed = {version for block in blocks for _, part in block.failing for version in part[axis]}
    versions = in_order(axis, {version for box in telling for version in box[axis]})
    return {version: version in failed for version in versions}


def _shows(box: Box, failing: Iterable[Box], setting: Sequence[str]) -> bool:
    values = {axis: set(box[axis]) for axis in setting}
    return any(not any(values[axis].isdisjoint(part[axis]) for axis in setting) for part in failing)


def spans(timeline: Timeline, *, failing: bool) -> str:
    runs = (
        list(run) for failed, run in itertools.groupby(timeline, timeline.get) if failed == failing
    )
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def by_outcome(timeline: Timeline) -> str:
    """Such as `fails with 12.6.85 to 13.3.73; passes with 13.4.92`."""
    outcomes = {"fails": spans(timeline, failing=True), "passes": spans(timeline, failing=False)}
    return "; ".join(f"{verb} with {versions}" for verb, versions in outcomes.items() if versions)
