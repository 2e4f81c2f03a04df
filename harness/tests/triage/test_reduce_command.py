import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from cuda_repros.reduce.loops import OVERRAN, with_bounded_loops
from cuda_repros.reduce.output import Output, receipt_of
from cuda_repros.reduce.run_oracle import RunOracle
from cuda_repros.reduce.sides import find_sides
from cuda_repros.system.files import cache_folder
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.subject import Subject, load_subject
from cuda_repros.triage.trial import build_only
from support import ROOT, cli

OLD, NEW = "12.0.76", "13.2.51"

# NVVM has no code for a constant union whose active member is a bit-field.
REGISTERS = """\
#include "device types.h"
__device__ unsigned twice(unsigned x) { return 2 * x; }
__global__ void other(unsigned* out) { out[threadIdx.x] = twice(threadIdx.x); }
__global__ void read_low(unsigned* out) {
  out[1] = twice(7);
  Register value{5};
}
"""
TYPES = "#pragma once\nstruct Idle {};\nunion Register { unsigned low : 12; unsigned word; };\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "device types.h").write_text(TYPES)
    path = tmp_path / "my app.cu"
    path.write_bytes(b"\xef\xbb\xbf" + REGISTERS.replace("\n", "\r\n").encode())
    return path


def stop_at_first_output(*arguments, env=None):
    """Runs `reduce` until it has written its output once, and returns its JSON."""
    command = [sys.executable, "-m", "cuda_repros", "reduce", "--json", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes) as process:
        next(line for line in process.stderr if b" lines " in line)
        process.send_signal(signal.SIGTERM)
        result = json.loads(process.stdout.read())
    assert (process.returncode, result["ended"]) == (130, "interrupted")
    return result


def test_an_interrupted_reduction_resumes_and_ends_on_the_same_bug(source, tmp_path):
    output, before = tmp_path / "small one.cu", source.read_bytes()
    arguments = [source, "-o", output, "--toolkit", NEW, "--", "-ptx"]
    stop_at_first_output(*arguments)
    assert "union Register" in output.read_text()

    result = json.loads(cli("reduce", "--json", *arguments).stdout)
    assert (result["ended"], result["resumed"], result["good"]) == ("finished", True, "")
    text = output.read_text()
    assert not {"twice", "Idle", "word", "#include"} & set(text.replace(";", " ").split())
    assert result["lines"] == text.count("\n") <= 6
    assert source.read_bytes() == before
    with LiveBench(load_subject(output), [NEW]) as bench:
        assert "bit-field in union" in build_only(bench.subject, bench.compiler(NEW)).signature


CRASHING_PTX = """\
.version 8.0
.target sm_90
.address_size 64
.file 1 "cap.py"
.visible .entry idle() { ret; }
.func cap(.param .b64 p) {
  .reg .b64 a; .reg .b16 x, hi, lo; .reg .pred more;
  .loc 1 2 3
  ld.param.b64 a, [p];
  mov.b16 hi, 0x4080; mov.b16 lo, 0x4000;
again:
  ld.global.b16 x, [a];
  xor.b16 x, x, 1;
  min.bf16 x, x, hi;  // ptxas 12.6 crashes on these two
  min.bf16 x, x, lo;
  st.global.b16 [a], x;
  add.u64 a, a, 2; setp.ne.u64 more, a, 0; @more bra again;
  ret;
}
.visible .entry run(.param .b64 q) {
  .reg .b64 a;
  ld.param.b64 a, [q];
  { .param .b64 given; st.param.b64 [given], a; call cap, (given); }
}
"""


def test_ptx_is_reduced_to_the_instructions_that_crash(tmp_path):
    (tmp_path / "in.ptx").write_bytes(CRASHING_PTX.replace("\n", "\r\n").encode())
    arguments = ("in.ptx", "-o", "out.ptx", "--toolkit", "12.6.85", "--json")
    result = json.loads(cli("reduce", *arguments, cwd=tmp_path).stdout)
    text = (tmp_path / "out.ptx").read_text()
    assert (result["ended"], result["stage"]) == ("finished", "ptxas")
    assert result["bad"].startswith("ptxas 12.6.85")
    assert (text.count("min.bf16"), text.count(".entry")) == (2, 1)
    assert result["lines"] == text.count("\n") <= 14


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_another_compilers_failure_is_reduced(tmp_path, compiler):
    guilty = '__global__ void guilty(int* x) { *x = twice(3); asm("no.such.instruction;"); }\n'
    (tmp_path / "app.cu").write_text(f"__device__ int twice(int x) {{ return 2 * x; }}\n{guilty}")
    arguments = ("app.cu", "-o", "out.cu", "--toolkit", "12.6.85", "--compiler", compiler)
    result = json.loads(cli("reduce", *arguments, "--json", cwd=tmp_path).stdout)
    assert (result["stage"], result["bad"].startswith(compiler)) == ("ptxas", True)
    assert "twice" not in (tmp_path / "out.cu").read_text()


def test_the_time_limit_ends_it_even_before_the_first_answer(tmp_path):
    (tmp_path / "app.cu").write_text("#include <unistd.h>\nint main() { pause(); }")
    limits = ["--time-limit", "1", "--timeout", "600"]
    done = cli("reduce", "app.cu", "-o", "out.cu", "--toolkit", NEW, *limits, cwd=tmp_path)
    assert done.returncode == 2
    assert "time limit" in done.stderr


@pytest.mark.parametrize("name", ["my app.cu", "device types.h", "link.cu"])
def test_the_input_cannot_be_the_output(source, tmp_path, name):
    (tmp_path / "link.cu").symlink_to(source)
    done = cli("reduce", source, "-o", tmp_path / name)
    assert done.returncode == 2
    assert "part of the input" in done.stderr


