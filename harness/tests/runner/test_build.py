"""Builds with real toolkits: what is planned, what is reused, and what is never a finding."""

import shutil
import subprocess
import sys

import pytest

from cuda_repros.model.pack import read_manifest
from cuda_repros.toolchain.find import resolve_toolkit
from support import build, call, cli, run_pack, write_kernel_repro, write_repro

PTX_ONLY = 'flags = ["-ptx"]'


def outcomes(pack):
    return [(cell.build.status, cell.build.stage) for cell in read_manifest(pack).cells]


def attempt(catalogue, *arguments):
    return cli(
        "build",
        "-o",
        catalogue / "pack",
        "--catalogue",
        catalogue,
        "--only",
        "fixture/*",
        *arguments,
    )


def test_a_matrix_sweeps_flags_only_where_the_target_runs_the_code(tmp_path):
    write_kernel_repro(tmp_path, "k", settings='control = ["-Xptxas", "-O0"]')
    matrix = tmp_path / "mine.toml"
    matrix.write_text(
        'toolkits = ["13.2.51"]\narchitectures = [50, 80, 100]\nflags = ["O1", "debug", "rdc"]'
    )
    cells = read_manifest(build(tmp_path, tmp_path / "pack", "--matrix", matrix)).cells
    planned = {(cell.arch, cell.flags, cell.route): cell for cell in cells}
    native = {
        ("sm_90", f, r)
        for f in ("control", "default", "O1", "debug")
        for r in ("sass", "jit", "interpreted")
    }
    older = {("sm_80", "default", "sass"), ("sm_80", "default", "jit"), ("sm_80", "control", "jit")}
    assert planned.keys() == native | older | {("sm_100", "default", "sass")}
    assert [key[0] for key, cell in planned.items() if not cell.image] == ["sm_80", "sm_100"]
    jit = {key[1]: cell for key, cell in planned.items() if key[::2] == ("sm_90", "jit")}
    assert jit["O1"].image == jit["default"].image != jit["debug"].image
    assert {name: cell.jit_level for name, cell in jit.items()} == {
        "control": 0,
        "default": 4,
        "O1": 1,
        "debug": 0,
    }


@pytest.mark.parametrize("toolkit", ["12.0.76", "13.2.51"])
@pytest.mark.parametrize("flags", [[], ["-Xptxas", "-O1"], ["--use_fast_math"], ["-G"]])
def test_a_cubin_has_the_code_and_data_that_plain_nvcc_gives(tmp_path, toolkit, flags):
    source = "__device__ float scale = 3;\n"
    source += 'extern "C" __global__ void k(float* x) { *x = scale / *x + 1; }'
    folder = write_kernel_repro(tmp_path, "k", settings=f"flags = {flags}")
    (folder / "repro.cu").write_text(source)
    pack = build(tmp_path, tmp_path / "pack", "--toolkit", toolkit)
    (cell,) = (cell for cell in read_manifest(pack).cells if cell.route == "sass")
    nvcc = resolve_toolkit(toolkit).nvcc
    plain = tmp_path / "plain.cubin"
    subprocess.run(
        [nvcc, "-arch=sm_90", *flags, "-cubin", folder / "repro.cu", "-o", plain], check=True
    )

    def sections(cubin):
        return call("readelf", "-x.text.k", "-x.nv.global.init", "-x.nv.constant0.k", cubin).stdout

    assert sections(plain).count("Hex dump") == 3
    assert sections(pack / "blobs" / cell.image) == sections(plain)


def test_every_changed_input_takes_effect(tmp_path):
    outside = tmp_path / "outside headers"
    outside.mkdir()
    folder = write_repro(
        tmp_path,
        "x",
        '#include "near.h"\n#include <far.h>\nstatic_assert(NEAR + FAR == WANT);',
        settings=PTX_ONLY,
    )

    def built(near=1, far=1, want=2):
        for path, text in (
            (folder / "near.h", f"#define NEAR {near}"),
            (outside / "far.h", f"#define FAR {far}"),
        ):
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
        done = attempt(tmp_path, "--arch", "90", "--", f"-I{outside}", f"-DWANT={want}")
        return outcomes(tmp_path / "pack")[0][0], "Compiling" in done.stderr

    assert built() == ("ok", True)
    assert built() == ("ok", False)
    assert built(far=2) == ("failed", True)
    assert built(far=2, want=3) == ("ok", True)
    assert built(near=2, far=2, want=3) == ("failed", True)


