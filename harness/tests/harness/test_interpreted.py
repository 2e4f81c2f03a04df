"""The route `interpreted` in a run: real cubins in the real interpreter, beside the test double."""

import json

import pytest

from cuda_repros.engine.pipeline import BuildRequest, build_pack
from cuda_repros.model.pack import read_manifest
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain import disassembly
from support import KERNEL_TEST, build, call, cli, run_pack, write_kernel_repro, write_repro

WRONG_ON_AMPERE = """extern "C" __global__ void ampere(int* out) {
#if __CUDA_ARCH__ / 100 == 8 && !defined(WORKAROUND)
  *out = 7;
#else
  *out = 42;
#endif
}
"""
KNOWN = '[[signature]]\ncheck = "out"\ngot = "7"\n[[fails]]\narch = "sm_80"\n'
APPROXIMATE = 'extern "C" __global__ void refused(int* out) { *out = __sinf(threadIdx.x) + 42; }\n'


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    write_kernel_repro(folder, "right")
    test, control = KERNEL_TEST.format(name="ampere"), 'control = ["-DWORKAROUND"]'
    write_repro(
        folder, "ampere", WRONG_ON_AMPERE, test, kind="kernel", settings=control, expected=KNOWN
    )
    write_repro(folder, "refused", APPROXIMATE, KERNEL_TEST.format(name="refused"), kind="kernel")
    write_repro(folder, "builds", "int x;\n", settings='flags = ["-ptx"]')
    (folder / "two.toml").write_text('interpreted = ["sm_80", "sm_90"]\nflags = ["O1"]\n')
    return folder


