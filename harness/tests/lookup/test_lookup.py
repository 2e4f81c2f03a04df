"""`list`, `show` and `advise`, on expectations that `expect` wrote."""

import json

import pytest

from cuda_repros.lookup.history import releases
from cuda_repros.lookup.version_guard import version_guard
from cuda_repros.model.versions import format_version
from support import ROOT, call, cli, write_kernel_repro
from support.results import cell, invoke, results, with_controls

NEWEST = f"{format_version(releases()[-1])}.1"
TOOLKITS = ["12.0.76", "12.2.140", "12.4.131", "12.6.85", "13.0.88", NEWEST]


def sweep(name, marks, **axes):
    verdicts = {"x": "regressed", ".": "pass", " ": "skipped"}
    pairs = zip(marks, TOOLKITS, strict=True)
    return [cell(verdicts[mark], name, toolkit=toolkit, **axes) for mark, toolkit in pairs]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    cells = [
        *sweep("old", "..xx.."),
        *sweep("old", "xxxxx ", route="jit"),
        *sweep("new", "....xx"),
        *sweep("a-crash", "....xx"),
        *sweep("always", "xxxxxx"),
        *sweep("dropped", "xxxx  ", arch="sm_50"),
        *sweep("dropped", "......"),
        *sweep("in-driver", "......"),
        *sweep("in-driver", "xxxxx ", route="jit"),
        *sweep("late-feature", "    xx"),
        *sweep("watch", "......"),
        *sweep("never", "......"),
    ]
    edits = {
        "a-crash": ("wrong-answer", "crash"),
        "watch": ("wrong-answer", "guard"),
        "always": ("found here", "https://example.org/1"),
        "late-feature": ("kind", 'requires = { toolkit = ">=13" }\nkind'),
    }
    for name in {one.repro for one in cells}:
        settings = write_kernel_repro(folder, name) / "repro.toml"
        settings.write_text(settings.read_text().replace(*edits.get(name, ("", ""))))
    results(with_controls(cells), folder / "run.jsonl")
    assert invoke("expect", folder / "run.jsonl", "--yes", "--catalogue", folder).exit_code == 0

    def ask(command, *arguments):
        only = [] if command == "show" else ["--only", "fixture/*"]
        done = invoke(command, *arguments, *only, "--catalogue", folder)
        if done.exit_code:
            return str(done.exception)
        return json.loads(done.output) if "--json" in arguments else done.output

    return ask


def test_list_tells_live_bugs_from_fixed_ones_and_from_guards(ask):
    listed = ask("list", "--json")
    assert {one["component"] for one in listed} == {"fixture"}
    assert {one["id"]: one["status"] + ("*" if one["unreported"] else "") for one in listed} == {
        "old": "fixed",
        "new": "live*",
        "a-crash": "live*",
        "always": "live",
        "dropped": "not-retested",
        "in-driver": "live*",
        "late-feature": "live*",
        "watch": "guard",
        "never": "unconfirmed",
    }
    assert ["total", "7", "5", "4", "1", "1"] in map(str.split, ask("list").splitlines())


def test_a_count_of_one_is_a_number():
    total = invoke("list", "--only", "max3-drops-negation").output.split("total")[1].split()
    assert total[0] == "1"
    assert all(map(str.isdigit, total[:4]))


def test_show_keeps_the_measured_apart_from_the_presumed(ask):
    shown = ask("show", "old", "--json")
    assert shown["affected"] == "12.4.131 to 12.6.85; driver 13.0"
    untested = shown["untested"]
    assert [untested[name] for name in ("12.1", "12.3", "12.5")] == [
        "presumed unaffected",
        "unknown",
        "presumed affected",
    ]
    assert not {"12.4", "12.7"} & untested.keys()
    assert shown["guard"] in ask("show", "old")
    assert "did you mean 'old'" in ask("show", "oldd")


