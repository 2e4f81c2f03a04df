"""In which versions a bug was measured failing, and what that implies for the others."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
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
from cuda_repros.lookup.architectures import Findings, by_architecture
from cuda_repros.lookup.entries import Entry, Status, is_bug, severity
from cuda_repros.lookup.messages import messages_of
from cuda_repros.model.catalogue import FOUND_HERE, Repro, load_catalogue
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.conditions import NO_TARGET, Conditions, parse_driver
from cuda_repros.model.expectations import Expectation, Signature, load_expectation
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.matrix import DEFAULT, load_matrix
from cuda_repros.model.versions import Version, format_version, parse_range, parse_version

Timeline = dict[str, bool]  # Oldest version first; True where it fails.

_SETTING = ("shape", "route", "target", "arch", "flags")
_ANY_VALUE = {"route": "sass", "target": NO_TARGET, "arch": "sm_90", "flags": DEFAULT, "host": ""}
_NEVER_RELEASED = {(12, 7)}
_VERSION_NAMES = {"toolkit": "", "driver": "driver ", "tool_version": "tool "}


class Presence(NamedTuple):
    """Whether a version has a bug; None where its measured neighbours differ or are missing."""

    affected: bool | None
    measured: bool


@dataclass(frozen=True)
class History:
    repro: Repro
    expectation: Expectation
    timelines: dict[str, Timeline]  # By the version that the bug follows there.
    only_some_drivers: bool  # Every measured failure is bounded by the driver.

    @property
    def toolkits(self) -> Timeline:
        return self.timelines["toolkit"]

    @property
    def driver_releases(self) -> Timeline:
        drivers = {parse_driver(name): failed for name, failed in self.timelines["driver"].items()}
        return {driver.release: failed for driver, failed in drivers.items() if driver.release}

    @functools.cached_property
    def architectures(self) -> dict[str, Findings]:
        return by_architecture(self.repro, self.expectation)

    def fails_on(self, axis: str) -> bool:
        return any(self.timelines[axis].values())

    @functools.cached_property
    def status(self) -> Status:
        axis = next(filter(self.fails_on, self.timelines), None)
        if axis is None:
            return "guard" if self.repro.about.effect == "guard" else "unconfirmed"
        newest, failed = [*self.timelines[axis].items()][-1]
        if not failed or (self.only_some_drivers and not [*self.timelines["driver"].values()][-1]):
            return "fixed"
        outdated = axis == "toolkit" and parse_version(newest)[:2] < releases()[-1]
        return "not-retested" if outdated else "live"

    @property
    def is_bug(self) -> bool:
        return is_bug(self.status)

    @property
    def unreported(self) -> bool:
        about = self.repro.about
        return self.status == "live" and about.source == FOUND_HERE and not about.vendor_bug

    @property
    def severity(self) -> int:
        return severity(self.repro.about)

    @functools.cached_property
    def source(self) -> str:
        return (self.repro.folder / self.repro.sources[0]).read_text("utf-8-sig", errors="replace")

    @functools.cached_property
    def entry(self) -> Entry:
        check = f"build/{self.repro.about.stage}"
        printed = (Signature(check, matches=pattern) for pattern in self.repro.prints)
        return Entry(
            self.repro.id,
            self.repro.about,
            self.status,
            self.unreported,
            self.affected(),
            messages_of([*self.expectation.signature, *printed], self.source),
        )

    def affected(self) -> str:
        """Such as `12.4.131 to 12.9.86, 13.2.51; driver 580.178.04 (CUDA 13.0)`."""
        return "; ".join(
            _VERSION_NAMES[axis] + spans(timeline, failing=True)
            for axis, timeline in self.timelines.items()
            if self.fails_on(axis)
        )

    def architecture_facts(self) -> dict[str, str]:
        """Such as `sm_80, sm_86 (interpreted)`, and what the toolkits do there."""
        alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for arch, found in self.architectures.items():
            alike["measured", by_outcome(found.measured)].append(arch)
            alike["interpreted", by_outcome(found.interpreted)].append(arch)
        measured_first = sorted(alike.items(), key=lambda fact: fact[0][0] != "measured")
        return {
            f"{', '.join(archs)} ({how})": text for (how, text), archs in measured_first if text
        }

    def presence(self, toolkit: Version, arch: str = "") -> Presence:
        """On an architecture, what was interpreted fills in for what was not measured."""
        presence = presence_in(self.architectures[arch].both if arch else self.toolkits, toolkit)
        if not presence.measured and self.lacks_feature(toolkit):
            return Presence(False, measured=False)
        return presence

    def lacks_feature(self, toolkit: Version) -> bool:
        """Whether the repro's code needs what this toolkit does not have."""
        needs = [parse_range(shape.requires.toolkit) for shape in self.repro.shapes.values()]
        return all((*toolkit, 1 << 20) < need.start or toolkit >= need.below for need in needs)

    def untested(self) -> dict[str, bool | None]:
        """The releases with no measurement, and what is presumed of each."""
        presences = {format_version(release): self.presence(release) for release in releases()}
        return {name: one.affected for name, one in presences.items() if not one.measured}


