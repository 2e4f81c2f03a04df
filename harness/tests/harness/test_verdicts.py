"""The rules of docs/verdicts.md, through the harness's judge mode."""

import pytest

from cuda_repros.engine.native import judge
from cuda_repros.model.expectations import Conditions, Expectation, Signature
from cuda_repros.model.results import CellResult, Failure, Observation
from cuda_repros.system.errors import UserError

PASSED = Observation("pass", checks=1)


def failed(*failures):
    return Observation("fail", checks=1, failures=tuple(Failure(*pair) for pair in failures))


KNOWN_WAY, OTHER_VALUE = failed(("out", "7")), failed(("out", "8"))

# Good in 12.0, bad in 12.4 and 12.6, fixed in 13.0; through the JIT, bad on drivers for 13.0.
BUG = Expectation(
    signature=[Signature("out", got="7")],
    fails=[
        Conditions(route="sass", toolkit=">=12.4.131,<=12.6.85"),
        Conditions(route="jit", driver="13.0"),
    ],
    measured=[
        Conditions(
            route=route,
            driver=driver,
            target="sm_90",
            host="gcc-12",
            flags="default",
            toolkit=["12.0.76", "12.4.131", "12.6.85", "13.0.88"],
        )
        for route, driver in (("sass", None), ("jit", ["13.0", "13.1"]))
    ],
)


def ruling(observation, *, control=PASSED, planned="c", layers=(BUG,), **axes):
    point = {"toolkit": "12.4.131", "host": "gcc-12", "arch": "sm_90", "flags": "default"}
    point |= {"route": "sass", "target": "sm_90", "driver": "13.0", "repro": "bug"} | axes
    cells = [CellResult(id="x", control=planned, observation=observation, verdict="error", **point)]
    if control:
        cells += [
            CellResult(id="c", is_control=True, observation=control, verdict="error", **point)
        ]
    answer = judge({"bug": [layer.plain() for layer in layers]}, cells)[0]
    return answer.verdict + "*" * answer.newly_seen


@pytest.mark.parametrize(
    ("observation", "axes", "wanted"),
    [
        (KNOWN_WAY, {}, "known"),
        (OTHER_VALUE, {}, "changed"),
        (failed(("out", "7"), ("second", "1")), {}, "changed"),
        (PASSED, {}, "fixed"),
        (PASSED, {"toolkit": "12.0.76"}, "pass"),
        (KNOWN_WAY, {"toolkit": "12.0.76"}, "regressed"),
        (KNOWN_WAY, {"toolkit": "13.0.88"}, "regressed"),
        (Observation("pass"), {"toolkit": "12.0.76"}, "error"),
        (Observation("skipped", "why"), {}, "skipped"),
        (Observation("error", "why"), {}, "error"),
        # Where nothing was measured.
        (PASSED, {"toolkit": "12.5.82"}, "pass"),
        (PASSED, {"target": "sm_80"}, "pass"),
        (KNOWN_WAY, {"toolkit": "12.5.82"}, "known*"),
        (KNOWN_WAY, {"toolkit": "12.2.140"}, "known*"),
        (OTHER_VALUE, {"toolkit": "12.2.140"}, "changed"),
        (KNOWN_WAY, {"target": "sm_80", "host": "gcc-13"}, "known*"),
        (OTHER_VALUE, {"target": "sm_80"}, "changed"),
        (OTHER_VALUE, {"host": "gcc-13"}, "changed"),
        (OTHER_VALUE, {"target": "sm_80", "device_dependent": True}, "known*"),
        (failed(("second", "1")), {"target": "sm_80", "device_dependent": True}, "changed"),
        (failed(("second", "1")), {"target": "sm_80"}, "changed"),
        (KNOWN_WAY, {"toolkit": "13.2.51"}, "regressed"),
        (KNOWN_WAY, {"toolkit": "13.2.51", "flags": "mine"}, "regressed"),
        (KNOWN_WAY, {"toolkit": "13.2.51", "target": "sm_80"}, "regressed"),
        (KNOWN_WAY, {"toolkit": "13.0.88", "target": "sm_80"}, "regressed"),
        (KNOWN_WAY, {"toolkit": "13.0.88", "host": "gcc-13"}, "regressed"),
        (KNOWN_WAY, {"toolkit": "12.8.93", "target": "sm_80"}, "known*"),
        (KNOWN_WAY, {"toolkit": "12.0.76", "target": "sm_80"}, "known*"),
        (KNOWN_WAY, {"route": "jit", "driver": "13.1", "target": "sm_80"}, "regressed"),
        (KNOWN_WAY, {"route": "jit", "toolkit": "13.0.88", "target": "sm_80"}, "known*"),
        # Through the JIT, the driver decides.
        (KNOWN_WAY, {"route": "jit", "toolkit": "12.0.76"}, "known"),
        (KNOWN_WAY, {"route": "jit", "driver": "12.8"}, "known*"),
        (KNOWN_WAY, {"route": "jit", "driver": "13.1"}, "regressed"),
        (KNOWN_WAY, {"route": "jit", "driver": "13.4"}, "regressed"),
    ],
)
def test_verdict(observation, axes, wanted):
    assert ruling(observation, **axes) == wanted