def test_show_compiles_nothing(tmp_path):
    assert cli("show", "max3-drops-negation", env={"CUDA_REPROS_CACHE": tmp_path}).returncode == 0
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("marks", "guarded"),
    [
        ("..x..", "---###---"),
        ("xx...", "####-----"),
        ("x.x.x", "##-###-##"),
        ("xxxxx", "#########"),
    ],
)
def test_the_guard_spares_only_what_passed_or_lies_between_passes(tmp_path, marks, guarded):
    probes = ["12.0.76", "12.1.105", "12.4.99", "12.4.120", "12.4.131", "12.9.86", "12.10.1"]
    probes += ["13.0.48", "13.0.88"]
    timeline = {version: mark == "x" for version, mark in zip(probes[::2], marks, strict=True)}
    source = tmp_path / "guard.cpp"
    source.write_text(version_guard(timeline, "bug").replace("// Work", "Work") + "\n")

    def applies(*parts):
        names = ("MAJOR", "MINOR", "BUILD")
        macros = [f"-D__CUDACC_VER_{n}__={part}" for n, part in zip(names, parts, strict=False)]
        done = call("c++", "-E", "-Wundef", "-Werror=cpp", *macros, source)
        assert done.returncode == 0, done.stderr
        return "Work around" in done.stdout

    assert "".join("-#"[applies(*probe.split("."))] for probe in probes) == guarded
    assert not applies()


def names(advice, *groups):
    return [[item["id"] for item in advice[group]] for group in groups]


def test_advise_sorts_the_bugs_and_puts_wrong_answers_first(ask):
    advice = ask("advise", "--from", "12.4", "--to", "13.0", "--json")
    assert names(advice, "adds", "new_code", "fixes", "keeps", "unknown") == [
        ["new", "a-crash"],
        ["late-feature"],
        ["old"],
        ["always"],
        ["dropped"],
    ]
    assert advice["independent"] == ["in-driver"]
    assert "JIT" in advice["fixes"][0]["note"]


def test_advise_does_not_guess_across_the_edge_of_a_range(ask):
    advice = ask("advise", "--from", "12.3", "--to", "12.5", "--json")
    assert names(advice, "adds", "keeps", "unknown") == [[], ["always", "dropped"], ["old"]]
    assert "[presumed]" in ask("advise", "--from", "12.3", "--to", "12.5", "--all")


@pytest.mark.parametrize(
    ("version", "error"), [("11.8", "nothing was measured"), ("12", "12.0"), ("x", "not a version")]
)
def test_advise_refuses_what_it_cannot_speak_of(ask, version, error):
    assert error in ask("advise", "--from", version, "--to", "13.0")


def test_the_table_has_a_mark_for_each_measurement(ask):
    page = ask("list", "--markdown")
    assert "| old: Title of old | wrong-answer | driver 13.0 | ✓ | ✓ | ● | ● | ✓ | ✓ |" in page
    assert "| 12.4.131 | 6 | 3 | 3 |" in page


def test_the_compatibility_page_is_current():
    page = (ROOT / "docs/compatibility.md").read_text()
    is_current = page == invoke("list", "--markdown").output
    assert is_current, "run ci/update-docs"


def test_a_measured_block_may_leave_axes_open(tmp_path):
    by_hand = """
        signature = [{ check = "out" }]
        fails = [{ toolkit = ">=12.6", flags = "O2", arch = "SM_90" }]
        measured = [{ route = "sass", toolkit = ["12.4.131", "12.6.85"] }]
    """
    write_kernel_repro(tmp_path, "mine", expected=by_hand)
    shown = json.loads(invoke("show", "mine", "--catalogue", tmp_path, "--json").output)
    assert shown["measured"]["toolkit"] == {"12.4.131": "pass", "12.6.85": "fail"}
    move = ("--from=12.4", "--to=12.6", "--only=mine")
    assert "adds 1 bug" in invoke("advise", *move, "--catalogue", tmp_path).output
