"""A case is sources and an oracle. A repro is a case with a story."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from cuda_repros.engine.assertions import Assertion
from cuda_repros.engine.oracles import IT_BUILDS, Oracle
from cuda_repros.model.catalogue import Recipe, Repro
from cuda_repros.toolchain.sources import Sources


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    sources: Sources
    oracle: Oracle
    shapes: Mapping[str, Recipe]  # The only shape of a plain case is named "".
    assumes_cxx17: bool = False  # Where its flags name no standard.

    @functools.cached_property
    def identity(self) -> str:
        return self.sources.code_key + self.oracle.identity


def case_of(repro: Repro) -> Case:
    oracle = Assertion.of(repro) or IT_BUILDS
    return Case(repro.id, Sources.of(repro), oracle, repro.shapes, assumes_cxx17=True)