@pytest.mark.parametrize("existing", ["", "first", "first/deep", "first/deep/down"])
def test_a_new_header_that_hides_another_takes_effect(tmp_path, existing):
    write_repro(tmp_path, "x", "#include <deep/down/far.h>\n", settings=PTX_ONLY)
    (tmp_path / existing).mkdir(parents=True, exist_ok=True)

    def built_with(folder, text):
        (tmp_path / folder / "deep/down").mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "deep/down/far.h").write_text(text)
        attempt(tmp_path, "--arch", "90", "--", f"-I{tmp_path}/first", "-I", f"{tmp_path}/second")
        return outcomes(tmp_path / "pack")[0][0]

    assert built_with("second", "static_assert(true);") == "ok"
    assert built_with("first", "static_assert(false);") == "failed"


def test_a_changed_expectation_and_a_sites_own_take_effect(tmp_path, no_gpu):
    def verdict(*arguments):
        done = cli("run", "--catalogue", tmp_path, "--only", "x", "--json", *arguments, env=no_gpu)
        return done.returncode, done.stdout.partition('"verdict":"')[2].partition('"')[0]

    known = '[[signature]]\ncheck = "build/front-end"\nmatches = "{}"\n[[fails]]\n'
    write_repro(tmp_path, "x", "static_assert(false);", settings=PTX_ONLY)
    assert verdict() == (1, "regressed")
    write_repro(
        tmp_path, "x", "static_assert(false);", settings=PTX_ONLY, expected=known.format("other")
    )
    assert verdict() == (1, "changed")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/x.toml").write_text(known.format("static assertion"))
    assert verdict("--expected", tmp_path / "site") == (0, "known")
    pack = build(tmp_path, tmp_path / "pack")
    assert verdict("--pack", pack, "--expected", tmp_path / "site") == (0, "known")


def test_a_pattern_that_the_harness_refuses_is_refused_with_its_file(tmp_path, no_gpu):
    bad = '[[signature]]\ncheck = "build/front-end"\nmatches = "[0-9]+ (of"\n[[fails]]\n'
    write_repro(tmp_path, "x", "int x;\n", settings=PTX_ONLY)
    pack = build(tmp_path, tmp_path / "pack")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/x.toml").write_text(bad)
    site = ["--expected", tmp_path / "site"]
    for done in (attempt(tmp_path, *site), cli("run", "--pack", pack, *site, env=no_gpu)):
        assert (done.returncode, f"{tmp_path}/site/x.toml" in done.stderr) == (2, True)
    write_repro(tmp_path, "x", "int x;\n", settings=PTX_ONLY, expected=bad)
    done = attempt(tmp_path)
    assert (done.returncode, f"{tmp_path}/expected/x.toml" in done.stderr) == (2, True)


