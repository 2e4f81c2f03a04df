"""Assertions that are compiled together stay each repro's own."""

import uuid
from pathlib import Path

import pytest

from cuda_repros.engine.assertions import Assertion, build_together
from cuda_repros.engine.harness import Harness
from cuda_repros.engine.native import call_harness
from cuda_repros.engine.pack_writer import write_pack
from cuda_repros.model.catalogue import load_catalogue
from cuda_repros.model.pack import PROGRAM, Cell, Manifest
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.sources import Sources


def assertion(name, body, folder=DATA / "repros"):
    text = f'#include "repro.hpp"\n// {uuid.uuid4()}\n{body}\n'
    sources = Sources({"test.cpp": text.encode()}, ("test.cpp",))
    return Assertion(name, sources, folder / name / "test.cpp")


def launching(kernel):
    return f'const char* name = "{kernel}";\nREPRO(same) {{ gpu.launch(name, {{}}); }}'


def test_each_repro_gets_its_own_body_from_one_object(tmp_path):
    cache = Cache()
    harness = Harness(cache)
    tests = [assertion(name, launching(f"kernel of {name}")) for name in ("a", "a-b")]
    first, second = build_together(tests, harness, cache)
    assert first.product == second.product
    assert [test.already_built(harness, cache) for test in tests] == [first, second]

    unbuilt = dict.fromkeys(("shape", "kind", "toolkit", "host", "arch", "flags", "route"), "")
    cells = [Cell(id=name, repro=name, test=first.product, **unbuilt) for name in ("a", "a-b", "c")]
    manifest = Manifest(matrix="", compilers=[], repros={}, expectations={}, cells=cells)
    write_pack(tmp_path, manifest, harness.program, cache.path)
    for name in ("a", "a-b"):
        assert f'"kernel of {name}"' in str(call_harness(tmp_path / PROGRAM, "record", name))
    with pytest.raises(UserError, match="has no REPRO"):
        call_harness(tmp_path / PROGRAM, "record", "c")


def test_an_error_names_the_test_at_fault():
    tests = [assertion("broken", "REPRO(x) { nonsense; }"), assertion("sound", launching("k"))]
    with pytest.raises(UserError, match=r"broken/test\.cpp does not compile"):
        build_together(tests, Harness(Cache()), Cache())


@pytest.mark.parametrize(
    "test",
    [
        assertion("private", launching("k"), Path("/site/repros")),
        assertion("macro", "#define launch try_launch"),
        assertion("gtest", "REPRO(x) { EXPECT_EQ(1, 1); }"),
    ],
    ids=lambda test: test.repro,
)
def test_what_could_reach_another_repro_is_built_alone(test):
    assert not test.shares_a_build


def test_the_catalogue_shares_builds():
    assert Assertion.of(load_catalogue((), ["max3-drops-negation"])[0]).shares_a_build
