"""`expect`, from results files to expectation files."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.engine import native
from cuda_repros.expect.measurements import read_measurements
from cuda_repros.model.expectations import Signature, load_expectation
from cuda_repros.model.results import Observation
from support import write_kernel_repro
from support.results import cell, invoke, results, with_controls

OLD, MIDDLE, NEW = "12.4.131", "13.0.88", "13.2.51"


class Site:
    """A catalogue with one repro, `bug`."""

    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "expected/bug.toml"
        write_kernel_repro(folder, "bug", expected="format = 1\n")

    def expect(self, *runs, options=("--yes",), controls=True, **run):
        paths = [self.folder / f"{number}.jsonl" for number in range(len(runs))]
        for cells, path in zip(runs, paths, strict=True):
            results(with_controls(cells) if controls else cells, path, **run)
        return invoke("expect", *paths, "--catalogue", self.folder, "--only", "bug", *options)

    @property
    def expectation(self):
        return load_expectation(self.file)

    def measured(self):
        return {p.toolkit: failed for p, failed in read_measurements(self.expectation).items()}

    def verdict(self, one):
        return native.judge({"bug": [self.expectation.plain()]}, with_controls([one]))[-1].verdict


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_the_change_is_shown_and_written_only_on_request(site):
    shown = site.expect([cell("regressed")], options=["--dry-run"])
    assert (shown.exit_code, '+got = "7"' in shown.output) == (0, True)
    assert "--yes" in str(site.expect([cell("regressed")], options=[]).exception)
    assert site.measured() == {}
    assert site.expect([cell("regressed")]).exit_code == 0
    assert site.measured() == {MIDDLE: True}
    assert "0 files to change" in site.expect([cell("known")]).output


def test_new_results_update_earlier_ones(site):
    site.expect([cell("regressed", toolkit=OLD), cell("regressed")])
    done = site.expect([cell("fixed"), cell("pass", toolkit=NEW)])
    assert site.measured() == {OLD: True, MIDDLE: False, NEW: False}
    assert "1 cell moved from fail to pass" in done.output


def test_afresh_keeps_only_patterns(site):
    site.file.write_text('[[signature]]\ncheck = "other"\nmatches = "^x"\n')
    site.expect([cell("regressed", toolkit=OLD)])
    site.expect([cell("changed", got="8")], options=["--yes", "--afresh"])
    assert site.measured() == {MIDDLE: True}
    assert site.expectation.signature == [Signature("other", matches="^x"), Signature("out", "8")]


@pytest.mark.parametrize(("before", "verdict"), [("pass", "regressed"), ("regressed", "known")])
def test_on_a_forgotten_toolkit_only_a_new_bug_is_a_regression(site, before, verdict):
    newest = cell("regressed", toolkit=NEW)
    site.expect([cell(before), newest])
    site.expect(options=["--yes", "--forget-toolkit", ">=13.2"])
    assert NEW not in site.measured()
    assert site.verdict(newest) == verdict


@pytest.mark.parametrize(
    ("runs", "options", "reason"),
    [
        ([[cell("error")]], {}, "error"),
        ([[cell("error", observation=Observation("pass"))]], {}, "error"),
        ([[cell("flaky")], [cell("regressed")]], {}, "flaky"),
        ([[cell("pass")], [cell("regressed")]], {}, "fails in another"),
        ([[cell("pass"), cell("regressed", gpu=1)]], {}, "fails in another"),
        ([[cell("regressed", flags="default+user")]], {}, "extra nvcc flags"),
        ([[cell("regressed")]], {"finished": False}, "incomplete"),
        ([[cell("regressed")]], {"planned": 9}, "incomplete"),
        ([[cell("regressed"), cell("regressed", flags="control")]], {}, "control fails"),
        ([[cell("regressed"), cell("skipped", flags="control")]], {}, "control did not run"),
        ([[cell("regressed", control="")]], {}, "no control"),
        ([[cell("regressed", check="build/ptxas")]], {"controls": False}, "no control"),
        ([[cell("regressed", shape="gone")]], {}, "not in the catalogue"),
    ],
)
def test_doubtful_cells_are_named_and_left_out(site, runs, options, reason):
    done = site.expect(*runs, **options)
    assert done.exit_code == 1
    assert reason in done.output
    assert runs[0][0].id in done.output
    assert site.file.read_text() == "format = 1\n"


def test_a_release_that_passes_stands_in_for_a_control(site):
    failing = cell("regressed", control="")
    assert site.expect([failing, cell("pass", flags="O0", control="")]).exit_code == 1
    assert site.expect([failing, cell("pass", toolkit=OLD, control="")]).exit_code == 0
    assert site.measured()[MIDDLE]


def test_a_failed_build_needs_only_a_control_that_builds_or_none_planned(site):
    unbuilt = {"check": "build/ptxas", "got": "Segmentation fault"}
    cells = [cell("regressed", **unbuilt), cell("skipped", flags="control")]
    assert (
        site.expect([*cells, cell("regressed", toolkit=OLD, control="", **unbuilt)]).exit_code == 0
    )
    assert site.measured() == {OLD: True, MIDDLE: True}


def test_a_skipped_cell_is_no_measurement(site):
    assert site.expect([cell("skipped"), cell("pass", toolkit=OLD)]).exit_code == 0
    assert site.measured() == {OLD: False}


def test_a_pattern_that_explains_a_failure_gets_no_literal_beside_it(site):
    site.file.write_text('[[signature]]\ncheck = "out"\nmatches = "^7"\n')
    site.expect([cell("regressed", got="71"), cell("regressed", got="9", toolkit=OLD)])
    assert site.expectation.signature == [Signature("out", matches="^7"), Signature("out", "9")]


def test_unsteady_values_give_the_check_alone(site):
    runs = [cell("regressed", got="1")], [cell("regressed", got="2")]
    assert "`matches`" in site.expect(*runs).output
    assert site.expectation.signature == [Signature("out")]


@pytest.mark.parametrize(
    "runs",
    [
        [[cell("regressed", got=str(n), toolkit=f"12.{n}.1") for n in range(9)]],
        [[cell("regressed", got=str(n), gpu=n) for n in range(2)]],
        [[cell("regressed", got=str(n), driver_release=f"580.{n}")] for n in range(3)],
    ],
)
def test_steady_values_are_written_out_however_many(site, runs):
    site.expect(*runs)
    values = [one.observation.failures[0].got for run in runs for one in run]
    assert site.expectation.signature == [Signature("out", got) for got in values]
    assert (
        site.verdict(cell("regressed", got="-559038737", toolkit=runs[0][0].toolkit)) == "changed"
    )


@pytest.mark.parametrize("name", ["bug.toml", "_sets.toml", "other.toml"])
@pytest.mark.parametrize("text", ['[project]\nname = "mine"\n', "# Notes.\n", "Not TOML."])
def test_a_file_that_is_no_expectation_is_not_replaced(site, name, text):
    mine = site.folder / "site" / name
    mine.parent.mkdir()
    mine.write_text(text)
    done = site.expect([cell("regressed")], options=["--yes", "--into", mine.parent])
    assert str(mine) in str(done.exception)
    assert {path: path.read_text() for path in mine.parent.iterdir()} == {mine: text}


COMMENTED = """\
# About the file.
format = 1

