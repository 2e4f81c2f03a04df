"""The terminal table, JUnit and Markdown."""

import json
import xml.etree.ElementTree as ET

import pytest
from markdown_it import MarkdownIt

from cuda_repros.system.redaction import Redactor
from support import cli
from support.results import AWKWARD, cell, invoke, results

VERDICTS = ("pass", "known", "fixed", "regressed", "changed", "flaky", "skipped", "error")


@pytest.fixture
def report(tmp_path):
    def write(cells, **run):
        results(cells, tmp_path / "run.jsonl", **run)
        files = {form: tmp_path / "out" / form for form in ("html", "junit", "markdown")}
        options = [f"--{form}={path}" for form, path in files.items()]
        assert invoke("report", tmp_path / "run.jsonl", *options).exit_code == 0
        texts = {form: path.read_text() for form, path in files.items()}
        return texts | {"terminal": invoke("report", tmp_path / "run.jsonl").output}

    return write


def test_a_box_shows_its_worst_cell_and_no_control_passes_for_it(tmp_path):
    cells = [
        *(cell("pass", toolkit="12.9.86"), cell("known", toolkit="12.9.86", flags="O1")),
        *(cell("pass", toolkit="12.10.1"), cell("known", toolkit="12.10.1", route="jit")),
        *(cell("skipped"), cell("pass", flags="control")),
        cell("known", toolkit="13.2.51", fails_run=True),
    ]
    results(cells, tmp_path / "a.jsonl")
    results([cell("regressed", toolkit="12.0.76", flags="control")], tmp_path / "b.jsonl")
    files = (tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    rows = [line.split() for line in invoke("report", *files).output.splitlines()]
    assert rows[:2] == [
        ["fixture", "12.0", "12.9", "12.10", "13.0", "13.2"],
        ["bug", "✗", "●", "○", "-", "✗"],
    ]
    assert json.loads(invoke("report", *files, "--json").output)["status"] == "failed"


def test_other_compilers_and_hosts_do_not_pass_for_a_toolkit(report, tmp_path):
    cells = [
        *(cell("pass"), cell("known", host="gcc-13", toolkit="13.2.51")),
        *(cell("pass", "alike", host=host) for host in ("gcc-12", "gcc-13")),
        cell("regressed", compiler="clang-23", host="none"),
        cell("pass", compiler="nvrtc", host="none", toolkit="12.3.107"),
        cell("known", compiler="nvrtc", host="none"),
    ]
    forms = report(cells)
    rows = [line.split() for line in forms["terminal"].splitlines()]
    assert rows[:10] == [
        ["fixture", "13.0", "13.2", "nvrtc", "clang-23"],
        ["alike", "✓"],
        ["bug", "✓", "●", "●", "✗"],
        [],
        ["host", "compilers", "gcc-12", "gcc-13"],
        ["bug", "✓", "●"],
        [],
        ["nvrtc", "releases", "12.3.107", "13.0.88"],
        ["bug", "✓", "●"],
        [],
    ]
    assert "## Repros by nvrtc release" in forms["markdown"]
    given = json.loads(invoke("report", tmp_path / "run.jsonl", "--json").output)
    assert given["grid"]["bug"] == {"13.0.88": "pass", "13.2.51": "known"}
    assert given["compilers"]["clang-23"] == {"bug": {"13.0.88": "regressed"}}


def test_junit_fails_what_fails_the_run_and_keeps_known_bugs_apart(report):
    root = ET.fromstring(report([cell(verdict, verdict) for verdict in VERDICTS])["junit"])
    outcomes = {
        case.get("classname").removeprefix("fixture."): [(one.tag, one.get("type")) for one in case]
        for case in root.iter("testcase")
    }
    assert outcomes == {
        "pass": [],
        "fixed": [],
        "known": [("skipped", "known")],
        "skipped": [("skipped", "not-run")],
        "error": [("error", "error")],
        **{verdict: [("failure", verdict)] for verdict in ("regressed", "changed", "flaky")},
    }
    assert [root.get(total) for total in ("tests", "failures", "errors", "skipped")] == list("8312")


@pytest.mark.parametrize(
    ("cells", "run", "words"),
    [
        ([cell("pass")], {"finished": False}, "incomplete"),
        ([cell("pass")], {"planned": 2}, "1 of 2 cells"),
        ([], {"finished": False, "planned": 2}, "incomplete"),
        ([cell("pass")], {"problem": "expected 8 GPUs"}, "expected 8 GPUs"),
    ],
)
def test_no_form_calls_a_cut_or_unusable_run_green(report, cells, run, words):
    forms = report(cells, **run)
    for text in forms.values():
        assert words in text
        assert "OK:" not in text
    assert ET.fromstring(forms["junit"]).get("errors") == "1"


def test_a_run_without_a_gpu_says_so(report):
    assert "NO GPU WAS TESTED" in report([cell("pass", gpu=-1)])["markdown"]


def test_awkward_text_stays_text(report):
    forms = report([cell("regressed", got=AWKWARD, reason=AWKWARD)], node=AWKWARD)
    assert "]]> </script>" in ET.fromstring(forms["junit"]).find(".//failure").text
    assert "\x1b" not in forms["terminal"]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(forms["markdown"])
    holders = [token for token in tokens if "onerror" in token.content]
    assert len(holders) == 3
    for token in holders:
        (child,) = token.children
        assert " ".join(AWKWARD.replace("\x1b", "\ufffd").split()) in child.content


def test_no_home_folder_is_published(report):
    paths = "/home/ada/x.cu /gpfs/u7/.cache/cuda-repros/include/y.h"
    failing = cell("regressed", got=paths, reason=paths, command="nvcc -I/home/ada/include")
    forms = report([failing], pack="/gpfs/u7/.cache/cuda-repros/packs/1", problem=paths)
    for form in ("html", "junit", "markdown"):
        assert "/x.cu" in forms[form]
        assert "/ada" not in forms[form]
        assert "u7" not in forms[form]


@pytest.mark.parametrize("text", ["/usr/include/root.h", "/rooted", "https://example.org/home/a"])
def test_what_is_no_home_folder_stays(text):
    assert Redactor().without_homes(text) == text


def test_the_results_are_never_overwritten(tmp_path):
    path = tmp_path / "run.jsonl"
    results([cell("pass")], path)
    assert "named twice" in str(invoke("report", path, "--html", path).exception)
    assert path.read_text().startswith('{"type":"run"')


def test_a_forgotten_file_name_overwrites_no_results(tmp_path):
    paths = [tmp_path / "node1.jsonl", tmp_path / "node2.jsonl"]
    for path in paths:
        results([cell("pass")], path)
    assert "--markdown takes" in str(invoke("report", "--markdown", *paths).exception)
    assert paths[0].read_text().startswith('{"type":"run"')


def test_two_runs_on_one_node_have_junit_cases_of_their_own(tmp_path):
    paths = [tmp_path / "before.jsonl", tmp_path / "after.jsonl"]
    results([cell("pass")], paths[0])
    results([cell("regressed")], paths[1])
    invoke("report", *paths, "--junit", tmp_path / "junit.xml")
    assert (
        len({case.get("name") for case in ET.parse(tmp_path / "junit.xml").iter("testcase")}) == 2
    )


@pytest.mark.parametrize("option", ["-I", "-isystem", "-iquote", "-ccbin="])
def test_a_home_folder_is_hidden_after_an_option(option):
    assert Redactor().without_homes(f"g++ {option}/home/ada/x") == f"g++ {option}~/x"


def test_json_loses_no_text_in_an_ascii_locale(tmp_path):
    results([cell("pass")], tmp_path / "run.jsonl", problem="café")
    done = cli("report", tmp_path / "run.jsonl", "--json", env={"PYTHONIOENCODING": "ascii"})
    assert "café" in json.loads(done.stdout)["problems"][0]


@pytest.mark.parametrize("option", ["--html", "--junit", "--markdown"])
def test_a_report_replaces_a_report_and_nothing_else(tmp_path, option):
    given, report = results([cell("pass")], tmp_path / "r.jsonl").path, tmp_path / "report"
    assert [invoke("report", given, option, report).exit_code for _ in range(2)] == [0, 0]
    report.write_text("# My notes\n")
    assert "is not a report" in str(invoke("report", given, option, report).exception)
    assert report.read_text() == "# My notes\n"


def test_what_was_interpreted_says_so_and_yields_to_a_gpu(report):
    on_no_gpu = {"route": "interpreted", "target": "none", "gpu": -1}
    cells = [cell("known", arch="sm_100", **on_no_gpu), cell("pass", arch="sm_80", **on_no_gpu)]
    alone = report(cells)
    for form in ("html", "markdown", "terminal"):
        assert "2 of them interpreted, not measured" in alone[form]
        assert "NO GPU WAS TESTED" in alone[form]
    assert "known bug, interpreted and not measured" in alone["junit"]
    markdown = report([*cells, cell("pass"), cell("known", **on_no_gpu)])["markdown"]
    assert "| fixture/bug | wrong-answer | ◇ |" in markdown
    assert "| Repro | sm_80 | sm_90 | sm_100 |" in markdown
    assert "| bug | ≈ | ✓ | ◇ |" in markdown