@pytest.fixture(scope="module")
def plain_pack(catalogue, tmp_path_factory):
    return build(catalogue, tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def wide_pack(catalogue, tmp_path_factory):
    return build(catalogue, tmp_path_factory.mktemp("wide"), "--matrix", catalogue / "two.toml")


@pytest.fixture
def run(plain_pack, tmp_path, state):
    def run(env, *arguments, pack=plain_pack, to="results.jsonl"):
        return run_pack(pack, tmp_path / to, *arguments, env=env | {"XDG_STATE_HOME": state.parent})

    return run


def interpreted(ran, repro="right"):
    return {(cell.arch, cell.flags): cell.verdict for cell in ran.cells(repro, "interpreted")}


def test_each_architecture_is_judged_by_its_own_code(run, wide_pack, no_gpu):
    ran = run(no_gpu, "--interpret", "--strict", pack=wide_pack)
    assert ran.status == 0
    assert interpreted(ran, "ampere") == {
        ("sm_80", "default"): "known",
        ("sm_90", "default"): "pass",
        ("sm_90", "O1"): "pass",
    }
    assert {cell.verdict for cell in ran.results.cells if cell.is_control and cell.interpreted} == {
        "pass"
    }
    assert {(cell.gpu, cell.target) for cell in ran.results.cells} == {(-1, "none")}
    assert "Interpreted, not measured: 8 cells for sm_80, sm_90, with 1 known bug" in ran.output
    assert "Known:" not in ran.output
    assert ran.output.endswith("NO GPU WAS TESTED.\n")


def test_a_refusal_is_skipped_with_its_reason_and_is_no_test(run, no_gpu):
    (refused,) = run(no_gpu, "--interpret").cells("refused", "interpreted")
    assert (refused.verdict, "MUFU" in refused.reason) == ("skipped", True)
    assert run(no_gpu, "--interpret", "--only", "refused", "--only", "builds").status == 2


def test_unknown_wrong_code_is_red_and_its_rerun_shows_it(catalogue, no_gpu, tmp_path):
    (tmp_path / "ampere.toml").write_text("[[measured]]\n")
    options = ["--catalogue", catalogue, "--only", "ampere", "--expected", tmp_path]
    done = cli("run", *options, "--interpret", "--arch", "8.0", env=no_gpu)
    assert (done.returncode, "sm_80/default/interpreted" in done.stdout) == (1, True)
    rerun = done.stdout.partition("rerun: ")[2].splitlines()[0]
    assert call("sh", "-c", rerun, env=no_gpu).returncode == 1


def test_it_is_the_default_only_with_no_hardware(catalogue, no_gpu, fake_gpu):
    def routes(env, *arguments):
        options = ["--catalogue", catalogue, "--only", "right", "--json", *arguments]
        done = cli("run", *options, env=env)
        lines = list(map(json.loads, done.stdout.splitlines()))
        packed = {cell.route for cell in read_manifest(catalogue / lines[0]["pack"]).cells}
        ran = {line["route"] for line in lines if line.get("verdict") == "pass"}
        return done.returncode, ran, "interpreted" in packed

    assert routes(no_gpu) == (0, {"interpreted"}, True)
    assert routes(fake_gpu) == (0, {"sass", "jit"}, False)
    assert routes(fake_gpu | {"FAKE_CUDA_INIT": 803})[:2] == (2, set())
    assert routes(fake_gpu | {"CUDA_REPROS_INTERPRET": 1}) == (0, {"interpreted"}, True)


def test_a_gpu_spares_what_it_can_run(run, wide_pack, fake_gpu):
    assert interpreted(run(fake_gpu)) == {}
    ran = run(fake_gpu, pack=wide_pack)
    assert (ran.status, interpreted(ran)) == (0, {("sm_80", "default"): "pass"})
    assert "NO GPU" not in ran.output
    too_old = run(fake_gpu | {"FAKE_CUDA_VERSION": 11080}, pack=wide_pack)
    assert interpreted(too_old).keys() == {("sm_80", "default"), ("sm_90", "default")}


def test_both_can_be_had_side_by_side(run, fake_gpu):
    ran = run(fake_gpu, "--interpret", "--require-gpu")
    assert (ran.status, ran.verdicts("right", "sass")) == (0, {"pass"})
    assert interpreted(ran) == {("sm_90", "default"): "pass"}


def test_a_dead_gpu_is_named_before_an_idle_interpreter(run, fake_gpu):
    dead = fake_gpu | {"FAKE_CUDA_CONTEXT": 999}
    ran = run(dead, "--interpret", "--require-gpu", "--only", "refused")
    assert ran.status == 2
    assert "no cell could run on GPU 0" in ran.output


@pytest.mark.parametrize("demand", ["", "--require-gpu", "--expect-gpus=1", "--driver=/"])
def test_it_is_no_gpu(run, wide_pack, no_gpu, demand):
    arguments = ["--interpret", demand] if demand else []
    assert run(no_gpu, *arguments, pack=wide_pack).status == 2


def test_health_and_fleet_are_not_satisfied(run, wide_pack, no_gpu, tmp_path):
    env = no_gpu | {"CUDA_REPROS_INTERPRET": 1}
    assert call(wide_pack / "cuda-repros", "health", env=env).returncode == 2
    assert run(env).status == 0
    merged = cli("fleet", "merge", tmp_path / "results.jsonl")
    assert (merged.returncode, "no GPU was tested" in merged.stdout) == (1, True)


def test_a_broken_driver_gets_no_stand_in(run, wide_pack, fake_gpu):
    ran = run(fake_gpu | {"FAKE_CUDA_INIT": 803}, pack=wide_pack)
    assert (ran.status, interpreted(ran)) == (2, {})


def test_arch_chooses_among_a_packs(wide_pack, no_gpu):
    def run(*arguments):
        return cli("run", "--pack", wide_pack, "--interpret", *arguments, env=no_gpu)

    assert "for sm_80, with 1 known bug" in run("--arch", "80").stdout
    for arch, words in (("sm_86", "only for sm_80, sm_90"), ("sm_70", "cannot be interpreted")):
        done = run("--arch", arch)
        assert (done.returncode, words in done.stderr) == (2, True)


def test_ctest_takes_the_variable(plain_pack, no_gpu, tmp_path):
    for entry in plain_pack.iterdir():
        (tmp_path / entry.name).symlink_to(entry)
    done = call("ctest", cwd=tmp_path, env=no_gpu | {"CUDA_REPROS_INTERPRET": 1})
    assert (done.returncode, "Interpreted, not measured" in done.stdout) == (0, True)


def test_a_gpu_may_come_and_be_left_out_again(run, wide_pack, fake_gpu, tmp_path):
    files = [tmp_path / name for name in ("before", "on-gpu", "after")]
    assert run(fake_gpu, "--interpret", pack=wide_pack, to="before").status == 0
    assert run(fake_gpu, pack=wide_pack, to="on-gpu").status == 0
    again = run(fake_gpu, "--interpret", "--baseline", files[1], pack=wide_pack, to="after")
    assert again.status == 0
    assert [cli("diff", "--strict", *pair).returncode for pair in (files[:2], files[1:])] == [0, 1]


def test_with_no_disassembler_the_rest_is_judged(
    run, catalogue, no_gpu, tmp_path, monkeypatch, capsys
):
    def offline(*_):
        raise UserError("there is no network")

    assert run(no_gpu, "--no-gpu", to="whole").status == 0
    monkeypatch.setattr(disassembly, "conda_environment", offline)
    monkeypatch.setattr(disassembly, "_REVISION", "never cached")
    request = BuildRequest(catalogues=[catalogue], only=["fixture/*"], targets=["sm_90"])
    build_pack(request, tmp_path / "pack")
    assert "4 cells will be skipped" in capsys.readouterr().err
    # The machine has not got worse, but less was tested.
    ran = run(no_gpu, "--no-gpu", pack=tmp_path / "pack")
    assert (ran.status, "there is no network" in ran.output) == (0, True)
    assert cli("diff", tmp_path / "whole", tmp_path / "results.jsonl").returncode == 1
    assert run(no_gpu, "--interpret", pack=tmp_path / "pack").status == 2
