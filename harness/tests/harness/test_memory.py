"""What a machine remembers from run to run, with the test double."""

import os
import shutil

import pytest

from cuda_repros.toolchain.find import resolve_toolkit
from support import as_user, build, call, cli, run_pack, write_kernel_repro

PAIR = {"FAKE_CUDA_GPUS": "90,90"}
TWO_VALUES = '[[signature]]\ncheck = "out"\ngot = "7"\n[[signature]]\ncheck = "out"\ngot = "8"\n'
ANY_VALUE = '[[signature]]\ncheck = "out"\n'
EVERYWHERE = "[[fails]]\n[[measured]]\n"


@pytest.fixture
def run(fixture_pack, fake_gpu, tmp_path, state):
    def run(*arguments, b="right", pack=fixture_pack, **env):
        env = fake_gpu | {"FAKE_CUDA_AS_b": b, "XDG_STATE_HOME": state.parent} | env
        return run_pack(pack, tmp_path / "results.jsonl", *arguments, env=env)

    return run


@pytest.fixture
def accept(fixture_pack, fake_gpu):
    def accept(*arguments):
        done = call(fixture_pack / "cuda-repros", "accept", *arguments, env=fake_gpu)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return accept


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_fix_is_named_and_its_loss_is_red_until_accepted(run, accept):
    assert run(b="wrong").status == 0
    fixed = run(FAKE_CUDA_VERSION=13020)
    assert fixed.status == 0
    assert fixed.output.startswith(
        "Since last time (driver for CUDA 13.0, now for CUDA 13.2):\n  Fixed: b\n"
    )
    for _ in range(2):
        ran = run(b="wrong")
        assert (ran.status, ran.verdicts("b")) == (1, {"known"})
        assert "Passed, and now fails: b" in ran.output
        assert "cuda-repros accept" in ran.output
    assert "accepted 2 cells of b" in accept()
    assert run(b="wrong").output.startswith("Since last time: no change.")
    assert "nothing has got worse" in accept()


def test_a_mended_machine_is_green_and_has_nothing_to_accept(run, accept):
    assert [run().status, run(b="wrong").status] == [0, 1]
    mended = run()
    assert (mended.status, "  Fixed: b\n" in mended.output) == (0, True)
    assert "nothing has got worse" in accept()
    assert run(b="wrong").status == 1


def test_accept_does_not_excuse_what_no_expectation_knows(run, accept):
    assert [run().status, run(FAKE_CUDA_AS_a="wrong").status] == [0, 1]
    assert "stay findings until `cuda-repros expect` records them: a" in accept()
    assert [run(FAKE_CUDA_AS_a="wrong").status, run().status] == [1, 0]


@pytest.mark.parametrize(("signatures", "status"), [(TWO_VALUES, 1), (ANY_VALUE, 0)])
def test_another_wrong_value_is_a_finding_unless_it_is_known_to_vary(
    run, tmp_path, signatures, status
):
    write_kernel_repro(tmp_path, "b", expected=signatures + EVERYWHERE)
    pack = build(tmp_path, tmp_path / "pack")
    before = run(pack=pack, b="wrong").results.path.rename(tmp_path / "before.jsonl")
    ran = run(pack=pack, b="other")
    assert (ran.status, ran.verdicts("b")) == (status, {"known"})
    assert ("'out' gave 7 here before" in ran.output) == bool(status)
    assert cli("diff", before, ran.results.path).returncode == status
    elsewhere = {"XDG_STATE_HOME": tmp_path / "other"}
    assert run("--baseline", before, pack=pack, b="other", **elsewhere).status == status


def test_cells_that_an_older_driver_skips_are_a_finding(run, accept, fake_gpu, tmp_path):
    write_kernel_repro(tmp_path, "a")
    pack, old = (
        build(tmp_path, tmp_path / "pack", "--toolkit=12.6.85"),
        {"FAKE_CUDA_VERSION": 12040},
    )
    before = run(pack=pack).results.path.rename(tmp_path / "before.jsonl")
    ran = run(pack=pack, **old)
    assert (ran.status, "Ran, and is now skipped: a" in ran.output) == (1, True)
    health = call(pack / "cuda-repros", "health", env=fake_gpu | old)
    assert (health.returncode, "a no longer runs" in health.stdout) == (1, True)
    accept()
    ran = run(pack=pack, **old)
    assert (ran.status, "the driver's JIT was not tested" in ran.output) == (0, True)
    ran = run("--baseline", before, pack=pack, **old)
    assert (ran.status, "cuda-repros accept" in ran.output) == (1, False)


def test_an_accepted_skip_does_not_erase_what_the_cell_did_when_it_ran(run, accept, tmp_path):
    write_kernel_repro(tmp_path, "b", expected=TWO_VALUES + EVERYWHERE)
    pack = build(tmp_path, tmp_path / "pack", "--toolkit=12.6.85")
    assert [run(pack=pack).status, run(pack=pack, FAKE_CUDA_VERSION=12040).status] == [0, 1]
    accept()
    assert run(pack=pack, FAKE_CUDA_JIT_AS_b="wrong").status == 1


