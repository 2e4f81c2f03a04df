import json

import pytest

from cuda_repros.model.results import CompilerInfo, Driver, Failure, Gpu, Observation
from cuda_repros.report.diff import compare
from support.results import cell, invoke, results

STEADY = cell("pass", "steady")
UNSTEADY = cell(
    "known", observation=Observation("fail", failures=(Failure("out", "8", varies=True),))
)
KINDS = ("newly_failing", "changed", "new_errors", "vanished", "newly_fixed")


STAND_IN = cell("known", route="interpreted", target="none", driver="", gpu=-1)


def kinds(difference):
    return [kind for kind in KINDS for _ in getattr(difference, kind)]


@pytest.mark.parametrize(
    ("old", "new", "kind", "status"),
    [
        (cell("pass"), cell("pass"), None, 0),
        (cell("pass"), cell("regressed"), "newly_failing", 1),
        (cell("pass"), cell("known"), "newly_failing", 1),
        (cell("known"), cell("fixed"), "newly_fixed", 0),
        (cell("known"), cell("known", got="8"), "changed", 1),
        (cell("known"), UNSTEADY, None, 0),
        (cell("known"), cell("known", check="time"), "changed", 1),
        (cell("known"), cell("changed"), "changed", 1),
        (cell("regressed"), cell("regressed"), None, 0),
        (cell("regressed"), cell("regressed", got="8"), "changed", 1),
        (cell("regressed"), cell("known"), None, 0),
        (cell("pass"), cell("flaky"), "changed", 1),
        (cell("known"), cell("skipped"), "vanished", 1),
        (cell("pass"), None, "vanished", 1),
        (cell("skipped"), None, None, 0),
        (cell("pass"), cell("error"), "new_errors", 2),
        (None, cell("known"), None, 0),
        (None, cell("regressed"), "newly_failing", 1),
        (cell("error"), cell("regressed"), "newly_failing", 1),
    ],
)
def test_each_move_of_a_cell(old, new, kind, status):
    difference = compare(*(results([STEADY, *filter(None, [one])]) for one in (old, new)))
    assert kinds(difference) == ([kind] if kind else [])
    assert difference.exit_status(strict=False) == status
    assert bool(difference.exit_status(strict=True)) == bool(kind)


def test_gpus_are_followed_when_one_falls_off_the_bus():
    gpus = [Gpu(0, "H100", "sm_90", "a"), Gpu(1, "H100", "sm_90", "b")]
    old = results([cell("pass"), cell("known", gpu=1)], gpus=gpus)
    new = results([cell("known")], gpus=[Gpu(0, "H100", "sm_90", "b")])
    difference = compare(old, new)
    assert kinds(difference) == ["vanished"]
    assert difference.vanished[0].gpu == "the former GPU 0"


def test_a_replaced_gpu_meets_its_successor_and_the_other_one_itself():
    def run(first, second, verdicts):
        gpus = [Gpu(0, "H100", "sm_90", first), Gpu(1, "H100", "sm_90", second)]
        return results([cell(one, gpu=gpu) for gpu, one in enumerate(verdicts)], gpus=gpus)

    old = run("a", "b", ["pass", "known"])
    assert kinds(compare(old, run("b", "c", ["known", "pass"]))) == []
    (change,) = compare(old, run("b", "c", ["known", "known"])).newly_failing
    assert change.gpu == "GPU 1 (was 0)"


def test_cells_pair_up_across_a_new_toolkit_host_compiler_and_gpu():
    def run(verdict, toolkit, host, target):
        one = cell(verdict, toolkit=toolkit, host=host, arch=target, target=target)
        compiler = CompilerInfo(toolkit, "nvcc", host, "g++", "1")
        return results([one], compilers=[compiler], gpus=[Gpu(0, "GPU", target, target)])

    old, new = (
        run("pass", "12.4.131", "gcc-12", "sm_80"),
        run("known", "13.0.88", "gcc-13", "sm_90"),
    )
    difference = compare(old, new)
    assert kinds(difference) == ["newly_failing"]
    assert difference.machine["toolkits"] == ("12.4.131", "13.0.88")


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (results([STEADY], finished=False), "incomplete"),
        (results([STEADY], problem="the driver does not work"), "the driver does not work"),
        (results([cell("pass", "other")]), "nothing was compared"),
    ],
)
def test_a_run_that_proves_nothing_is_never_no_change(new, words):
    difference = compare(results([STEADY]), new)
    assert difference.exit_status(strict=False) == 2
    assert words in " ".join(difference.problems)


def test_the_command_names_the_gpu_the_values_and_the_driver(tmp_path):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    results([cell("pass"), cell("pass", gpu=1)], old, driver=Driver("12.4", "550.1"))
    results([cell("pass"), cell("known", gpu=1, got="\x1b[2J7")], new)
    done = invoke("diff", old, new)
    assert done.exit_code == 1
    for words in ("Newly failing on GPU 1: 1 cell", "550.1 -> 580.178.04", "\ufffd[2J7; want 42"):
        assert words in done.output
    assert (
        json.loads(invoke("diff", old, new, "--json").output)["newly_failing"][0]["new"] == "known"
    )
    assert invoke("diff", new, new).exit_code == 0


@pytest.mark.parametrize("architectures", [["sm_80"], ["sm_80", "sm_90"]])
def test_a_cell_that_ran_on_both_gpus_is_compared_with_itself(architectures):
    def run(target, **verdicts):
        cells = [cell(verdicts[a], arch=a, target=target, route="jit") for a in architectures]
        return results(cells, gpus=[Gpu(0, "GPU", target, target)])

    old = run("sm_80", sm_80="pass", sm_90="skipped")
    assert compare(old, run("sm_90", sm_80="pass", sm_90="pass")).exit_status(strict=True) == 0
    assert kinds(compare(old, run("sm_90", sm_80="known", sm_90="pass"))) == ["newly_failing"]


def test_files_in_the_wrong_order_are_pointed_out():
    before, after = (
        results([cell("pass")]),
        results([cell("known")], started="2027-02-01T00:00:00Z"),
    )
    assert compare(before, after).warnings == []
    assert "swapped" in compare(after, before).warnings[0]


def test_cells_that_neither_run_could_judge_are_pointed_out():
    run = results([STEADY, cell("error")])
    assert compare(run, run).warnings == ["1 cell could be judged in neither run."]


@pytest.mark.parametrize(
    ("before", "missed"),
    [
        ({"gpus": []}, False),
        ({"gpus": [Gpu(0, "A100", "sm_80")]}, False),
        ({"gpus": [Gpu(0, "H100", "sm_90")], "driver": Driver("12.8")}, False),
        ({"gpus": [Gpu(0, "H100", "sm_90")]}, True),
    ],
)
def test_an_interpreted_cell_is_missed_unless_a_gpu_may_have_taken_its_place(before, missed):
    built = cell("pass", "built", route="build", target="none", gpu=-1)
    difference = compare(results([built, STAND_IN], **before), results([built, cell("known")]))
    assert kinds(difference) == (["vanished"] if missed else [])


def test_an_interpreted_cell_does_not_stand_in_for_a_gpus():
    built = cell("pass", "built", route="build", target="none", gpu=-1)
    after = results([built, STAND_IN])
    assert compare(results([built, cell("known")]), after).exit_status(strict=False) == 1
