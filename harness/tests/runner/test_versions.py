import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda_repros.engine.native import judge
from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.expectations import Conditions, Expectation
from cuda_repros.model.results import CellResult, Observation
from cuda_repros.model.versions import format_version, parse_range

PART = st.sampled_from([0, 1, 2, 9, 10])
VERSION = st.tuples(st.integers(11, 13), PART, PART)
BOUND = st.builds(lambda version, length: version[:length], VERSION, st.integers(1, 3))
OPERATORS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "": operator.eq,
}
SIGN = st.sampled_from(list(OPERATORS))


@given(SIGN, BOUND, VERSION)
def test_a_bound_compares_as_many_parts_as_it_has(sign, bound, version):
    wanted = OPERATORS[sign](version[: len(bound)], bound)
    assert (version in parse_range(sign + format_version(bound))) == wanted


@given(SIGN, BOUND, st.lists(VERSION, min_size=1, max_size=20))
def test_the_harness_reads_a_range_as_the_runner_does(sign, bound, versions):
    text = sign + format_version(bound)
    rest = dict.fromkeys(("id", "repro", "host", "arch", "flags", "route", "target"), "x")
    cells = [
        CellResult(
            toolkit=format_version(one), observation=Observation("pass"), verdict="pass", **rest
        )
        for one in versions
    ]
    answers = judge({"x": [Expectation(measured=[Conditions(toolkit=text)]).plain()]}, cells)
    assert [answer.measured for answer in answers] == [one in parse_range(text) for one in versions]


@pytest.mark.parametrize("text", ["", "twelve", "12.4-12.6", ">=13,<12", "~=12.4", "12,4"])
def test_bad_ranges_are_refused(text):
    with pytest.raises(ValueError, match="range"):
        parse_range(text)


@pytest.mark.parametrize("text", ["sm_90", "SM_90", "sm90", "9.0", "90", "compute_90", " sm_90 "])
def test_spellings_of_an_architecture(text):
    assert str(parse_architecture(text)) == "sm_90"


@pytest.mark.parametrize("text", ["9", "10", "hopper", "sm_90x"])
def test_bad_architectures_are_refused(text):
    with pytest.raises(ValueError, match="not an architecture"):
        parse_architecture(text)