def test_a_file_that_fails_nowhere_writes_nothing(tmp_path):
    (tmp_path / "app.cu").write_text("int x;")
    done = cli("reduce", "app.cu", "-o", "out.cu", "--toolkit", OLD, "--", "-ptx", cwd=tmp_path)
    assert done.returncode == 2
    assert "fails nowhere" in done.stderr
    assert not (tmp_path / "out.cu").exists()


# Stands for a miscompile: the answer is right only with -DRIGHT.
WRONG = """\
#ifdef RIGHT
int answer = 42;
#else
int answer = 24;
#endif
extern "C" int printf(const char*, ...);
int main(int count, char**) {
  int* cells = new int[2]{};
  cells[count] = answer;
  if (cells[count] != 42) return printf("got %d\\n", cells[count]), 1;
}
"""


def test_wrong_code_may_not_drift(tmp_path):
    with LiveBench(Subject(tmp_path / "app.cu", WRONG, ()), [NEW], seconds=60) as bench:
        oracle = RunOracle(find_sides(bench, None, None, ["-DRIGHT"]), WRONG, 60, 2)
    assert oracle.notes == []
    oracle.speed_up(WRONG)
    assert not oracle.quick(WRONG.replace("!= 42", "!= 0"))
    assert not oracle.quick(WRONG.replace("got %d", "another check: %d"))
    assert not oracle.quick(WRONG.replace("int* cells", "int unset; unset += unset; int* cells"))
    assert not oracle.quick(WRONG.replace("int[2]", "int[1]"))
    assert not oracle.quick(WRONG.replace("24", "0"))
    on_the_stack = WRONG.replace("int* cells = new int[2]{}", "int all[500000] = {}, *cells = all")
    adding = on_the_stack.replace("] = answer", "] += answer")
    assert oracle.quick(adding)
    assert not oracle.quick(adding.replace(" = {}", ""))
    assert oracle.quick(WRONG.replace("[count]", "[0]"))
    (tmp_path / "input").touch()
    removing = WRONG.replace("int* cells", f'remove("{tmp_path}/input"); int* cells')
    assert oracle.quick(f"#include <stdio.h>\n{removing}")
    assert (tmp_path / "input").exists()


def test_a_replay_from_elsewhere_is_known_by_what_it_does_and_then_remembered(tmp_path):
    source, output = tmp_path / "app.cu", tmp_path / "small.cu"
    source.write_text(WRONG)
    output.write_text("\n" + WRONG.replace("got %d", "element 1 is %d"))
    stop_at_first_output(source, "-o", output, "--resume", "--toolkit", NEW, "--control=-DRIGHT")
    assert Output(output, load_subject(source), None).replays


def test_told_to_it_reduces_where_nothing_confines(nothing_confines, tmp_path):
    source, output = tmp_path / "app.cu", tmp_path / "small.cu"
    source.write_text(WRONG)
    arguments = ("-o", output, "--unconfined", "--toolkit", NEW, "--control=-DRIGHT")
    assert stop_at_first_output(source, *arguments, env=nothing_confines)["stage"] == "run"


def test_a_miscompiled_program_is_reduced_to_the_end(tmp_path):
    """From where the first release stopped. The front end miscompiles host code: no GPU is used."""
    source = ROOT / "harness/tests/stored/reduction-1/app.cu"
    output = shutil.copy(source.with_name("small.cu"), tmp_path / "small.cu")
    output.write_text("int twice(int x) { return 2 * x; }\n" + output.read_text())
    (cache_folder("reductions") / receipt_of(load_subject(source), output)).touch()
    sides = ("--toolkit", NEW, "--control=-DSHORT_LITERAL")
    result = json.loads(cli("reduce", source, "-o", output, *sides, "--json").stdout)
    assert (result["ended"], result["stage"], result["resumed"]) == ("finished", "run", True)
    assert "twice" not in output.read_text()
    assert "0x1.234568p-140F" in output.read_text()
    with LiveBench(load_subject(output), [NEW]) as bench:
        assert find_sides(bench, None, None, ["-DSHORT_LITERAL"]).bad.trial.stage == "run"


LOOPS = """\
#define SPIN(flag) while (flag)
constexpr __host__ __device__ int sum(int n) {
  int total = 0;
  for (int i = 0; i < n; ++i) total += i;
  return total;
}
__global__ void work(volatile int* flag) {
  static_assert(sum(3) == 3);
  unsigned long long start = clock64();
#pragma unroll
  for (int i = 0; i < 2; ++i) if (i) do ++*flag; while (*flag < 2); else goto spin;
spin:
  SPIN(clock64() - start < 4'000'000'000) {}
}
int main() {
  int* flag;
  cudaMalloc(&flag, sizeof(int));
  work<<<1, 1>>>(flag);
  return cudaDeviceSynchronize();
}
"""


@pytest.mark.parametrize("version", [OLD, NEW])
def test_every_kind_of_loop_gets_a_time_limit(tmp_path, version):
    bounded = with_bounded_loops(Subject(tmp_path / "app.cu", LOOPS, ("-ptx",)), 1)
    assert bounded.text.count("REDUCE_") == 5
    with LiveBench(bounded, [version]) as bench:
        assert build_only(bench.subject, bench.compiler(version)).outcome == "pass"


@pytest.mark.gpu
def test_a_loop_that_overruns_ends_by_itself(tmp_path):
    bounded = with_bounded_loops(Subject(tmp_path / "app.cu", LOOPS, ()), 0.05)
    with LiveBench(bounded, ["default"]) as bench:
        trial = bench.trial(Configuration(bench.versions[0], bench.subject.flags))
    assert (trial.outcome, trial.output) == ("pass", f"{OVERRAN}\n")
