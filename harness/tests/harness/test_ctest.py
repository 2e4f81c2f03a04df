"""A pack under CTest."""

import shutil
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda_repros.model.results import read_results
from support import as_user, call, cli

BUG_SHOWS = {"FAKE_CUDA_AS_b": "wrong"}


@pytest.fixture
def pack(fixture_pack, tmp_path):
    return shutil.copytree(fixture_pack, tmp_path / "moved 'pack' $x")


@pytest.fixture
def ctest(pack, fake_gpu):
    def ctest(*arguments, env=None, cwd=pack):
        done = call(*as_user("ctest", *arguments), cwd=cwd, env=fake_gpu | (env or {}))
        return done.returncode, done.stdout + done.stderr

    return ctest


def test_each_repro_is_a_test_and_the_summary_comes_last(ctest, tmp_path):
    junit = tmp_path / "junit.xml"
    status, output = ctest("--output-junit", junit, env={"FAKE_CUDA_AS_a": "wrong"})
    assert status != 0
    cases = {case.get("name"): case.get("status") for case in ET.parse(junit).iter("testcase")}
    assert cases == {"a": "fail"} | dict.fromkeys(["run-pack", "b", "c", "d", "builds"], "run")
    assert "FAILED: findings in 2 cells" in output.partition("tests passed")[2]


@pytest.mark.parametrize(
    ("selection", "kernels"),
    [
        (["-R", "^a$"], "a"),
        (["-R", "^[ab]$", "-j4"], "ab"),
        (["-L", "first"], "a"),
        (["-LE", "first", "-E", "^d$"], "bc"),
        (["-I", "2,3", "-j4"], "ab"),
    ],
)
def test_only_what_is_selected_runs(ctest, tmp_path, selection, kernels):
    log = tmp_path / "log"
    status, output = ctest(
        *selection, env=BUG_SHOWS | {"FAKE_CUDA_LOG": log, "FAKE_CUDA_AS_d": "700"}
    )
    assert (status, "FAILED" in output) == (0, False)
    launched = [name for name in log.read_text().split()[1::2] if name != "canary"]
    assert sorted(launched) == sorted(2 * kernels)
    assert f"Cells:    {2 * len(kernels) + ('-LE' in selection)}:" in output


def test_a_filter_that_matches_nothing_fails(ctest):
    assert ctest()[0] == 0
    status, output = ctest("-R", "nonesuch")
    assert status != 0
    assert "no test ran" in output


@pytest.mark.parametrize("option", ["-N", "--show-only=json-v1", "--print-labels"])
def test_listing_the_tests_leaves_the_results_alone(ctest, pack, option):
    assert ctest()[0] == 0
    status, output = ctest(option)
    assert (status, "Results:" in output) == (0, False)
    assert (pack / "results.jsonl").exists()


def test_an_earlier_run_is_never_reported(ctest):
    assert ctest()[0] == 0
    broken = {"FAKE_CUDA_AS_a": "wrong"}
    assert ctest("-R", "^a$", "--fixture-exclude-any", "results", env=broken)[0] != 0


def test_with_no_gpu(ctest, no_gpu):
    assert ctest(env=no_gpu)[0] != 0
    status, output = ctest(env=no_gpu | {"CUDA_REPROS_NO_GPU": 1})
    assert (status, "NO GPU WAS TESTED" in output) == (0, True)


def test_it_names_why_it_could_not_start(ctest):
    status, output = ctest(env={"CUDA_REPROS_BASELINE": "/nonexistent/before.jsonl"})
    assert status != 0
    assert "/nonexistent/before.jsonl: No such file" in output


def test_a_bug_that_came_back_is_red_until_it_is_accepted(ctest, pack):
    assert ctest()[0] == 0
    for arguments in ([], ["--rerun-failed"], ["-R", "^b$"], []):
        status, output = ctest(*arguments, env=BUG_SHOWS)
        assert (status != 0, "Passed, and now fails: b" in output) == (True, True)
    assert call(pack / "cuda-repros", "accept").returncode == 0
    assert ctest("--rerun-failed", env=BUG_SHOWS)[0] == 0
    assert ctest(env=BUG_SHOWS)[0] == 0


