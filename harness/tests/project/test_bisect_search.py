"""The search among files, and the reading of a build's calls."""

import functools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.project.bisection.calls import read_call
from cuda_repros.project.bisection.search import NoBoundaryError, guilty_sets


@settings(derandomize=True, deadline=None)
@given(st.permutations(range(40)), st.lists(st.integers(1, 3), min_size=1, max_size=3))
def test_every_guilty_set_is_found(order, sizes):
    members = iter(order)
    sets = {frozenset(next(members) for _ in range(size)) for size in sizes}
    found = guilty_sets(range(40), lambda bad: any(one <= set(bad) for one in sets))
    assert set(map(frozenset, found)) == sets


@pytest.mark.parametrize("count", [1, 2, 7, 141])
def test_one_file_takes_a_binary_search_and_two_checks(count):
    for guilty in range(count):
        fails = functools.cache(lambda bad, guilty=guilty: guilty in bad)
        fails(()), fails(tuple(range(count)))
        assert list(guilty_sets(range(count), lambda bad, f=fails: f(tuple(bad)))) == [[guilty]]
        assert fails.cache_info().misses - 2 <= math.ceil(math.log2(count)) + 2


@pytest.mark.parametrize("always", [True, False])
def test_no_file_is_blamed_if_none_decides(always):
    with pytest.raises(NoBoundaryError):
        list(guilty_sets(range(5), lambda bad: always))


@pytest.mark.parametrize(
    ("line", "outputs", "phase"),
    [
        ("-c a.cu b.cpp -odir out", ["out/a.o", "out/b.o"], "-c"),
        ("-x cu -MD -MF d -dc b.cpp -o=x.o", ["x.o"], "-dc"),
        ("--ptx a.cu", ["a.ptx"], "--ptx"),
        ("-rdc=true a.cu c.o -lm", ["a.out"], "-dc"),
        ("-shared @more -o x.so", ["x.so"], "-c"),
    ],
)
def test_a_call_is_taken_apart(tmp_path, line, outputs, phase):
    for name in ("a.cu", "b.cpp", "c.o", "more"):
        (tmp_path / name).write_text("a.cu")
    call = read_call(tmp_path, line.split(), {"NVCC_PREPEND_FLAGS": "-DX"})
    assert list(map(call.output_of, call.compiles)) == outputs
    flags = call.compiles[0].flags
    assert (flags[0], phase in flags, {"a.cu", "c.o", "-MD"} & {*flags}) == ("-DX", True, set())


@pytest.mark.parametrize("line", ["--version", "-M a.cu", "-dryrun -c a.cu", "-c conftest.cu"])
def test_questions_and_probes_are_no_part_of_the_build(tmp_path, line):
    for name in ("a.cu", "conftest.cu"):
        (tmp_path / name).touch()
    assert read_call(tmp_path, line.split(), {}) is None
