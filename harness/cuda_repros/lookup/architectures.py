"""On which architectures a bug shows: what was measured, and apart from it what was interpreted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from cuda_repros.expect.measurements import Box, exact_axes, in_order, narrowed
from cuda_repros.lookup.timelines import speaks_for_toolkit
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.expectations import Expectation
from cuda_repros.model.kinds import INTERPRETED


@dataclass
class Findings:
    """Of one architecture, by toolkit, oldest first: True where it fails. None is in both."""

    measured: dict[str, bool] = field(default_factory=dict)
    interpreted: dict[str, bool] = field(default_factory=dict)

    @property
    def both(self) -> dict[str, bool]:
        both = self.interpreted | self.measured
        return {toolkit: both[toolkit] for toolkit in in_order("toolkit", both)}


def by_architecture(repro: Repro, expectation: Expectation) -> dict[str, Findings]:
    """Of the toolkit's own code. Empty where nothing failed, or no architecture plays a part."""
    boxes = list(_boxes(repro, expectation))
    failing = [part for box in boxes for rule in expectation.fails if (part := narrowed(box, rule))]
    # A pass counts only for a shape and flags that show the bug somewhere.
    telling = {setting for part in failing for setting in _settings(part)}
    seen: dict[tuple[str, bool], dict[str, bool]] = defaultdict(dict)
    for failed, parts in ((False, boxes), (True, failing)):
        for part in parts:
            if telling & _settings(part):
                for arch in part["arch"]:
                    results = seen[arch, part["route"] == [INTERPRETED]]
                    results |= dict.fromkeys(part["toolkit"], failed)
    found = {}
    for arch in in_order("arch", {arch for arch, _ in seen}):
        measured, interpreted = seen[arch, False], seen[arch, True]
        found[arch] = Findings(
            {name: measured[name] for name in in_order("toolkit", measured)},
            {
                name: interpreted[name]
                for name in in_order("toolkit", interpreted.keys() - measured)
            },
        )
    return found


def _boxes(repro: Repro, expectation: Expectation) -> Iterator[Box]:
    if repro.about.stage in ("driver", "library", "sanitizer", "debugger"):
        return
    recipes = repro.shapes.values()
    if not any(one.needs_gpu or one.architectures or "arch" in one.swept for one in recipes):
        return
    for block in expectation.measured:
        box = exact_axes(block)
        if box and (own := [name for name in box["compiler"] if speaks_for_toolkit(repro, name)]):
            box["compiler"] = own
            # Through the JIT, the architecture is only the dialect of the PTX.
            yield from (box | {"route": [route]} for route in box["route"] if route != "jit")


def _settings(box: Box) -> set[tuple[str, str]]:
    return {(shape, flags) for shape in box["shape"] for flags in box["flags"]}
