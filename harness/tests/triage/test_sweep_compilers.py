"""Sweeps of PTX, and through the compilers that are not nvcc."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda_repros.model.flags import FlagError
from cuda_repros.model.ptx import target_of
from cuda_repros.model.ptxas_flags import from_ptxas
from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.triage import exact
from cuda_repros.triage.bench import LiveBench
from cuda_repros.triage.blame import compiles_no_kernel
from cuda_repros.triage.subject import load_subject
from cuda_repros.triage.sweep import sweep_bench
from support import cli
from support.sweeping import CRASHES_THE_MIDDLE_PTXAS, MIDDLE, NEW, OLD, outcomes, sweep

HEAD = "// Generated.\n.version 8.0\n.target sm_90\n.address_size 64\n"
CRASH = f"""{HEAD}.visible .entry clamp(.param .u64 where) {{
  .reg .b64 at;
  .reg .b16 value, four, two;
  ld.param.u64 at, [where];
  ld.global.b16 value, [at];
  mov.b16 four, 0x4080;
  mov.b16 two, 0x4000;
  min.bf16 value, value, four;
  min.bf16 value, value, two;
  st.global.b16 [at], value;
  ret;
}}
"""
CALLER = f"{HEAD}.extern .func far();\n.visible .entry near() {{ call.uni far; ret; }}\n"
FOR_NVRTC = """\
typedef long long int64_t;
float half_of(float x) { return x / 2; }
extern "C" __global__ void halve(float* x, int64_t at) { x[at] = half_of(x[at]); }
"""
PLAIN_PTXAS = {"add": ["-Xptxas", "-O0"], "drop": []}


@pytest.mark.parametrize("name", ["k.ptx", "dump.txt"])
def test_ptx_goes_to_ptxas(source, no_gpu, name):
    path = source("\ufeff" + CRASH.replace("\n", "\r\n") + "\0", name)
    done, result = sweep(path, [OLD, MIDDLE, NEW], env=no_gpu)
    assert (done.returncode, outcomes(result)) == (1, {OLD: "pass", MIDDLE: "fail", NEW: "pass"})
    assert (result["stage"], result["own_fault"], result["jit"]) == ("ptxas", [], None)
    assert PLAIN_PTXAS in result["avoided_by"]
    assert "JIT was not tried" in result["notes"][0]


def test_a_bare_ptxas_is_a_toolkit_in_a_pasted_command_too(source, tmp_path, no_gpu):
    bare = shutil.copy(resolve_toolkit(MIDDLE).ptxas, tmp_path)
    path = source(CRASH, "k.ptx")
    assert outcomes(sweep(path, [bare, MIDDLE], env=no_gpu)[1]) == {MIDDLE: "fail"}
    _, result = sweep(f"{bare} -lineinfo -v --gpu-name sm_90a {path} -o k.o", [], env=no_gpu)
    assert (outcomes(result)[MIDDLE], result["fewest_flags"]) == ("fail", ["-arch=sm_90a"])


def test_ptx_that_is_too_new_fails_no_ptxas_and_is_tried_as_older(source, no_gpu):
    _, result = sweep(source(CRASH.replace("8.0", "8.5"), "k.ptx"), [OLD, MIDDLE], env=no_gpu)
    assert outcomes(result) == {OLD: "skipped", MIDDLE: "fail"}
    assert f"With its .version lowered, it builds with {OLD}." in result["notes"]


@pytest.mark.parametrize(
    ("driver", "target", "outcome"),
    [
        ({}, "sm_80", "pass"),
        ({"FAKE_CUDA_OPTIMISE": "crash"}, "sm_90", "fail"),
        ({"FAKE_CUDA_OPTIMISE": "218"}, "sm_90", "fail"),
        ({"FAKE_CUDA_LOAD": "222"}, "sm_90", "skipped"),
        ({"FAKE_CUDA_CONTEXT": "46"}, "sm_90", "skipped"),
        ({"FAKE_CUDA_GPUS": "80", "FAKE_CUDA_LOAD": "218"}, "sm_90", None),
    ],
)
def test_the_drivers_jit_gets_ptx_too(source, fake_gpu, driver, target, outcome):
    path = source(HEAD.replace("sm_90", target) + ".entry k() { ret; }", "k.ptx")
    done, result = sweep(path, [NEW], env=fake_gpu | driver)
    assert (outcomes(result), (result["jit"] or {}).get("outcome")) == ({NEW: "pass"}, outcome)
    assert done.returncode == (outcome == "fail")
    if outcome == "fail":
        assert (result["stage"], result["affected"]) == ("driver-jit", [])
        assert result["avoided_by"] == [PLAIN_PTXAS]


@pytest.mark.parametrize("at_hand", [[OLD, MIDDLE, NEW], [OLD, NEW]])
def test_the_exact_releases_are_found_even_between_two_that_pass(source, monkeypatch, at_hand):
    """Each stands for a release that is at hand, under another number."""
    crashing = [f"12.5.{n}" for n in range(9)] + [f"12.7.{n}" for n in range(3)]
    passing = [f"12.3.{n}" for n in range(6)] + [f"12.9.{n}" for n in range(14)]
    fetched = []

    class Stocked(LiveBench):
        def fetch(self, wish):
            fetched.append(wish)
            return wish

        def compiler(self, version):
            return open_compiler("ptxas", MIDDLE if version in (*crashing, MIDDLE) else NEW)

    releases = passing[:6] + crashing + passing[6:]
    monkeypatch.setattr(exact, "installable_releases", lambda _: releases)
    with Stocked(load_subject(source(CRASH, "k.ptx")), at_hand) as bench:
        result = sweep_bench(bench, None, (), exact=True)
    assert [(span.first, span.last) for span in result.affected] == [("12.5.0", "12.7.2")]
    assert {"12.3.5", "12.9.0"} <= {row.version for row in result.toolkits}
    assert len(fetched) <= 11


def test_nvrtc_source_is_not_blamed_and_goes_to_nvrtc(source):
    path = source(FOR_NVRTC)
    _, result = sweep(path, [NEW], "--", "-ptx")
    assert result["own_fault"] == []
    assert "--compiler nvrtc" in result["notes"][0]
    assert "-default-device" in sweep(path, [NEW], "--compiler", "nvrtc")[1]["notes"][0]
    done, result = sweep(path, [NEW], "--compiler", "nvrtc", "--", "-default-device")
    assert (done.returncode, outcomes(result)) == (0, {NEW: "pass"})


@pytest.mark.parametrize(
    ("instance", "warns"), [("", True), ("template __global__ void k<1>();", False)]
)
def test_templates_that_nothing_instantiates_are_pointed_out(source, instance, warns):
    path = source("template <int N>\n__global__ void k() {}\n" + instance)
    assert bool(compiles_no_kernel(load_subject(path, compiler="nvrtc"))) == warns


def test_nvrtc_has_its_own_ptxas_and_the_files_headers(source):
    source(CRASHES_THE_MIDDLE_PTXAS, "vote.h")
    path = source('#include <cuda_fp16.h>\n#include "vote.h"\n')
    _, result = sweep(path, [MIDDLE, NEW], "--compiler", "NVRTC", "--arch", "sm_90")
    assert (outcomes(result), result["stage"]) == ({MIDDLE: "fail", NEW: "pass"}, "ptxas")
    done, _ = sweep(source("#include <vector>\n"), [NEW], "--compiler", "nvrtc")
    assert (done.returncode, "a header is missing" in done.stderr) == (2, True)


def test_nvjitlink_links_what_ptxas_alone_cannot(source, no_gpu):
    near, far = source(CALLER, "near.ptx"), source(HEAD + ".visible .func far() { ret; }", "f.ptx")
    assert "nvjitlink" in sweep(near, [NEW], env=no_gpu)[1]["notes"][-1]
    assert outcomes(sweep(near, [NEW], "--", "-c", env=no_gpu)[1]) == {NEW: "pass"}
    assert outcomes(sweep(near, [NEW], "--compiler", "nvjitlink", "--", far)[1]) == {NEW: "pass"}
    assert outcomes(sweep(near, [NEW], "--compiler", "nvjitlink")[1]) == {NEW: "fail"}


@pytest.mark.parametrize(
    ("name", "typed", "complaint"),
    [
        ("k.ptx", "--compiler clang", "is PTX"),
        ("k.ptx", "--host g++", "leave out --host"),
        ("k.ptx", "-- k.cu", "--compiler nvjitlink"),
        ("bad.cu", f"--compiler ptxas --toolkit {NEW}", "nvcc gives no PTX"),
        ("empty.ptx", "", "is not PTX"),
        ("k.cu", "--compiler nvtrc", "'nvrtc'"),
        ("k.cu", "--compiler nvrtc --args 1", "only built"),
        ("k.cu", "--toolkit 11.8", "only ptxas and NVRTC"),
    ],
)
def test_what_cannot_go_together_is_refused(source, tmp_path, name, typed, complaint):
    source(CRASH, "k.ptx"), source("", "empty.ptx"), source("int main() {}", "k.cu")
    source("int x = ;", "bad.cu")
    done = cli("sweep", name, *typed.split(), cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_ptxas_flags_keep_their_meaning():
    typed = "--gpu-name sm_80 --opt-level 1 -O2 -g -c --def-load-cache ca -e main -lineinfo"
    assert " ".join(from_ptxas(typed.split())) == (
        "-arch=sm_80 -Xptxas -O1 -Xptxas -O2 -Xptxas -g -rdc=true --def-load-cache=ca -e main "
        "-lineinfo"
    )


@given(st.lists(st.sampled_from(["--gpu-name", "sm_80", "-O", "3", "-c", "-dlcm", "ca", "-g"])))
def test_respelling_twice_changes_nothing(flags):
    try:
        once = from_ptxas(flags)
    except FlagError:
        return
    assert from_ptxas(once) == once


@given(st.text(alphabet=".target sm_90a,/*\n"), st.sampled_from(["sm_75", "sm_90a", "sm_120f"]))
def test_the_target_is_never_read_from_a_comment(comment, target):
    lines = "".join(f"// .target sm_80 {line}\n" for line in comment.split("\n"))
    assert (
        str(target_of(f"{lines}.version 8.0\n.target texmode_unified, {target}".encode())) == target
    )