def test_a_pack_rebuilt_after_an_upgrade_keeps_the_jit_cells_of_the_old_driver(fake_gpu, tmp_path):
    write_kernel_repro(tmp_path, "b", expected=TWO_VALUES + EVERYWHERE)
    env = fake_gpu | {"PATH": f"{resolve_toolkit('13.2.51').bin}:{os.environ['PATH']}"}
    command = ["run", "--catalogue", tmp_path, "--only", "b"]
    assert cli(*command, env=env | {"FAKE_CUDA_VERSION": 12070}).returncode == 0
    done = cli(*command, env=env | {"FAKE_CUDA_VERSION": 13020, "FAKE_CUDA_JIT_AS_b": "wrong"})
    assert (done.returncode, "Passed, and now fails: b" in done.stdout) == (1, True)


def test_what_a_run_leaves_out_is_neither_missed_nor_forgotten(run, fixture_pack, fake_gpu):
    assert run().status == 0
    for options in (["--only=a"], ["--no-faults"], ["--no-gpu"], ["--cell=c/*/sass"]):
        assert run(*options).status == 0
    assert call(fixture_pack / "cuda-repros", "health", env=fake_gpu).returncode == 0
    assert [run(b="wrong").status, run("--only=a", b="wrong").status] == [1, 0]
    assert run(b="wrong").status == 1


def test_a_broken_machine_teaches_nothing(run, state):
    assert run(b="wrong").status == 0
    before = contents(state)
    assert [run(FAKE_CUDA_INIT=802).status, run("--expect-gpus=2").status] == [2, 2]
    assert contents(state) == before


def test_an_edited_repro_starts_afresh_and_its_former_self_is_still_held(run, tmp_path):
    folder = write_kernel_repro(tmp_path, "b", expected=TWO_VALUES + EVERYWHERE)
    first = build(tmp_path, tmp_path / "first")
    assert run(pack=first).status == 0
    settings = folder / "repro.toml"
    settings.write_text(settings.read_text().replace("Title", "Better title"))
    assert run(pack=build(tmp_path, tmp_path / "retitled"), b="wrong").status == 1
    (folder / "repro.cu").write_text((folder / "repro.cu").read_text() + "int edited;\n")
    assert run(pack=build(tmp_path, tmp_path / "edited"), b="wrong").status == 0
    assert run(pack=first, b="wrong").status == 1


def test_a_gpu_that_is_gone_is_red_until_accepted(run, accept, tmp_path):
    assert run(**PAIR).status == 0
    for env in ({}, {}, {"CUDA_VISIBLE_DEVICES": "0,1"}):
        ran = run(**env)
        assert (ran.status, "not seen: Test double GPU-02020202" in ran.output) == (1, True)
    report = cli("report", ran.results.path, "--junit", tmp_path / "junit.xml").stdout
    assert "FAILED: On " in report
    assert 'failures="1"' in (tmp_path / "junit.xml").read_text()
    assert "a GPU is gone" in cli("fleet", "merge", ran.results.path).stdout
    assert "the loss of 1 GPU" in accept()
    assert run().status == 0


def test_a_machine_that_has_lost_its_only_gpu_is_red(run, no_gpu):
    assert run().status == 0
    assert run("--only=builds", **no_gpu).status == 1


def test_another_jobs_gpus_are_not_gone_and_each_keeps_its_own_past(run):
    assert run(b="wrong-on-gpu-1", **PAIR).status == 0
    for visible in ("1", "0", "1,0"):
        assert run(b="wrong-on-gpu-1", CUDA_VISIBLE_DEVICES=visible, **PAIR).status == 0
    assert run(b="wrong", CUDA_VISIBLE_DEVICES="1", **PAIR).status == 0
    assert run(b="wrong", CUDA_VISIBLE_DEVICES="0", **PAIR).status == 1


@pytest.mark.parametrize("in_job", [{}, {"CUDA_VISIBLE_DEVICES": "0"}])
def test_a_replaced_gpu_is_held_to_its_predecessor(run, tmp_path, in_job):
    device = tmp_path / "root/sys/bus/pci/devices/0000:17:00.0"
    device.mkdir(parents=True)
    (device / "vendor").write_text("0x10de\n")
    (device / "class").write_text("0x030200\n")
    env = in_job | {"CUDA_REPROS_SYSROOT": tmp_path / "root"}
    assert run(**env).status == 0
    assert [run(b="wrong", FAKE_CUDA_FIRST_UUID=9, **env).status for _ in range(2)] == [1, 1]
    assert run(FAKE_CUDA_FIRST_UUID=9).status == 0


