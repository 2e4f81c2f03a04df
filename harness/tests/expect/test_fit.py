"""Rules and covers, and that the harness agrees with them."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cuda_repros.engine import native
from cuda_repros.expect.cover import exact_cover
from cuda_repros.expect.measurements import (
    Point,
    conditions_of,
    exact_axes,
    narrowed,
    point_of,
    points_in,
)
from cuda_repros.expect.rules import fit_rules
from cuda_repros.model.expectations import Expectation, Signature
from support.results import cell

TOOLKITS = ["12.0.76", "12.4.99", "12.4.131", "12.9.86", "12.10.3", "13.0.88"]
SETTINGS = st.builds(
    cell,
    st.sampled_from(["pass", "regressed"]),
    shape=st.sampled_from(["a", "b"]),
    toolkit=st.sampled_from(TOOLKITS),
    route=st.sampled_from(["sass", "jit"]),
    flags=st.sampled_from(["default", "O0", "debug"]),
    arch=st.sampled_from(["sm_80", "sm_90"]),
    host=st.sampled_from(["gcc-12", "gcc-13"]),
    target=st.sampled_from(["sm_90", "sm_100"]),
)
DRIVERS = [("12.4", ""), ("12.8", "570.26"), ("13.0", "580.95.05"), ("13.0", "580.178.04")]


def under(one, driver):
    return replace(one, driver=driver[0], driver_release=driver[1])


CELLS = st.builds(under, SETTINGS, st.sampled_from(DRIVERS))


def cover(points):
    return [conditions_of(block) for block in exact_cover(points)]


def rules_for(fails, stage="nvvm", **axes):
    axes = {"toolkit": TOOLKITS} | axes
    cells = [
        cell("pass", **dict(zip(axes, row, strict=True)))
        for row in itertools.product(*axes.values())
    ]
    measured = {point_of(one): fails(one) for one in cells}
    return [rule.axes() for rule in fit_rules(measured, stage)]


@settings(max_examples=150)
@given(st.lists(CELLS, min_size=1, max_size=60), st.sampled_from(["nvvm", "ptxas", "driver"]))
def test_the_harness_finds_every_failure_known_and_every_pass_a_pass(cells, stage):
    by_point = {point_of(one): one for one in cells}
    measured = {point: one.verdict != "pass" for point, one in by_point.items()}
    expectation = Expectation([Signature("out")], fit_rules(measured, stage), cover(measured))
    judged = native.judge({"bug": [expectation.plain()]}, list(by_point.values()))
    assert [j.verdict for j in judged] == ["known" if f else "pass" for f in measured.values()]
    assert all(j.measured for j in judged)


@given(st.lists(CELLS, max_size=60))
def test_the_cover_holds_each_point_once_and_no_other(cells):
    points = set(map(point_of, cells))
    held = [point for block in cover(points) for point in points_in(exact_axes(block))]
    assert sorted(held) == sorted(points)


def some(*values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2)


RULES = st.fixed_dictionaries(
    {},
    optional={
        "shape": some("a", "c"),
        "compiler": some("nvcc", "clang"),
        "route": some("sass", "jit"),
        "arch": some("8.0", "SM_90"),
        "toolkit": some("12.4", ">12.4.99", "<=12.9", ">=12.10,<13", "13.0.88"),
        "driver": some("13", "<12.8", ">=12.8"),
        "driver_release": some("580", "<580.100", "580.178.04", ">=570.26"),
        "tool_version": some(">=2025", "2024.1"),
    },
)


@given(
    st.lists(RULES, min_size=1, max_size=10),
    st.lists(CELLS, min_size=1, max_size=10),
    st.sampled_from(["", "2025.3.1"]),
    st.sampled_from(["nvcc", "clang"]),
)
def test_python_and_the_harness_match_conditions_alike(rules, cells, tool, compiler):
    cells = [replace(one, tool_version=tool, compiler=compiler) for one in cells]
    rules = {str(number): conditions_of(rule) for number, rule in enumerate(rules)}
    layers = {name: [Expectation([Signature("out")], [rules[name]]).plain()] for name in rules}
    cases = [replace(one, repro=name) for name in rules for one in cells]
    for one, judged in zip(cases, native.judge(layers, cases), strict=True):
        box = {axis: [value] for axis, value in point_of(one)._asdict().items()}
        assert bool(narrowed(box, rules[one.repro])) == judged.expected_to_fail


def test_an_omitted_compiler_is_nvcc():
    points = [point_of(cell("pass"))._replace(compiler=name) for name in ("nvcc", "clang")]
    for point in points:
        (rule,) = fit_rules({one: one == point for one in points}, "nvvm")
        assert rule.plain()["compiler"] == [point.compiler]
        assert (rule.compiler is None) == (point.compiler == "nvcc")
        assert [points_in(exact_axes(block)) for block in cover([point])] == [[point]]


def test_a_full_product_is_one_block():
    rows = itertools.product(["sm_80", "sm_90"], ["default", "O0"], TOOLKITS)
    points = [Point("", "sass", "sm_90", a, f, "gcc-12", t, "", "") for a, f, t in rows]
    (block,) = cover(points)
    assert block.toolkit == TOOLKITS
    assert block.driver is None


def test_an_axis_that_separates_nothing_is_left_open():
    rules = rules_for(lambda c: c.toolkit in TOOLKITS[2:5], flags=["default", "O1"])
    assert rules == [{"toolkit": [">=12.4.131,<=12.10.3"]}]


def test_a_bug_that_always_shows_is_still_bounded():
    assert rules_for(lambda _: True) == [{"toolkit": [">=12.0.76,<=13.0.88"]}]


def test_a_bug_that_comes_back_has_two_ranges():
    rules = rules_for(lambda c: c.toolkit != "12.10.3")
    assert rules == [{"toolkit": [">=12.0.76,<=12.9.86", "13.0.88"]}]


def test_on_jit_a_ptxas_bug_follows_the_driver():
    rules = rules_for(
        lambda c: c.flags != "O0" and (c.route == "jit" or c.toolkit == "13.0.88"),
        "ptxas",
        route=["sass", "jit"],
        flags=["default", "O0", "O1"],
    )
    assert rules == [
        {"route": ["sass"], "flags": ["default", "O1"], "toolkit": ["13.0.88"]},
        {"route": ["jit"], "flags": ["default", "O1"], "driver": ["13.0"]},
    ]


def test_on_jit_the_toolkit_is_bounded_only_where_it_matters():
    rules = rules_for(lambda c: c.toolkit == "12.0.76", "ptxas", route=["jit"])
    assert rules == [{"route": ["jit"], "toolkit": ["12.0.76"], "driver": ["13.0"]}]


def test_a_tools_bug_follows_the_tool():
    rules = rules_for(lambda _: True, "sanitizer", tool_version=["2025.3.1"])
    assert rules == [{"tool_version": ["2025.3.1"]}]


def test_shapes_that_fail_alike_share_a_rule():
    rules = rules_for(lambda c: c.shape != "c" and c.toolkit == "12.0.76", shape=["a", "b", "c"])
    assert rules == [{"shape": ["a", "b"], "toolkit": ["12.0.76"]}]