def test_red_or_partial_results_never_become_the_previous_ones(ctest, pack, tmp_path):
    assert ctest()[0] == 0
    good = (pack / "results.jsonl").read_bytes()
    env = BUG_SHOWS | {"CUDA_REPROS_BASELINE": pack / "results.previous.jsonl"}
    for number, arguments in enumerate([[], ["--rerun-failed"], ["-R", "^a$"], []]):
        status, _ = ctest(*arguments, env=env | {"XDG_STATE_HOME": tmp_path / str(number)})
        assert (status == 0) == ("-R" in arguments)
        assert (pack / "results.previous.jsonl").read_bytes() == good


@pytest.mark.parametrize("read_only", [False, True])
def test_nodes_that_share_a_pack_each_get_their_own_verdict(ctest, pack, tmp_path, read_only):
    def on_node(number):
        state = tmp_path / f"node{number}"
        env = {"XDG_STATE_HOME": state, "FAKE_CUDA_AS_a": "wrong" if number == 2 else "right"}
        links = tmp_path / f"links{number}"  # CTest itself writes its log where it runs.
        links.mkdir()
        call("ln", "-s", *pack.glob("CTest*"), pack / "cuda-repros", links)
        status, output = ctest(env=env, cwd=links if read_only else pack)
        (results,) = state.glob("cuda-repros/nodes/*.jsonl")
        assert f"Results:  {results}" in output
        return status != 0, read_results(results).end.status

    pack.chmod(0o555 if read_only else 0o755)
    with ThreadPoolExecutor(4) as nodes:
        verdicts = list(nodes.map(on_node, range(4)))
    pack.chmod(0o755)
    assert verdicts == [(False, 0), (False, 0), (True, 1), (False, 0)]


def test_another_nodes_failures_do_not_stand_in_for_this_ones_on_a_rerun(ctest, tmp_path):
    assert [ctest()[0] == 0, ctest(env=BUG_SHOWS)[0] == 0] == [True, False]
    assert ctest(env={"XDG_STATE_HOME": tmp_path / "other", "FAKE_CUDA_AS_d": "wrong"})[0] != 0
    status, output = ctest("--rerun-failed", env=BUG_SHOWS)
    assert (status != 0, "Passed, and now fails: b" in output) == (True, True)


def test_a_filtered_run_does_not_make_a_red_node_ready(ctest, state):
    assert [ctest(env={"FAKE_CUDA_AS_a": "wrong"})[0] == 0, ctest("-R", "^c$")[0] == 0] == [
        False,
        True,
    ]
    assert cli("fleet", "merge", state / "nodes").returncode == 1


def test_each_repeat_runs_the_repro_again(ctest, tmp_path):
    log = tmp_path / "log"
    assert ctest("-R", "^a$", "--repeat", "until-fail:3", env={"FAKE_CUDA_LOG": log})[0] == 0
    output = ctest("-R", "^a$", "--repeat", "until-fail:3", "-V")[1]
    assert (log.read_text().split().count("a"), output.count("Title of a")) == (6, 3)


def test_a_run_with_no_gpu_does_not_become_the_previous_one(ctest, pack):
    for env in ({}, {"CUDA_REPROS_NO_GPU": 1}, {}):
        assert ctest(env=env)[0] == 0
    assert read_results(pack / "results.previous.jsonl").run.gpus


def test_nothing_is_left_in_the_temporary_folder(ctest, tmp_path):
    (tmp_path / "tmp").mkdir()
    assert ctest(env={"TMPDIR": tmp_path / "tmp"})[0] == 0
    assert list((tmp_path / "tmp").iterdir()) == []
