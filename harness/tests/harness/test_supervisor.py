"""The supervisor and worker, against the test double of libcuda."""

import os
import signal
import subprocess
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cuda_repros.model.results import read_results
from support import KERNEL, KERNEL_TEST, build, call, cli, run_pack, write_kernel_repro, write_repro

WATCHDOG, COMPUTE_MODE, MPS = (f"FAKE_CUDA_ATTRIBUTE_{number}" for number in (17, 20, 133))


@pytest.fixture
def run(fixture_pack, fake_gpu, tmp_path):
    def run(*arguments, env=None, **behaviours):
        scripted = {f"FAKE_CUDA_AS_{name}": how for name, how in behaviours.items()}
        env = fake_gpu | {"FAKE_CUDA_AS_b": "wrong"} | scripted | (env or {})
        return run_pack(fixture_pack, tmp_path / "results.jsonl", *arguments, env=env)

    return run


def test_healthy_machine_is_green_and_names_its_known_bugs(run):
    ran = run("--all")
    assert ran.status == 0
    assert [ran.verdicts(name) for name in "abcd"] == [{"pass"}, {"known"}, {"pass"}, {"pass"}]
    assert "b: Title of b" in ran.output
    assert "Test double, sm_90" in ran.output
    assert "NO GPU" not in ran.output
    assert ran.results.complete


def test_cells_share_one_process(run, tmp_path):
    run("--only", "[ab]", "--only", "c", env={"FAKE_CUDA_LOG": tmp_path / "log"})
    launches = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert [kernel for _, kernel in launches] == list("aabbcc")
    assert len({process for process, _ in launches}) == 1


@pytest.mark.parametrize(
    ("how", "verdict", "check", "got"),
    [
        ("wrong", "regressed", "out", "7"),
        ("idle", "regressed", "out", "unwritten"),
        ("716", "regressed", "a", "error 716"),
        ("702", "regressed", "time", "timeout"),
        ("hang", "regressed", "time", "timeout"),
        ("crash", "regressed", "process", "crashed with SIGSEGV"),
    ],
)
def test_later_cells_are_judged_rightly_after_a_failure(run, how, verdict, check, got):
    ran = run(a=how)
    assert ran.status == 1
    for cell in ran.cells("a"):
        assert cell.verdict == verdict
        assert [(f.check, f.got) for f in cell.observation.failures] == [(check, got)]
    assert [ran.verdicts(name) for name in "bcd"] == [{"known"}, {"pass"}, {"pass"}]


@pytest.mark.parametrize("how", ["exit", "killed", "209", "222", "226", "806", "810", "absent"])
def test_the_machines_or_the_tests_fault_is_an_error_not_a_finding(run, how):
    ran = run(a=how)
    assert (ran.status, ran.verdicts("a"), ran.verdicts("c")) == (2, {"error"}, {"pass"})


@pytest.mark.parametrize(("watchdog", "check"), [("1", "time"), ("0", "c")])
def test_a_long_719_is_a_timeout_only_under_a_watchdog(run, watchdog, check):
    ran = run("--cell", "c/*/sass", c="slow-719", env={WATCHDOG: watchdog})
    assert ran.cells("c")[0].observation.failures[0].check == check
    assert ("with a watchdog" in ran.output) == (watchdog == "1")


def test_a_surprise_that_does_not_repeat_alone_is_flaky(run):
    ran = run(c="flake")
    assert (ran.status, ran.verdicts("c")) == (1, {"flaky"})


def test_a_fault_that_is_reported_late_is_still_known_and_hurts_no_other_cell(fake_gpu, tmp_path):
    shapes = ("before", "late", "next")
    source = "".join(KERNEL.format(name=name) for name in shapes)
    test = "".join(KERNEL_TEST.format(name=name).replace("answer", name) for name in shapes)
    settings = 'faults = true\nroutes = ["sass"]\n' + "".join(f"[shapes.{s}]\n" for s in shapes)
    known = '[[signature]]\ncheck = "late"\ngot = "error 716"\n[[fails]]\nshape = "late"\n'
    write_repro(tmp_path, "x", source, test, kind="kernel", settings=settings, expected=known)
    env = fake_gpu | {"FAKE_CUDA_AS_late": "late-716"}
    ran = run_pack(build(tmp_path, tmp_path / "pack"), tmp_path / "results.jsonl", env=env)
    assert (ran.status, [cell.verdict for cell in ran.cells("x")]) == (0, ["pass", "known", "pass"])


