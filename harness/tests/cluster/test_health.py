"""`health`, with the test double."""

from pathlib import Path

import pytest

from cuda_repros.model.results import read_results
from support import build, call, cli, write_kernel_repro, write_repro
from support.slurm import wait_until


@pytest.fixture
def health(fixture_pack, fake_gpu):
    def run(*options, pack=fixture_pack, **env):
        done = call(pack / "cuda-repros", "health", *options, env=fake_gpu | env)
        assert (done.stdout.count("\n"), done.stderr) == (1, "")
        return done.returncode, done.stdout

    return run


def test_a_known_bug_is_green_and_no_fault_is_launched(health, tmp_path):
    log = tmp_path / "launches"
    status, line = health(FAKE_CUDA_AS_b="wrong", FAKE_CUDA_GPUS="90,90", FAKE_CUDA_LOG=log)
    assert status == 0
    assert line.startswith("OK: 12 cells ran on 2 GPUs")
    assert line.endswith("known bugs: 1; cells left out: 4 faulting, 1 host-only\n")
    assert set(log.read_text().split()[1::2]) == {"a", "b", "c"}


def test_a_fixed_bug_is_green_whatever_the_environment_asks(health):
    assert health(CUDA_REPROS_STRICT=1)[0] == 0


def test_tools_hangs_and_the_compilers_failures_are_left_out(health, tmp_path):
    catalogue = tmp_path / "catalogue"
    write_kernel_repro(catalogue, "a")
    write_kernel_repro(catalogue, "b", settings='tool = "cuda-gdb"')
    settings = write_kernel_repro(catalogue, "c") / "repro.toml"
    settings.write_text(settings.read_text().replace("wrong-answer", "hang"))
    (write_kernel_repro(catalogue, "d") / "repro.cu").write_text("rejected\n")
    write_repro(catalogue, "rejected", "rejected\n", settings='flags = ["-ptx"]')
    status, line = health(pack=build(catalogue, tmp_path / "pack"), FAKE_CUDA_AS_c="hang")
    assert status == 0
    assert "2 hanging, 3 host-only, 2 slow-tool" in line


def test_a_finding_names_its_gpu_and_repro(health):
    status, line = health(FAKE_CUDA_GPUS="90,90", FAKE_CUDA_AS_c="wrong-on-gpu-1")
    assert (status, line.partition(";")[0]) == (1, "FAILED: GPU 1: c regressed")


@pytest.mark.parametrize(
    ("options", "env", "words"),
    [
        ([], {"FAKE_CUDA_INIT": 100, "CUDA_REPROS_SYSROOT": "/absent"}, "a GPU is required"),
        ([], {"FAKE_CUDA_GPUS": "90,75"}, "holds no SASS for GPU 1"),
        (["--expect-gpus=2"], {}, "expected 2 GPUs, and found 1"),
        ([], {"FAKE_CUDA_INIT": 802}, "Remedy: install the fabric manager"),
        ([], {"FAKE_CUDA_AS_c": 214}, "GPU 0: "),
        (["--deadline=8"], {"FAKE_CUDA_INIT": "hang"}, "Cause: the driver is stuck"),
        (["--baseline=absent\nfile"], {}, "absent file"),
    ],
)
def test_a_gpu_that_was_not_tested_is_an_error(health, options, env, words):
    status, line = health(*options, **env)
    assert (status, line[:7]) == (2, "ERROR: ")
    assert words in line


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"CUDA_REPROS_EXPECT_GPUS": 2}, "expected 2 GPUs"),
        ({"CUDA_REPROS_BASELINE": "/absent"}, "/absent"),
        ({"CUDA_REPROS_BASELINE": ""}, "CUDA_REPROS_BASELINE is empty"),
        ({"FAKE_CUDA_GPUS": 100}, "holds no SASS for GPU 0 (sm_100)"),
        ({"CUDA_REPROS_NO_GPU": 1, "FAKE_CUDA_INIT": 802}, "fabric manager"),
    ],
)
def test_it_takes_the_variables_of_a_run_and_needs_sass(health, env, words):
    status, line = health(**env)
    assert (status, words in line) == (2, True)


def test_the_deadline_ends_the_check_and_its_workers(health, tmp_path):
    log = tmp_path / "launches"
    status, line = health("--deadline=3", FAKE_CUDA_AS_c="hang", FAKE_CUDA_LOG=log)
    assert status == 2
    assert line.startswith("ERROR: the deadline of 3 s passed after")
    workers = [Path("/proc", pid, "exe") for pid in log.read_text().split()[::2]]
    wait_until(lambda: not any(worker.exists() for worker in workers), seconds=30)


def test_the_runner_passes_its_options_on(fixture_pack, fake_gpu, tmp_path):
    before = tmp_path / "before.jsonl"
    assert cli("health", "--pack", fixture_pack, "--results", before, env=fake_gpu).returncode == 0
    assert read_results(before).complete
    env = fake_gpu | {"FAKE_CUDA_AS_b": "wrong"}
    done = cli("health", "--pack", fixture_pack, "--baseline", before, env=env)
    assert done.returncode == 1
    assert done.stdout.startswith("FAILED: GPU 0: b passed before")