def presence_in(timeline: Timeline, version: Version) -> Presence:
    measured = {parse_version(name): failed for name, failed in timeline.items()}
    if same := [failed for known, failed in measured.items() if known[: len(version)] == version]:
        return Presence(same[-1], measured=True)
    older = [failed for known, failed in measured.items() if known < version]
    newer = [failed for known, failed in measured.items() if known > version]
    agree = older and newer and older[-1] == newer[0]
    return Presence(older[-1] if agree else None, measured=False)


@functools.cache
def releases() -> list[Version]:
    """Every major.minor from the oldest to the newest toolkit of the nightly matrix."""
    nightly = sorted(parse_version(name)[:2] for name in load_matrix("nightly").toolkits)
    between = {
        (major, minor)
        for (major, first), (next_major, last) in itertools.pairwise(nightly)
        if major == next_major
        for minor in range(first, last)
    }
    return sorted(between - _NEVER_RELEASED | {*nightly})


def spans(timeline: Timeline, *, failing: bool) -> str:
    runs = (
        list(run) for failed, run in itertools.groupby(timeline, timeline.get) if failed == failing
    )
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def by_outcome(timeline: Timeline) -> str:
    """Such as `fails with 12.6.85 to 13.3.73; passes with 13.4.92`."""
    outcomes = {"fails": spans(timeline, failing=True), "passes": spans(timeline, failing=False)}
    return "; ".join(f"{verb} with {versions}" for verb, versions in outcomes.items() if versions)


def load_histories(roots: Sequence[Path], only: Sequence[str]) -> list[History]:
    return list(map(load_history, load_catalogue(roots, only)))


def load_history(repro: Repro) -> History:
    expectation = load_expectation(repro.expected_file)
    boxes: dict[str, list[Box]] = {axis: [] for axis in _VERSION_NAMES}
    failing: dict[str, list[Box]] = {axis: [] for axis in _VERSION_NAMES}
    under_drivers, under_any_driver = [], False
    for block in expectation.measured:
        box = exact_axes(block) or exact_axes(_closed(block, expectation))
        if not box or NVCC not in box["compiler"] or block.only_interpreted:
            continue
        box["compiler"] = [NVCC]
        axis = followed_axis(repro.about.stage, Point(*(values[0] for values in box.values())))
        parts = [(rule, part) for rule in expectation.fails if (part := narrowed(box, rule))]
        boxes[axis].append(box)
        failing[axis] += (part for _, part in parts)
        under_any_driver |= any(not rule.names_driver for rule, _ in parts)
        if axis != "driver" and block.names_driver:
            under_drivers.append((box, parts))
    # A bug that follows a toolkit or a tool may turn out to depend on the driver as well.
    if any(rule.names_driver for _, parts in under_drivers for rule, _ in parts):
        boxes["driver"] += (box for box, _ in under_drivers)
        failing["driver"] += (part for _, parts in under_drivers for _, part in parts)
    timelines = {axis: _timeline(axis, boxes[axis], failing[axis]) for axis in boxes}
    only_some_drivers = bool(failing["driver"]) and not under_any_driver
    return History(repro, expectation, timelines, only_some_drivers)


def _closed(block: Conditions, expectation: Expectation) -> Conditions:
    """An axis that a person left open gets every value that a rule names, and one more."""
    axes = block.axes()
    for axis, value in _ANY_VALUE.items():
        named = (one for rule in expectation.fails for one in rule.axes().get(axis, ()))
        axes.setdefault(axis, [value, *(one for one in named if one != INTERPRETED)])
    if shapes := [one for rule in expectation.fails for one in rule.axes().get("shape", ())]:
        axes.setdefault("shape", shapes)
    return conditions_of(axes)


def _timeline(axis: str, boxes: Sequence[Box], failing: Sequence[Box]) -> Timeline:
    # A pass counts only in a setting that shows the bug: a toolkit that has dropped the
    # architecture, or whose PTX the driver could not run, has not fixed anything.
    telling = [box for box in boxes if not failing or any(_meet(box, part) for part in failing)]
    failed = {version for part in failing for version in part[axis]}
    versions = in_order(axis, {version for box in telling for version in box[axis]})
    return {version: version in failed for version in versions}


def _meet(first: Box, second: Box) -> bool:
    return not any({*first[axis]}.isdisjoint(second[axis]) for axis in _SETTING)
