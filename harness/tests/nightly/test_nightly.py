"""ci/nightly, night after night, on the test double of the driver."""

import fcntl
import sys
from pathlib import Path

import pytest

from support import ROOT, call


@pytest.fixture
def night(fixture_pack, fake_gpu, tmp_path):
    def run(pack=fixture_pack, **settings):
        env = {f"FAKE_CUDA_{name}": value for name, value in ({"AS_b": "wrong"} | settings).items()}
        env["CUDA_REPROS_RUNNER"] = Path(sys.executable).with_name("cuda-repros")
        folder = tmp_path / "the night's"
        return call(ROOT / "ci/nightly", folder, "--pack", pack, env=fake_gpu | env)

    return run


def test_it_is_silent_about_known_bugs_and_red_once_about_a_fix(night, tmp_path):
    first = night()
    assert (first.returncode, first.stdout + first.stderr) == (0, "")
    assert "OK: all that ran" in (tmp_path / "the night's/site/index.html").read_text()
    fixed = night(AS_b="right")
    assert (fixed.returncode, "Newly fixed on GPU 0" in fixed.stdout) == (1, True)
    assert night(AS_b="right").returncode == 0


def test_a_regression_stays_red_until_it_is_expected(night):
    assert night(AS_a="wrong").returncode == 1
    again = night(AS_a="wrong")
    assert (again.returncode, "no change" in again.stdout) == (1, True)


def test_a_broken_night_leaves_no_stale_page_and_is_no_standard(night, tmp_path):
    night(GPUS="90,90")
    assert night(INIT="802").returncode == 2
    assert night(pack=tmp_path / "missing").returncode == 2
    assert not (tmp_path / "the night's/site/index.html").exists()
    after = night()
    assert (after.returncode, "Vanished on the former GPU 1" in after.stdout) == (1, True)


def test_two_at_once_do_not_share_a_folder(night, tmp_path):
    (tmp_path / "the night's").mkdir()
    with (tmp_path / "the night's/.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = night()
    assert (done.returncode, "still running" in done.stderr) == (2, True)


def test_a_night_passes_its_options_on_and_has_an_empty_memory_of_its_own(tmp_path):
    runner, machines = tmp_path / "runner", tmp_path / "state"
    machines.mkdir()
    runner.write_text(
        '#!/bin/sh\necho "$* remembers [$(ls "$XDG_STATE_HOME")]"; touch "$XDG_STATE_HOME/night"\n'
    )
    runner.chmod(0o755)
    env = {"CUDA_REPROS_RUNNER": runner, "XDG_STATE_HOME": machines}
    for _ in range(2):
        done = call(ROOT / "ci/nightly", tmp_path / "night", "--driver", "595", env=env)
        assert done.stdout.endswith("--arch native --driver 595 remembers []\n")
    assert not list(machines.iterdir())


def test_a_night_can_hunt_and_is_red_about_a_new_finding(tmp_path):
    runner = tmp_path / "runner"
    runner.write_text('#!/bin/sh\necho "$*"\ncase $1 in run) echo >"$3";; hunt) exit 1;; esac\n')
    runner.chmod(0o755)
    env = {"CUDA_REPROS_RUNNER": runner}
    assert call(ROOT / "ci/nightly", tmp_path, env=env).returncode == 0
    done = call(ROOT / "ci/nightly", tmp_path, env=env | {"HUNT_SECONDS": 600})
    assert done.returncode == 1
    assert done.stdout.endswith(f"hunt --time-limit 600 -o {tmp_path}/hunt\n")
