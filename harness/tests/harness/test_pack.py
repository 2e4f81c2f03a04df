"""A pack by itself: moved, damaged, and under CTest."""

import shutil
import xml.etree.ElementTree as ET

import pytest

from support import call, run_pack


@pytest.fixture
def pack(fixture_pack, tmp_path):
    return shutil.copytree(fixture_pack, tmp_path / "moved 'pack' $x")


@pytest.fixture
def ctest(pack, fake_gpu):
    def ctest(*arguments, env=None):
        done = call("ctest", *arguments, cwd=pack, env=fake_gpu | (env or {}))
        return done.returncode, done.stdout + done.stderr

    return ctest


def test_runs_from_another_path_with_no_programs_at_hand(pack, fake_gpu, tmp_path):
    ran = run_pack(pack, tmp_path / "results.jsonl", env=fake_gpu | {"PATH": "/nonexistent"})
    assert (ran.status, ran.verdicts("a")) == (0, {"pass"})


@pytest.mark.parametrize("damage", ["flip", "remove"])
@pytest.mark.parametrize("name", ["manifest.json", "blobs/*"])
def test_a_damaged_pack_is_refused_by_name(pack, fake_gpu, tmp_path, name, damage):
    victim = next(pack.glob(name))
    if damage == "flip":
        victim.write_bytes(victim.read_bytes()[:-1] + b"?")
    else:
        victim.unlink()
    ran = run_pack(pack, tmp_path / "results.jsonl", env=fake_gpu)
    assert ran.status == 2
    assert "is damaged" in ran.output
    assert victim.name in ran.output


def test_ctest_has_a_test_for_each_repro_and_ends_with_the_summary(ctest, tmp_path):
    status, output = ctest(
        "--output-junit", tmp_path / "junit.xml", env={"FAKE_CUDA_AS_a": "wrong"}
    )
    assert status != 0
    cases = {
        case.get("name"): case.get("status")
        for case in ET.parse(tmp_path / "junit.xml").iter("testcase")
    }
    assert cases == {"a": "fail"} | dict.fromkeys(["run-pack", "b", "c", "d", "builds"], "run")
    assert "FAILED: findings in 2 cells" in output.partition("tests passed")[2]


@pytest.mark.parametrize("selection", [["-R", "^a$"], ["-L", "first"]])
def test_ctest_selects_by_name_and_label(ctest, selection):
    status, output = ctest(*selection)
    assert status == 0
    assert "out of 2" in output


def test_ctest_with_a_filter_that_matches_nothing_fails(ctest):
    assert ctest()[0] == 0
    status, output = ctest("-R", "nonesuch")
    assert status != 0
    assert "no test ran" in output


@pytest.mark.parametrize("option", ["-N", "--show-only=json-v1", "--print-labels"])
def test_ctest_lists_its_tests_and_leaves_the_results_alone(ctest, pack, option):
    assert ctest()[0] == 0
    status, output = ctest(option)
    assert (status, "Results:" in output) == (0, False)
    assert (pack / "results.jsonl").exists()


def test_ctest_never_reports_an_earlier_run(ctest):
    assert ctest()[0] == 0
    assert ctest("-R", "^a$", "--fixture-exclude-any", "results")[0] != 0


def test_ctest_with_no_gpu(ctest, no_gpu):
    status, output = ctest(env=no_gpu)
    assert status == 0
    assert "NO GPU WAS TESTED" in output
    assert ctest(env=no_gpu | {"CUDA_REPROS_REQUIRE_GPU": "1"})[0] != 0


def test_ctest_names_why_it_could_not_start(ctest):
    status, output = ctest(env={"CUDA_REPROS_BASELINE": "/nonexistent/before.jsonl"})
    assert status != 0
    assert "/nonexistent/before.jsonl: No such file" in output
