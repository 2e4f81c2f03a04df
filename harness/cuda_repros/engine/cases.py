"""A case is sources and an oracle. A repro is a case with a story."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from cuda_repros.engine.assertions import Assertion
from cuda_repros.engine.oracles import IT_BUILDS, Oracle
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import Recipe, Repro
from cuda_repros.model.expectations import load_expectation
from cuda_repros.model.ptx import target_of
from cuda_repros.model.versions import Version, parse_range
from cuda_repros.toolchain.sources import Sources


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    sources: Sources
    oracle: Oracle
    shapes: Mapping[str, Recipe]  # The only shape of a plain case is named "".
    assumes_cxx17: bool = False  # Where its flags name no standard.
    expected_file: Path | None = None
    in_ptx: Mapping[str, Sources] = field(default_factory=dict)  # Of the shapes that are.

    def sources_of(self, shape: str) -> Sources:
        return self.in_ptx.get(shape, self.sources)

    @functools.cached_property
    def identity(self) -> str:
        return self.sources.code_key + self.oracle.identity

    @functools.cached_property
    def taken_since(self) -> dict[tuple[str, str], Version]:
        """By shape and compiler, the oldest release that was measured."""
        oldest: dict[tuple[str, str], Version] = {}
        blocks = load_expectation(self.expected_file).measured if self.expected_file else []
        for axes in (block.axes() for block in blocks):
            first = min(parse_range(one).start for one in axes.get("toolkit", [">=0"]))
            for key in itertools.product(axes.get("shape", self.shapes), axes.get("compiler", ())):
                oldest[key] = min(first, oldest.get(key, first))
        return oldest


def case_of(repro: Repro) -> Case:
    sources, shapes, in_ptx = Sources.of(repro), dict(repro.shapes), {}
    for shape, recipe in repro.shapes.items():
        if recipe.language == "ptx":
            in_ptx[shape] = Sources(sources.files, tuple(repro.sources_of(recipe)))
            if target := target_of(sources.files["repro.ptx"]):
                shapes[shape] = _bound_to(target, recipe)
    oracle = Assertion.of(repro) or IT_BUILDS
    return Case(repro.id, sources, oracle, shapes, True, repro.expected_file, in_ptx)


def _bound_to(target: Architecture, recipe: Recipe) -> Recipe:
    """PTX builds for its `.target` and later ones; with a suffix, for that one alone."""
    least = max(target.capability, parse_architecture(recipe.requires.capability).capability)
    only = recipe.architectures or ((str(target),) if target.suffix else ())
    requires = replace(recipe.requires, capability=str(least))
    return replace(recipe, requires=requires, architectures=only)
