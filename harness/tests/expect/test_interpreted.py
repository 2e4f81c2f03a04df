"""Interpreted results, through `expect` to verdicts and look-ups. No GPU's verdict may move."""

import itertools
import json

import pytest

from cuda_repros.engine import native
from cuda_repros.model.expectations import load_expectation
from cuda_repros.model.results import Observation
from support import write_kernel_repro
from support.results import cell, invoke, results, with_controls

OLD, BAD, FIXED = "12.4.131", "13.0.88", "13.2.51"
H100 = [cell("pass", toolkit=OLD), cell("regressed", toolkit=BAD), cell("pass", toolkit=FIXED)]


def interpreted(verdict, arch, toolkit=BAD, **axes):
    place = {"route": "interpreted", "target": "none", "driver": "", "gpu": -1}
    return cell(verdict, arch=arch, toolkit=toolkit, **place, **axes)


INTERPRETED = [
    interpreted("pass", "sm_80", OLD),
    interpreted("pass", "sm_80"),
    interpreted("pass", "sm_80", FIXED),
    interpreted("regressed", "sm_100"),
    interpreted("pass", "sm_100", FIXED),
    interpreted("regressed", "sm_120", got="8"),
    interpreted("regressed", "sm_120", FIXED, got="8"),
]


class Catalogue:
    def __init__(self, folder, stage):
        self.folder, self.file = folder, folder / "expected/bug.toml"
        settings = write_kernel_repro(folder, "bug") / "repro.toml"
        settings.write_text(settings.read_text().replace("ptxas", stage))

    def ask(self, *arguments):
        answer = invoke(*arguments, "--catalogue", self.folder)
        assert answer.exit_code == 0, answer.exception
        return answer.output

    def record(self, cells, *options):
        results(with_controls(cells), self.folder / "run.jsonl")
        return self.ask("expect", self.folder / "run.jsonl", "--yes", *options)

    def judged(self, *cells):
        given = with_controls(cells)
        judgements = native.judge({"bug": [load_expectation(self.file).plain()]}, given)
        return [said for one, said in zip(given, judgements, strict=True) if not one.is_control]

    def verdict(self, one):
        return self.judged(one)[0].verdict


@pytest.fixture(params=["ptxas", "nvvm"])  # The first's rules name a route, and the other's none.
def bug(request, tmp_path):
    catalogue = Catalogue(tmp_path, request.param)
    catalogue.record(H100)
    return catalogue


def test_a_gpus_results_judge_what_nobody_recorded(bug):
    assert bug.verdict(interpreted("regressed", "sm_80")) == "known"
    assert bug.verdict(interpreted("pass", "sm_80")) == "pass"
    assert bug.verdict(interpreted("regressed", "sm_80", got="8")) == "changed"
    assert bug.verdict(interpreted("regressed", "sm_80", FIXED)) == "regressed"
    assert bug.verdict(interpreted("pass", "sm_90")) == "fixed"
    assert bug.verdict(interpreted("regressed", "sm_90", OLD)) == "regressed"


def test_a_refused_control_confirms_nothing_and_is_no_finding(bug):
    refusal = Observation("skipped", "unknown instruction")
    cells = [
        interpreted("skipped", "sm_80", "12.9.86", flags="control", observation=refusal),
        interpreted("regressed", "sm_80", "12.9.86"),
    ]
    (judgement,) = bug.judged(*cells)
    assert (judgement.verdict, "unknown instruction" in judgement.reason) == ("skipped", True)


def test_what_was_recorded_holds_the_interpreter(bug):
    bug.record(INTERPRETED)
    assert {one.verdict for one in bug.judged(*INTERPRETED)} == {"pass", "known"}
    assert bug.verdict(interpreted("regressed", "sm_80")) == "regressed"
    assert bug.verdict(interpreted("pass", "sm_100")) == "fixed"
    assert bug.verdict(interpreted("regressed", "sm_120", "13.5.79", got="8")) == "known"
    assert bug.verdict(interpreted("regressed", "sm_120", host="gcc-13", got="8")) == "known"
    assert "0 files to change" in bug.record([*H100, *INTERPRETED])