# Above the signature.
[[signature]]
check = "out"  # Beside the check.
got = "# no comment"

# Above the rule.
[[fails]]
toolkit = 13.0  # Beside the range.
flags = [
  "default",  # Inside a list.
]

[[fails]]  # From a report.
target = "sm_100"
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_and_rules_about_other_machines_are_kept(site, newline):
    site.file.write_text("\ufeff" + COMMENTED, newline=newline)
    site.expect([cell("regressed"), cell("regressed", toolkit=NEW)])
    text = site.file.read_text()
    assert "# Above the rule.\n[[fails]]\n" in text
    assert f'toolkit = ">={MIDDLE},<={NEW}"  # Beside the range.' in text
    assert '[[fails]]  # From a report.\ntarget = "sm_100"' in text
    site.expect([cell("fixed"), cell("fixed", toolkit=NEW)])
    comments = [line[line.index("#") :] for line in COMMENTED.splitlines() if "#" in line]
    assert [site.file.read_text().count(comment) for comment in comments] == [1] * 8


def test_a_measured_range_is_refused_rather_than_lost(site):
    site.file.write_text('[[measured]]\ntoolkit = ">=12"\n')
    assert "--afresh" in str(site.expect([cell("pass")]).exception)


def test_a_site_keeps_its_expectations_apart(site):
    site.expect([cell("regressed")], options=["--yes", "--into", site.folder / "site"])
    assert tomllib.loads((site.folder / "site/bug.toml").read_text())["fails"]
    assert site.measured() == {}


RUN = st.lists(
    st.builds(
        cell,
        st.sampled_from(["pass", "regressed"]),
        toolkit=st.sampled_from([OLD, MIDDLE, NEW]),
        route=st.sampled_from(["sass", "jit"]),
        flags=st.sampled_from(["default", "O0"]),
        driver_release=st.sampled_from(["", "580.95.05", "580.178.04"]),
        got=st.text(max_size=8) | st.just('"""\n[[fails]]\n# \\'),
    ),
    min_size=1,
    unique_by=lambda one: one.id,
)


@settings(max_examples=40)
@given(st.lists(RUN, min_size=1, max_size=3))
def test_what_is_written_explains_the_latest_result_of_every_cell(tmp_path_factory, runs):
    site = Site(tmp_path_factory.mktemp("site"))
    for run in runs:
        assert site.expect(run).exit_code == 0
    latest = list({one.id: one for run in runs for one in run}.values())
    judged = native.judge({"bug": [site.expectation.plain()]}, with_controls(latest))[
        -len(latest) :
    ]
    assert [j.verdict for j in judged] == [c.verdict.replace("regressed", "known") for c in latest]