def test_nvcc_settings_in_the_environment_change_nothing(tmp_path):
    write_repro(tmp_path, "x", f"// {tmp_path}\n#ifdef POISON\n#error\n#endif\n", settings=PTX_ONLY)
    assert outcomes(build(tmp_path, tmp_path / "pack", env={"NVCC_APPEND_FLAGS": "-DPOISON"})) == [
        ("ok", "")
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--toolkit", "10.9"], "nvcc 10.9 cannot be installed. These can: 12.0"),
        (["--toolkit", "/nonexistent/nvcc"], "neither a version nor a path"),
        (["--toolkit", "/bin/true"], "is not nvcc"),
        (["--toolkit", "12.0.76", "--arch", "sm_120"], "sm_120 is not an architecture that"),
        (["--host", "nonesuch"], "nonesuch"),
        (["--", "--no-such-flag"], "no-such-flag"),
        (["--", "-Xptxas", "--no-such-flag"], "no-such-flag"),
        (["--", "-Xcompiler", "-fno-such-flag"], "no-such-flag"),
        (["--only", "nonesuch"], "no repro matches"),
        (["--shard", "3/2"], "3/2"),
    ],
)
def test_a_bad_request_is_neither_a_bug_nor_a_pass(tmp_path, arguments, cause):
    write_repro(tmp_path, "x", "int x;\n", settings=PTX_ONLY)
    done = attempt(tmp_path, *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_an_unknown_flag_in_a_repro_is_an_error(tmp_path, no_gpu):
    write_repro(tmp_path, "x", "int x;\n", settings='flags = ["--no-such-flag"]')
    assert attempt(tmp_path).returncode == 2
    assert run_pack(tmp_path / "pack", tmp_path / "r.jsonl", env=no_gpu).verdicts("x") == {"error"}


@pytest.mark.parametrize(
    ("mishap", "outcome"),
    [
        ("kill -KILL $$", "error"),
        ("kill -INT $$", "error"),
        ("echo 'No space left on device'; exit 1", "error"),
        ("echo 'cc1plus: out of memory allocating 8 bytes'; exit 1", "error"),
    ],
)
def test_a_compile_that_the_machine_ends_is_neither_a_bug_nor_cached(tmp_path, mishap, outcome):
    trouble, host = tmp_path / "trouble", tmp_path / "g++"
    host.write_text(
        f'#!/bin/sh\ncase "$*" in *repro*) [ ! -e {trouble} ] || {{ {mishap}; }};; esac\n'
        f'exec {shutil.which("g++")} "$@"\n'
    )
    host.chmod(0o755)
    write_repro(tmp_path, "x", "int x;\n", settings=PTX_ONLY)
    trouble.touch()
    assert attempt(tmp_path, "--host", host).returncode == 2
    assert outcomes(tmp_path / "pack") == [(outcome, "")]
    trouble.unlink()
    assert outcomes(build(tmp_path, tmp_path / "pack", "--host", host)) == [("ok", "")]


def test_shards_merge_into_the_whole(tmp_path):
    for name in "abcd":
        write_kernel_repro(tmp_path, name)
    shards = [build(tmp_path, tmp_path / f"shard{n}", "--shard", f"{n}/2") for n in (1, 2)]
    assert cli("merge", *shards, "-o", tmp_path / "merged").returncode == 0
    merged, whole = (
        read_manifest(pack).cells
        for pack in (tmp_path / "merged", build(tmp_path, tmp_path / "whole"))
    )
    assert sorted(merged, key=lambda cell: cell.id) == sorted(whole, key=lambda cell: cell.id)
    assert cli("merge", shards[0], shards[0], "-o", tmp_path / "twice").returncode == 2


def test_two_builds_at_once_leave_a_sound_pack(tmp_path, no_gpu):
    write_repro(tmp_path, "x", f"// {tmp_path}\n", settings=PTX_ONLY)
    command = [
        sys.executable,
        "-m",
        "cuda_repros",
        "build",
        "-o",
        tmp_path / "pack",
        "--catalogue",
        tmp_path,
        "--only",
        "x",
    ]
    builds = [subprocess.Popen(command) for _ in range(2)]
    assert [one.wait() for one in builds] == [0, 0]
    assert run_pack(tmp_path / "pack", tmp_path / "r.jsonl", env=no_gpu).verdicts("x") == {"pass"}


def test_a_build_mends_its_pack_and_spares_other_folders(tmp_path, fake_gpu):
    write_kernel_repro(tmp_path, "a")
    pack = build(tmp_path, tmp_path / "pack")
    next(pack.glob("blobs/*")).write_text("damaged")
    assert run_pack(build(tmp_path, pack), tmp_path / "r.jsonl", env=fake_gpu).status == 0
    assert "is not a pack" in cli("build", "-o", tmp_path).stderr