def test_a_known_bug_that_fails_otherwise_is_changed(run):
    ran = run(b="other")
    assert (ran.status, ran.verdicts("b")) == (1, {"changed"})


def test_fixed_fails_only_a_strict_run(run):
    relaxed = run(b="right")
    assert (relaxed.status, relaxed.verdicts("b")) == (0, {"fixed"})
    assert run("--strict", b="right").status == 1
    assert run(b="right", env={"CUDA_REPROS_STRICT": "1"}).status == 1


def test_a_finding_shows_got_want_and_a_rerun_command_that_works(run, fake_gpu):
    output = run(a="wrong").output
    assert "got:  7" in output
    assert "want: 42" in output
    rerun = output.partition("rerun: ")[2].splitlines()[0]
    again = call("sh", "-c", rerun, env=fake_gpu | {"FAKE_CUDA_AS_a": "wrong"})
    assert again.returncode == 1
    assert "Cells:    1: 1 regressed" in again.stdout


def test_a_jit_that_alone_is_wrong_is_blamed(run):
    assert "JIT" not in run().output
    assert (
        "the driver gets 1 repro wrong from PTX" in run(env={"FAKE_CUDA_JIT_AS_a": "wrong"}).output
    )
    output = run("--all", env={"FAKE_CUDA_JIT_AS_a": "wrong"}).output
    assert "SASS is right, and the driver's JIT (CUDA 13.0) is at fault, in:\n  a, built" in output
    assert "-gencode arch=compute_90,code=sm_90" in output


def test_a_known_bug_that_passed_in_the_baseline_fails_the_run(run, tmp_path):
    baseline = run(b="right").results.path.rename(tmp_path / "before.jsonl")
    ran = run("--baseline", baseline)
    assert (ran.status, ran.verdicts("b")) == (1, {"known"})
    assert "it passed in the baseline" in ran.output
    assert run("--baseline", baseline, b="right").status == 0


def test_a_gpu_is_held_to_its_own_baseline_when_the_order_changes(run, tmp_path):
    pair = {"FAKE_CUDA_GPUS": "90,90", "FAKE_CUDA_AS_b": "wrong-on-gpu-1"}
    baseline = run(env=pair).results.path.rename(tmp_path / "before.jsonl")
    ran = run("--baseline", baseline, env=pair | {"CUDA_VISIBLE_DEVICES": "1,0"})
    assert {cell.gpu for cell in ran.cells("b") if cell.verdict == "known"} == {0}
    assert ran.status == 0


@pytest.mark.parametrize("option", ["--baseline", "--expect-gpus"])
def test_an_unset_shell_variable_does_not_switch_a_check_off(run, option):
    ran = run(option, "")
    assert (ran.status, f"{option} is empty" in ran.output) == (2, True)


def test_a_parent_that_ignores_its_children_does_not_turn_a_crash_into_a_hang(
    fixture_pack, fake_gpu
):
    command = ["env", "--ignore-signal=CHLD", fixture_pack / "cuda-repros", "run"]
    done = call(*command, "--cell=a/*/sass", env=fake_gpu | {"FAKE_CUDA_AS_a": "crash"})
    assert "got:  crashed with SIGSEGV" in done.stdout


def test_a_baseline_that_could_hide_a_move_is_refused(run, tmp_path):
    baseline = run("--expect-gpus", "2").results.path.rename(tmp_path / "before.jsonl")
    assert "comes from a run that could not test" in run("--baseline", baseline).output
    start, _, *rest = run(b="right").results.path.read_text().splitlines(keepends=True)
    baseline.write_text("".join([start, *rest]))
    ran = run("--baseline", baseline)
    assert (ran.status, "some of its cells are missing" in ran.output) == (2, True)


@pytest.mark.parametrize(
    ("option", "words"), [("--no-gpu", "a run with no GPU"), ("--only=a", "a filtered run")]
)
def test_a_baseline_that_would_check_nothing_is_refused(run, tmp_path, option, words):
    baseline = run(option).results.path.rename(tmp_path / "before.jsonl")
    ran = run("--baseline", baseline)
    assert (ran.status, words in ran.output) == (2, True)
    assert run("--baseline", baseline, option).status == 0


