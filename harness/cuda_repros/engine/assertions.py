"""Compiles the repros' test.cpp files into shared objects that the harness loads.

Nine tenths of such a compile go to GoogleTest's templates, so plain tests share one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from cuda_repros.engine.harness import Harness
from cuda_repros.engine.oracles import Oracle
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.pack import Cell
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.sources import Sources

_API = b'#include "repro.hpp"\n'
# A directive would reach the later tests, and GoogleTest's own macros bar an object from export.
_NOT_PLAIN = re.compile(
    rb"^\s*#|\b(ASSERT_|EXPECT_(?!HOLDS|STATUS|MATCH|NO_MATCH)|GTEST_|ADD_FAILURE|FAIL\b|SUCCEED\b)",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Assertion(Oracle):
    """A GoogleTest test."""

    repro: str
    sources: Sources
    file: Path

    @staticmethod
    def of(repro: Repro) -> "Assertion | None":
        test = repro.test
        return Assertion(repro.id, Sources.of(repro, for_test=True), test) if test else None

    @property
    def identity(self) -> str:
        return self.sources.code_key

    @property
    def shares_a_build(self) -> bool:
        """A private test does not, since it would then travel in the packs of other repros."""
        text = self.sources.files["test.cpp"].replace(_API, b"", 1)
        return self.file.is_relative_to(DATA / "repros") and not _NOT_PLAIN.search(text)

    def key(self, harness: Harness) -> str:
        return key_of(harness.api_key, self.repro, self.sources.key)

    def already_built(self, harness: Harness, cache: Cache) -> Step | None:
        return cache.find(self.key(harness))

    def build(self, harness: Harness, cache: Cache) -> Step:
        return harness.shared_object(self.key(harness), self.sources, self.file)

    def instruct(self, cell: Cell, built: Step) -> None:
        cell.test = built.product


def build_together(tests: Sequence[Assertion], harness: Harness, cache: Cache) -> list[Step]:
    """One object, in which the harness finds each test under its repro's id."""
    parts = (
        f'#undef REPRO_OWNER\n#define REPRO_OWNER "{test.repro}/"\n'
        f'namespace test{number} {{\n#include "{number}/test.cpp"\n}}\n'.encode()
        for number, test in enumerate(tests)
    )
    files = {
        f"{number}/test.cpp": test.sources.files["test.cpp"] for number, test in enumerate(tests)
    }
    sources = Sources(files | {"test.cpp": _API + b"".join(parts)}, ("test.cpp",))
    key = key_of(harness.api_key, sources.key)
    try:
        whole = harness.shared_object(key, sources, "the assertions")
    except UserError:
        return [test.build(harness, cache) for test in tests]  # Which names the one at fault.
    share = replace(whole, cpu_seconds=whole.cpu_seconds / len(tests))
    if cache.find(key):
        for test in tests:
            cache.keep(test.key(harness), share)
    return [share] * len(tests)
