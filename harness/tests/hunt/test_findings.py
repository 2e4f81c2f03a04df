"""From a failing kernel to a repro, a group and the catalogue's word on it."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from cuda_repros.hunt import hunt
from cuda_repros.hunt.examination import Examiner
from cuda_repros.hunt.groups import Groups
from cuda_repros.hunt.known import Catalogue
from cuda_repros.hunt.report import Report
from cuda_repros.hunt.terms import terms_of_kernels
from cuda_repros.model.catalogue import load_catalogue
from cuda_repros.model.results import read_results
from support import cli


def ptx_kernel(*lines):
    return "\n".join(["kernel 1 ptx 1", *lines, ""])


def negated_short(result, operation):
    variables = ("variable 16 loaded 8000", "variable 16 computed", f"result {result} computed")
    return ptx_kernel(*variables, "do neg.u16 v1 v0", f"do {operation}")


def wrapped_sum(first, second):
    return ptx_kernel(
        *("variable 32 loaded 7fffffff", "variable 32 computed", "result 32 computed"),
        *("variable 32 loaded 9", "result 32 computed", "do popc.u32 v4 v3"),
        *(f"do {first}", f"do {second}"),
    )


ADDED = wrapped_sum("add.u32 v1 v0 1", "addsat.s32 v2 v1 1")
SUBTRACTED = wrapped_sum("sub.u32 v1 v0 fffffffc", "addsat.minus.s32 v2 v1 fffffffc")
GUARDED_SET = "\n".join(
    [
        "kernel 1 ptx 20",
        "variable f32 loaded" + " 40000000" * 32,
        "result f32 computed",
        "variable pred loaded" + " 0 1" * 16,
        "do copy.f32 v1 v0\nguard v2\ndo set.one.eq.f32 v1 v0 v0\nend\n",
    ]
)
CLAMP = ptx_kernel(
    *("variable f32 loaded {x}", "variable f32 computed", "result f32 computed"),
    *("do min.f32 v1 v0 3f800000", "do max.f32 v2 v1 {least}"),
)


@pytest.fixture(scope="module")
def examine(bench, compilers):
    return Examiner(bench, compilers).examine


@pytest.fixture(scope="module")
def added(examine):
    return examine(ADDED)


def catalogue_of(bench, *ids):
    return Catalogue(bench, load_catalogue(only=ids))


def test_a_failure_is_shrunk_and_gets_its_stage_control_and_versions(added):
    assert added.operations == ["add.u32", "addsat.s32"]
    assert (added.stage, added.control) == ("ptxas", ("-Xptxas", "-O0"))
    assert added.versions == {"12.6.85": True, "13.2.51": True}


def test_a_kernel_that_is_right_alone_is_no_finding(examine):
    assert examine(ADDED.replace("7fffffff", "7")) is None


def test_forms_of_one_bug_are_one_group_and_other_bugs_are_not(examine, added):
    groups = Groups()
    others = (SUBTRACTED, CLAMP.format(x="7fc00000", least=0))
    for specimen in (added, *map(examine, others)):
        groups.add(specimen, None)
    assert [len(group.members) for group in groups.all] == [2, 1]
    assert groups.avoids(added.traits | {"mul:32"})
    assert not groups.avoids(frozenset({"add:32", "addsat:32"}))
    mended = replace(added, versions={"12.6.85": True, "13.2.51": False})
    assert groups.add(mended, None).members == [mended]


def test_kin_of_a_known_bug_is_known_only_if_it_resembles_the_repro(added):
    groups = Groups()
    groups.add(replace(added, resembles="a"), "a")
    assert groups.add(replace(added, resembles="a"), None).known == "a"
    assert groups.add(replace(added, resembles="b"), None).known is None


def test_a_bug_is_known_by_a_relative_of_its_form(bench, examine):
    specimen = examine(negated_short(32, "mulwide.s16 v2 v1 3"), is_shrunk=True)
    catalogue = catalogue_of(bench, "neg-s16-*", "negate-moved-*")
    assert catalogue.explanation(specimen) == "neg-s16-min-not-wrapped"
    assert catalogue.explanation(replace(specimen, relatives=[])) is None


def test_a_likeness_is_not_enough_to_be_known(bench, examine, added):
    catalogue = catalogue_of(bench, "clamp-becomes-*", "sat-sub-*")
    of_nan = examine(CLAMP.format(x="7fc00000", least=0), is_shrunk=True)
    assert catalogue.explanation(of_nan) == "clamp-becomes-saturate-for-nan"
    for other in (
        examine(CLAMP.format(x="bf800000", least=80000000), is_shrunk=True),
        replace(of_nan, stage="nvvm"),
        replace(of_nan, is_given_nan=False),
        replace(of_nan, versions={"12.6.85": True, "13.2.51": False}),
        added,
    ):
        assert catalogue.explanation(other) is None


def test_addresses_and_unused_values_leave_no_terms():
    ptx = """.visible .entry k(.param .u64 p) { .reg .b32 a, b, unused;
      ld.param.u64 at, [p]; mad.wide.u32 at, t, 4, at; ld.global.b32 a, [at];
      popc.b32 unused, a; mov.b32 b, a; sub.sat.s32 b, b, 5; st.global.b32 [at + 4], b; ret; }"""
    assert terms_of_kernels(ptx) == [{"sub", "sub 32", "sub sat", "sub with a constant"}]


def earlier_hunt(folder, *kernels):
    blank = {"title": "", "stage": "", "known": None, "folder": "", "failure": "", "control": []}
    findings = [blank | {"versions": {}, "duplicates": 0, "kernel": one} for one in kernels]
    report = dict.fromkeys(Report.__struct_fields__, 0) | {"findings": findings, "format": 1}
    report |= {"toolkit": "", "arch": "", "route": "", "rejected": {}, "interrupted": False}
    folder.mkdir()
    (folder / "hunt.json").write_text(json.dumps(report))


def test_a_new_finding_is_a_repro_that_fails_while_its_control_passes(tmp_path, monkeypatch):
    """Every miscompile that this finds is in the catalogue, so it is given none."""
    monkeypatch.setattr(hunt, "load_catalogue", lambda _: [])
    monkeypatch.setattr(hunt, "find_toolkits", list)
    folder = tmp_path / "a hunt"
    earlier_hunt(folder, ADDED, GUARDED_SET)
    report = hunt.hunt(hunt.HuntRequest(folder, "13.2.51", 0, 1, "interpreted"))
    assert [one.control for one in report.new] == [("-Xptxas", "-O0"), ("-DWORKAROUND",)]
    only = [word for one in report.new for word in ("--only", one.folder.rpartition("/")[2])]
    results = tmp_path / "results.jsonl"
    options = ("--interpret", "--arch", "sm_90", "--toolkit", "13.2.51", "--results", results)
    assert cli("run", "--catalogue", folder, *only, *options).returncode == 1
    cells = [one for one in read_results(results).cells if one.route == "interpreted"]
    verdicts = sorted((one.is_control, one.verdict) for one in cells)
    assert verdicts == [(False, "regressed")] * 2 + [(True, "pass")] * 2


def test_a_known_finding_has_a_folder_and_leaves_the_status_at_0(tmp_path):
    earlier_hunt(folder := tmp_path / "out", CLAMP.format(x="7fc00000", least=0))
    options = ("--toolkit", "13.2.51", "--time-limit", 0, "--json")
    done = cli("hunt", "--interpret", "-o", folder, *options)
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["known"]) == (0, "clamp-becomes-saturate-for-nan")
    assert (Path(finding["folder"]) / "repro.cu").is_file()
    assert load_catalogue([folder, folder / "known"], [Path(finding["folder"]).name])