def test_a_baseline_says_how_many_cells_it_could_not_check(run, tmp_path):
    baseline = run("--no-faults").results.path.rename(tmp_path / "before.jsonl")
    assert "the baseline has no result for 2 cells" in run("--baseline", baseline).output


def test_an_empty_variable_does_not_switch_a_check_off(run):
    ran = run(env={"CUDA_REPROS_BASELINE": ""})
    assert (ran.status, "CUDA_REPROS_BASELINE is empty" in ran.output) == (2, True)


def test_a_baseline_is_never_overwritten(run):
    results = run().results.path
    before = results.read_bytes()
    assert run("--baseline", results).status == 2
    assert results.read_bytes() == before


def test_a_gpu_that_the_baseline_had_must_still_be_there(run, tmp_path):
    baseline = run(env={"FAKE_CUDA_GPUS": "90,90"}).results.path.rename(tmp_path / "before.jsonl")
    ran = run("--baseline", baseline)
    assert ran.status == 2
    assert "expected 2 GPUs as in the baseline, and found 1" in ran.output


def test_every_gpu_is_tested(run):
    ran = run(a="wrong-on-gpu-1", env={"FAKE_CUDA_GPUS": "90,90"})
    assert {(cell.gpu, cell.verdict) for cell in ran.cells("a")} == {(0, "pass"), (1, "regressed")}
    assert len(ran.cells("builds")) == 1
    assert run("--expect-gpus", "2").status == 2


@pytest.mark.parametrize("gpus", ["100", "90,80"])
def test_a_gpu_for_which_the_pack_has_no_sass_is_not_green(run, gpus):
    ran = run(env={"FAKE_CUDA_GPUS": gpus})
    assert (ran.status, "skipped" in ran.verdicts("a", "sass")) == (2, True)
    assert f"build it with --arch sm_{gpus.rpartition(',')[2]}" in ran.output


def test_a_gpu_on_which_nothing_ran_is_not_green(run):
    ran = run(env={"FAKE_CUDA_VERSION": "11080"})
    assert ran.status == 2
    assert "no cell could run on GPU" in ran.output


@pytest.mark.parametrize(("arguments", "env"), [(["--no-faults"], {}), ([], {MPS: "1"})])
def test_faulting_cells_can_be_left_out(run, arguments, env):
    ran = run("--all", *arguments, env=env)
    assert (ran.status, ran.verdicts("d"), ran.verdicts("a")) == (0, {"skipped"}, {"pass"})
    assert "may fault" in ran.output


def test_a_pack_for_a_named_gpu_needs_one_unless_told(run, no_gpu):
    ran = run(env=no_gpu)
    assert (ran.status, "--no-gpu" in ran.output) == (2, True)
    for ran in (run("--no-gpu", env=no_gpu), run(env={"CUDA_REPROS_NO_GPU": 1})):
        assert (ran.status, ran.verdicts("builds")) == (0, {"pass"})
        assert (ran.verdicts("a", "sass"), ran.verdicts("a", "interpreted")) == (
            {"skipped"},
            {"pass"},
        )
        assert "NO GPU WAS TESTED" in ran.output
    assert run("--no-gpu", "--require-gpu", env=no_gpu).status == 2
    assert run("--no-gpu", "--cell", "a/*/sass", env=no_gpu).status == 2


def test_a_plain_first_run_with_no_hardware_is_green_and_says_so(no_gpu, fake_gpu, tmp_path):
    write_kernel_repro(tmp_path, "a")
    write_repro(tmp_path, "builds", "int x;\n", settings='flags = ["-ptx"]')
    options = ["--catalogue", tmp_path, "--only", "fixture/*"]
    done = cli("run", *options, env=no_gpu)
    assert (done.returncode, "NO GPU WAS TESTED" in done.stdout) == (0, True)
    assert cli("build", "-o", tmp_path / "detected", *options, env=fake_gpu).returncode == 0
    assert cli("run", "--pack", tmp_path / "detected", env=no_gpu).returncode == 2
    assert cli("run", "--pack", tmp_path / "detected", "--no-gpu", env=no_gpu).returncode == 0


def test_an_overridden_variable_is_named(run):
    assert "overrode" not in run(env={"CUDA_DISABLE_PTX_JIT": 0}).output
    assert "overrode CUDA_DISABLE_PTX_JIT=1" in run(env={"CUDA_DISABLE_PTX_JIT": 1}).output