def test_gpus_that_were_never_seen_together_are_not_missed_together(run):
    for instance in (1, 2, 3):
        assert (
            run(FAKE_CUDA_FIRST_UUID=instance, CUDA_VISIBLE_DEVICES=f"MIG-{instance}").status == 0
        )
    assert run().status == 0


def test_a_node_that_shares_the_home_is_accepted_by_name(run, accept, fixture_pack, state):
    assert [run().status, run(b="wrong").status] == [0, 1]
    (state / f"nodes/{os.uname().nodename}.json").rename(state / "nodes/gpu7.example.json")
    done = call(fixture_pack / "cuda-repros", "accept", "--node=gpu8")
    assert (done.returncode, "no memory of a node named gpu8" in done.stderr) == (2, True)
    assert "gpu7.example: accepted 2 cells" in accept("--node=gpu7")
    assert run(b="wrong").status == 0


def test_a_memory_that_cannot_be_written_is_still_read(run, fixture_pack, fake_gpu, state):
    def unprivileged(b, **env):
        command = as_user(fixture_pack / "cuda-repros", "run")
        return call(*command, env=fake_gpu | {"FAKE_CUDA_AS_b": b} | env)

    done = unprivileged("wrong", XDG_STATE_HOME="", HOME="/dev/null")
    assert (done.returncode, "this run is not remembered" in done.stdout) == (0, True)
    assert run().status == 0
    call("chmod", "-R", "a-w", state)
    statuses = [unprivileged("right").returncode, unprivileged("wrong").returncode]
    call("chmod", "-R", "u+w", state)
    assert statuses == [0, 1]
    state.chmod(0)
    closed = unprivileged("wrong")
    state.chmod(0o700)
    assert (closed.returncode, "cannot be read" in closed.stderr) == (2, True)


@pytest.mark.parametrize("content", ["", "{", '{"format": 2}', "[" * 100_000])
def test_a_damaged_memory_is_named_and_left_alone(run, state, content):
    assert run().status == 0
    (file,) = state.glob("gpus/*.json")
    file.write_text(content)
    ran = run()
    assert (ran.status, str(file) in ran.output, file.read_text()) == (2, True, content)


def test_a_trial_driver_is_held_to_the_memory_and_changes_none(run, fake_gpu, state, tmp_path):
    trial = shutil.copytree(fake_gpu["LD_LIBRARY_PATH"], tmp_path / "595 compat")
    assert run(b="wrong-on-gpu-1", **PAIR).status == 0
    before = contents(state)
    better, worse = (run("--driver", trial, b=b, **PAIR) for b in ("right", "wrong"))
    assert (better.status, "Fixed: b" in better.output, worse.status) == (0, True, 1)
    assert worse.results.run.driver.library == str(trial / "libcuda.so.1")
    assert "kernel module was not tested" in better.output
    assert "accept" not in worse.output.splitlines()[-1]
    assert contents(state) == before
    green = run("--driver", trial, **PAIR).results.path
    assert "kernel module was not tested" in cli("report", green).stdout
    assert "Ready:        none" in cli("fleet", "merge", green).stdout


@pytest.mark.parametrize("command", ["run", "doctor"])
def test_a_trial_never_falls_back_on_the_installed_driver(
    fixture_pack, fake_gpu, tmp_path, command
):
    def attempt(**env):
        return cli(command, "--pack", fixture_pack, "--driver", tmp_path, env=fake_gpu | env)

    assert attempt().returncode == 2
    installed = f"{fake_gpu['LD_LIBRARY_PATH']}/libcuda.so.1"
    library = shutil.copy(installed, tmp_path)
    done = attempt()
    assert (done.returncode, "kernel module was not tested" in done.stdout) == (0, True)
    with open(library, "r+b") as file:  # noqa: PTH123
        file.seek(18)
        file.write(b"\x15\0")  # For PowerPC, which the loader passes over.
    assert (attempt().returncode, "the loader chose" in attempt().stderr) == (2, True)


def test_the_summary_fits_a_screen_whatever_happened(run, tmp_path):
    names = [f"k{number}" for number in range(24)]
    for name in names:
        folder = write_kernel_repro(tmp_path, name, expected=TWO_VALUES + EVERYWHERE)
        (folder / "repro.cu").write_text('extern "C" __global__ void b(int* out) { *out = 42; }\n')
        (folder / "test.cpp").write_text(
            (folder.with_name("k0") / "test.cpp").read_text().replace('"k0"', '"b"')
        )
    eight = {"pack": build(tmp_path, tmp_path / "pack"), "FAKE_CUDA_GPUS": ",".join(8 * ["90"])}
    outputs = [run(b=b, **eight).output for b in ("wrong", "right", "wrong")]
    assert [len(output.splitlines()) for output in outputs] == [6, 6, 19]
    listed = run("--all", b="wrong", **eight).output
    assert all(f"{name}: Title of {name}" in listed for name in names)
