"""In which versions a bug was measured failing, and what that implies for the others."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cuda_repros.lookup.architectures import Findings, by_architecture
from cuda_repros.lookup.entries import Entry, Status, is_bug, severity
from cuda_repros.lookup.messages import messages_of
from cuda_repros.lookup.timelines import Outcomes, Timeline, by_outcome, spans
from cuda_repros.model.catalogue import FOUND_HERE, Repro, load_catalogue
from cuda_repros.model.compilers import CLANG, NVCC, NVRTC, family_of
from cuda_repros.model.conditions import parse_driver
from cuda_repros.model.expectations import Expectation, Signature, load_expectation
from cuda_repros.model.matrix import load_matrix
from cuda_repros.model.versions import Version, format_version, parse_range, parse_version

_NEVER_RELEASED = {(12, 7)}


class Presence(NamedTuple):
    """Whether a version has a bug; None where its measured neighbours differ or are missing."""

    affected: bool | None
    measured: bool


@dataclass(frozen=True)
class History:
    repro: Repro
    expectation: Expectation

    @functools.cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.repro, self.expectation)

    @functools.cached_property
    def timelines(self) -> dict[str, Timeline]:
        """By the version that the bug follows there."""
        return self._outcomes.by_axis()

    @functools.cached_property
    def compilers(self) -> dict[str, Timeline]:
        return self._outcomes.by_compiler()

    @functools.cached_property
    def hosts(self) -> dict[str, bool]:
        return self._outcomes.by_host()

    @property
    def needed_hosts(self) -> list[str]:
        """Empty unless another host compiler was seen not to show the bug."""
        if all(self.hosts.values()):
            return []
        return [host for host, fails in self.hosts.items() if fails]

    @property
    def compiler(self) -> str:
        """The one that it is written for."""
        names = [recipe.compilers[0] for recipe in self.repro.shapes.values()]
        return NVCC if NVCC in names else names[0]

    @property
    def is_in_clang(self) -> bool:
        return family_of(self.compiler) == CLANG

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
        if self.is_in_clang and axis == "toolkit":
            clangs = [one for name, one in self.compilers.items() if family_of(name) == CLANG]
            return "live" if any(clangs[-1].values()) else "fixed"
        if self.fails_on("driver") and self._outcomes.is_bounded_by_driver():
            failed &= [*self.timelines["driver"].values()][-1]
        if not failed:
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
        checks = (one.check for one in self.expectation.signature if one.check.startswith("build/"))
        check = next(checks, f"build/{self.repro.about.stage}")
        printed = (Signature(check, matches=pattern) for pattern in self.repro.prints)
        return Entry(
            self.repro.id,
            self.repro.about,
            self.status,
            self.unreported,
            self.affected(),
            {name: spans(timeline, failing=True) for name, timeline in self.compilers.items()},
            self.needed_hosts,
            messages_of([*self.expectation.signature, *printed], self.source),
        )

    def affected(self) -> str:
        """Such as `12.4.131 to 12.9.86, 13.2.51; driver 580.178.04 (CUDA 13.0)`."""
        names = {"toolkit": "", "driver": "driver ", "tool_version": "tool "}
        if self.is_in_clang:
            names["toolkit"] = f"{self.compiler} with "
        elif self.compiler == NVRTC:
            names["toolkit"] = "NVRTC "
        if self.repro.about.stage == "library":
            names["tool_version"] = "library "
        return "; ".join(
            names[axis] + spans(timeline, failing=True)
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


def load_histories(roots: Sequence[Path], only: Sequence[str]) -> list[History]:
    return list(map(load_history, load_catalogue(roots, only)))


def load_history(repro: Repro) -> History:
    return History(repro, load_expectation(repro.expected_file))
