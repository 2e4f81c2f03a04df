"""Driver releases, from results through `expect` to verdicts, `show`, `list` and `advise`."""

import json

import pytest
from msgspec.structs import replace

from cuda_repros.engine import native
from cuda_repros.model.expectations import load_expectation
from support import write_kernel_repro
from support.results import cell, invoke, results, with_controls

CUDA = {"570": "12.8", "580": "13.0", "590": "13.1", "595": "13.2", "600": "13.3"}
MEASURED = ("580.178.04", "590.48.01", "595.45.04")
# For each repro and route: x where it fails, under each of the drivers measured.
MARKS = {
    ("mended", "jit"): "xx.",
    ("arrives", "jit"): "..x",
    ("stays", "jit"): "xxx",
    ("in-sass", "sass"): "x..",
    ("in-toolkit", "sass"): "xxx",
}


def under(release, verdict, repro="bug", **axes):
    axes = {"route": "jit", "driver": CUDA.get(release[:3]), "driver_release": release} | axes
    return cell(verdict, repro, **axes)


def run_of(at):
    return [
        under(MEASURED[at], "regressed" if marks[at] == "x" else "pass", repro, route=route)
        for (repro, route), marks in MARKS.items()
    ]


def record(folder, *runs):
    for name in {one.repro for run in runs for one in run}:
        if not list(folder.glob(f"repros/*/{name}")):
            write_kernel_repro(folder, name)
    paths = [folder / f"{number}.jsonl" for number in range(len(runs))]
    for cells, path in zip(runs, paths, strict=True):
        results(with_controls(cells), path)
    return invoke("expect", *paths, "--yes", "--catalogue", folder)


def verdict(folder, one):
    layers = {one.repro: [load_expectation(folder / f"expected/{one.repro}.toml").plain()]}
    return native.judge(layers, with_controls([one]))[-1].verdict


@pytest.fixture(scope="module", params=["at once", "one by one"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    runs = [run_of(at) for at in range(len(MEASURED))]
    for batch in [runs] if request.param == "at once" else [[run] for run in runs]:
        assert record(folder, *batch).exit_code == 0
    return folder


def ask(folder, *arguments):
    done = invoke(*arguments, "--catalogue", folder)
    if done.exit_code:
        return str(done.exception)
    return json.loads(done.output) if "--json" in arguments else done.output


def test_each_run_is_as_expected_under_its_own_driver(folder):
    for one in (one for at in range(len(MEASURED)) for one in run_of(at)):
        assert verdict(folder, one) == one.verdict.replace("regressed", "known")


@pytest.mark.parametrize(("repro", "route"), [("mended", "jit"), ("in-sass", "sass")])
@pytest.mark.parametrize(
    ("release", "if_it_fails", "if_it_passes"),
    [
        ("570.26", "known", "pass"),
        ("580.95.05", "known", "pass"),
        ("580.178.04", "known", "fixed"),
        ("595.45.04", "regressed", "pass"),
        ("595.58", "regressed", "pass"),
        ("600.10", "regressed", "pass"),
    ],
)
def test_verdicts_by_release(folder, repro, route, release, if_it_fails, if_it_passes):
    assert verdict(folder, under(release, "regressed", repro, route=route)) == if_it_fails
    assert verdict(folder, under(release, "pass", repro, route=route)) == if_it_passes


@pytest.mark.parametrize(
    ("cuda", "expected"), [("13.0", "known"), ("13.2", "regressed"), ("13.3", "regressed")]
)
def test_a_driver_that_hides_its_release_is_judged_by_its_cuda_version(folder, cuda, expected):
    assert verdict(folder, under("", "regressed", "mended", driver=cuda)) == expected


def test_with_no_release_a_failure_is_still_held_to_a_measured_pass(folder):
    assert verdict(folder, under("", "regressed", "arrives", driver="13.0")) == "regressed"


def test_where_all_drivers_agree_sass_speaks_for_any(folder):
    assert verdict(folder, under("570.26", "pass", "in-toolkit", route="sass")) == "fixed"


def test_two_releases_of_one_cuda_version_can_differ(tmp_path):
    old, new = under("580.95.05", "regressed"), under("580.178.04", "pass")
    assert record(tmp_path, [old], [new]).exit_code == 0
    assert [verdict(tmp_path, one) for one in (old, new)] == ["known", "pass"]
    assert verdict(tmp_path, under("580.178.04", "regressed")) == "regressed"
    assert verdict(tmp_path, under("", "regressed", driver="13.0")) == "known"


def test_a_result_with_no_release_cannot_differ_from_one_of_its_cuda_version(tmp_path):
    known = under("580.178.04", "regressed")
    done = record(tmp_path, [known], [replace(under("580", "pass"), driver_release="")])
    assert (done.exit_code, "fails in another" in done.output) == (1, True)
    assert verdict(tmp_path, known) == "known"


def test_show_names_the_releases(folder):
    shown = ask(folder, "show", "mended")
    assert "fails with 580.178.04 (CUDA 13.0), 590.48.01 (CUDA 13.1)" in shown
    assert "passes with 595.45.04 (CUDA 13.2)" in shown
    measured = ask(folder, "show", "in-sass", "--json")["measured"]
    assert measured["driver_release"] == dict(zip(MEASURED, ["fail", "pass", "pass"], strict=True))
    assert measured["driver"] == {"13.0": "fail", "13.1": "pass", "13.2": "pass"}


def test_list_follows_the_newest_driver(folder):
    listed = {one["id"]: one["status"] for one in ask(folder, "list", "--only=fixture/*", "--json")}
    assert [listed[repro] for repro, _ in MARKS] == [
        "fixed",
        "live",
        "live",
        "fixed",
        "not-retested",
    ]
    page = ask(folder, "list", "--only=fixture/*", "--markdown")
    assert "| driver 580.178.04 to 590.48.01 |" in page
    assert "| 595.45.04 (CUDA 13.2) | 4 | 2 | 2 |" in page


def test_advise_compares_drivers(folder):
    advice = ask(folder, "advise", "--from=580", "--to=595", "--only=fixture/*", "--json")
    groups = [[item["id"] for item in advice[group]] for group in ("adds", "fixes", "keeps")]
    assert groups == [["arrives"], ["in-sass", "mended"], ["stays"]]
    assert advice["independent"] == ["in-toolkit"]


@pytest.mark.parametrize(
    ("source", "error"), [("13.0", "two toolkits, or two drivers"), ("550", "580 to 595")]
)
def test_advise_refuses_what_it_cannot_compare(folder, source, error):
    assert error in ask(folder, "advise", "--from", source, "--to=595", "--only=fixture/*")