@pytest.mark.parametrize(
    ("stage", "host", "wanted"),
    [
        ("host-compiler", "gcc-13", "known*"),
        ("host-compiler", "gcc-12", "changed"),
        ("ptxas", "gcc-13", "changed"),
    ],
)
def test_another_host_compiler_may_word_a_rejection_in_its_own_way(stage, host, wanted):
    rejection = Expectation([Signature(f"build/{stage}", got="no")], BUG.fails, BUG.measured)
    assert ruling(failed((f"build/{stage}", "never")), layers=[rejection], host=host) == wanted


@pytest.mark.parametrize(("toolkit", "wanted"), [("12.4", "regressed"), ("12.5", "known*")])
def test_a_bug_that_came_back_may_have_done_so_on_an_unmeasured_version(toolkit, wanted):
    twice = Expectation(
        BUG.signature,
        [Conditions(toolkit=["12.0", "12.6"])],
        [Conditions(target="sm_90", toolkit=["12.0", "12.4", "12.6"])],
    )
    assert ruling(KNOWN_WAY, layers=[twice], toolkit=toolkit, target="sm_80") == wanted


def test_a_toolkit_that_dropped_the_affected_architecture_has_fixed_nothing():
    old_code = Expectation(
        BUG.signature,
        [Conditions(arch="sm_50", toolkit="12.6")],
        [
            Conditions(target="sm_90", arch=["sm_50", "sm_90"], toolkit="12.6"),
            Conditions(target="sm_90", arch="sm_90", toolkit="13.0"),
        ],
    )
    point = {"toolkit": "13.0.88", "target": "sm_75", "arch": "sm_75"}
    assert ruling(KNOWN_WAY, layers=[old_code], **point) == "known*"


def test_a_repro_with_no_known_failure_regresses_anywhere():
    assert ruling(KNOWN_WAY, layers=[Expectation()], target="sm_80") == "regressed"


def test_a_failing_control_makes_a_known_bug_changed():
    assert ruling(KNOWN_WAY, control=KNOWN_WAY) == "changed"


def test_a_newly_seen_bug_needs_a_passing_control():
    assert ruling(KNOWN_WAY, control=None, toolkit="12.2.140") == "changed"


def test_a_bug_that_has_no_control_is_known_only_by_its_recorded_values():
    unmeasured = {"control": None, "planned": "", "toolkit": "12.2.140", "device_dependent": True}
    assert ruling(KNOWN_WAY, **unmeasured) == "known*"
    assert ruling(OTHER_VALUE, **unmeasured) == "changed"


def test_a_site_is_consulted_first_and_only_where_it_speaks():
    site = Expectation([Signature("out", matches="^[0-9]$")], [Conditions(toolkit="12.0")])
    assert ruling(OTHER_VALUE, layers=[site, BUG], toolkit="12.0.76") == "known*"
    assert ruling(OTHER_VALUE, layers=[site, BUG]) == "changed"


@pytest.mark.parametrize(
    "pattern", ["(", r"\d+", r"(a*)\1", "((a{255}){255}){255}", "a" + "+" * 40, "(" * 9999]
)
def test_a_bad_pattern_is_refused_by_name(pattern):
    with pytest.raises(UserError, match="expectation of bug"):
        ruling(KNOWN_WAY, layers=[Expectation([Signature("out", matches=pattern)])])