def test_results_replace_no_other_file(fixture_pack, fake_gpu, tmp_path):
    (tmp_path / "notes").write_text('{"format": 1}\n')
    done = call(fixture_pack / "cuda-repros", "run", "--results", tmp_path / "notes", env=fake_gpu)
    assert (done.returncode, "is not a results file" in done.stderr) == (2, True)
    assert (tmp_path / "notes").read_text() == '{"format": 1}\n'


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"FAKE_CUDA_INIT": "803"}, "803"),
        ({"FAKE_CUDA_INIT": "100"}, "100"),
        ({"FAKE_CUDA_INIT": "crash"}, "SIGSEGV"),
        ({"FAKE_CUDA_INIT": "hang"}, "did not answer"),
        ({"FAKE_CUDA_CONTEXT": "46"}, "46"),
        ({"FAKE_CUDA_CONTEXT": "hang"}, "did not answer"),
    ],
)
def test_hardware_with_a_broken_driver_fails_and_names_the_cause(run, env, cause):
    ran = run(env=env | {"CUDA_REPROS_DRIVER_DEADLINE": "2"})
    assert (ran.status, ran.verdicts("a")) == (2, {"error"})
    assert cause in ran.output


@pytest.mark.parametrize("option", ["--only", "--cell"])
def test_a_filter_that_matches_nothing_is_an_error(run, option):
    ran = run(option, "nonesuch")
    assert ran.status == 2
    assert "nonesuch" in ran.output


def test_googletest_settings_do_not_change_what_runs(run):
    ran = run(env={"GTEST_FILTER": "x", "GTEST_SHUFFLE": "1", "GTEST_FAIL_FAST": "1"})
    assert (ran.status, ran.verdicts("b"), ran.verdicts("c")) == (0, {"known"}, {"pass"})


def test_the_users_single_queue_does_not_make_a_repros_streams_take_turns(fake_gpu, tmp_path):
    source = """#include <cstdlib>
extern "C" int queues(int* out) { *out = atoi(getenv("CUDA_DEVICE_MAX_CONNECTIONS")); return 0; }
"""
    test = """#include "repro.hpp"
REPRO(t) { auto out = gpu.host_output<int>(1); gpu.call("queues", out); EXPECT_HOLDS(out, {8}); }
"""
    write_repro(tmp_path, "queues", source, test, kind="runtime")
    env = fake_gpu | {"CUDA_DEVICE_MAX_CONNECTIONS": 1}
    ran = run_pack(build(tmp_path, tmp_path / "pack"), tmp_path / "results.jsonl", env=env)
    assert ran.verdicts("queues") == {"pass"}


def test_killing_a_run_loses_no_finished_result(fixture_pack, fake_gpu, tmp_path):
    results, log = tmp_path / "results.jsonl", tmp_path / "log"
    log.touch()
    env = os.environ | fake_gpu | {"FAKE_CUDA_AS_d": "hang", "FAKE_CUDA_LOG": str(log)}
    command = [fixture_pack / "cuda-repros", "run", "--workers", "1", "--results", results]
    with subprocess.Popen(command, env=env) as running:
        while " d" not in log.read_text():
            assert running.poll() is None
            time.sleep(0.01)
        second = call(*command, env=fake_gpu)
        running.send_signal(signal.SIGKILL)
    assert "another run is writing" in second.stderr
    left = read_results(results)
    assert not left.complete
    assert {cell.repro for cell in left.cells} == {"a", "b", "c", "builds"}


VERDICT_OF = {
    "right": "pass",
    "wrong": "regressed",
    "716": "regressed",
    "crash": "regressed",
    "exit": "error",
    "killed": "error",
}


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(list(VERDICT_OF)), min_size=6, max_size=6))
def test_each_cell_gets_one_right_verdict_under_any_faults(run, behaviours):
    cells = [(name, route) for name in "acd" for route in ("sass", "jit")]
    script = dict(zip(cells, behaviours, strict=True))
    prefix = {"sass": "FAKE_CUDA_AS_", "jit": "FAKE_CUDA_JIT_AS_"}
    ran = run(env={prefix[route] + name: how for (name, route), how in script.items()})
    assert len(ran.results.cells) == ran.results.run.planned
    assert ran.verdicts("b") == {"known"}
    for cell, how in script.items():
        assert [found.verdict for found in ran.cells(*cell)] == [VERDICT_OF[how]]