@pytest.mark.parametrize("options", [[], ["--afresh"]])
def test_no_gpus_verdict_or_status_moves(bug, options):
    def on_gpus():
        axes = itertools.product(
            [("pass", ""), ("regressed", "7"), ("regressed", "8")],
            ["sm_80", "sm_90", "sm_100", "sm_120"],
            [OLD, BAD, FIXED, "13.5.79"],
            ["sass", "jit"],
        )
        cells = [
            cell(verdict, got=got, arch=arch, target=arch, toolkit=toolkit, route=route, gpu=gpu)
            for gpu, ((verdict, got), arch, toolkit, route) in enumerate(axes)
        ]
        return bug.judged(*cells), bug.ask("list", "--json", "--only", "bug")

    before = on_gpus()
    bug.record(INTERPRETED, *options)
    assert on_gpus() == before


def test_a_rule_that_fits_both_is_written_once(bug):
    bug.record([interpreted("regressed", "sm_80"), interpreted("pass", "sm_80", FIXED)])
    assert len(load_expectation(bug.file).fails) == 1
    assert bug.verdict(interpreted("pass", "sm_80")) == "fixed"


def test_a_gpu_outranks_the_interpreter_whichever_comes_first(bug):
    assert "contradicts a GPU in 1 cell" in bug.record([interpreted("pass", "sm_90")])
    assert "interpreted" not in bug.file.read_text()
    bug.record(INTERPRETED)
    on_gpus = [
        cell("regressed", arch="sm_80", target="sm_80"),
        cell("regressed", arch="sm_120", target="sm_120", got="8"),
    ]
    assert "contradicts a GPU in 1 cell" in bug.record(on_gpus)
    assert bug.verdict(interpreted("pass", "sm_80")) == "fixed"
    assert not any(signature.interpreted for signature in load_expectation(bug.file).signature)


def test_somebodys_rule_about_a_gpu_survives_the_interpreter(bug):
    with bug.file.open("a") as file:
        file.write('\n[[fails]]\narch = "sm_80"\ntoolkit = "13.2"\n')
    bug.record(INTERPRETED)
    assert bug.verdict(cell("regressed", arch="sm_80", target="sm_80", toolkit=FIXED)) == "known"
    assert bug.verdict(interpreted("regressed", "sm_80", FIXED)) == "regressed"


def test_show_and_the_table_keep_the_two_apart(bug):
    bug.record(INTERPRETED)
    shown = json.loads(bug.ask("show", "bug", "--json"))["architectures"]
    assert shown["sm_90"] == {
        "measured": {OLD: "pass", BAD: "fail", FIXED: "pass"},
        "interpreted": {},
    }
    assert shown["sm_100"] == {"measured": {}, "interpreted": {BAD: "fail", FIXED: "pass"}}
    assert f"sm_120 (interpreted): fails with {BAD} to {FIXED}" in bug.ask("show", "bug")
    table = bug.ask("list", "--markdown", "--only", "bug").partition("## By architecture")[2]
    assert "| Bug | sm_80 | sm_90 | sm_100 | sm_120 |" in table
    assert "| bug | (✓) | ● | (●) | (●) |" in table


@pytest.mark.parametrize(
    ("arch", "found"),
    [
        ("sm_80", []),
        ("sm_90", [("fixes", True, "")]),
        ("10.0", [("fixes", False, "interpreted")]),
        ("sm_120", [("keeps", False, "interpreted")]),
        ("sm_86", [("fixes", False, "not tried on sm_86")]),
    ],
)
def test_advice_for_one_architecture(bug, arch, found):
    bug.record(INTERPRETED)
    options = ["--from", "13.0", "--to", "13.2", "--arch", arch, "--only", "bug", "--json"]
    advice = json.loads(bug.ask("advise", *options))
    groups = ("adds", "fixes", "keeps", "unknown")
    assert [(g, item["measured"], item["note"]) for g in groups for item in advice[g]] == found
