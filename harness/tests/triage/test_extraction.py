import re
import subprocess

import pytest

from cuda_repros.reduce.extraction.extract import NotExtractedError, extract
from cuda_repros.reduce.extraction.launches import Buffer, Launch
from cuda_repros.reduce.extraction.replay import Replay
from cuda_repros.reduce.extraction.signature import Parameter, signature_of
from cuda_repros.reduce.extraction.zeroing import zeroed
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.replays.cells import Cells
from cuda_repros.reduce.sides import find_sides
from cuda_repros.triage import sanitizers, trial
from cuda_repros.triage.bench import LiveBench
from cuda_repros.triage.subject import Subject
from support import ROOT

# `stamp` differs between the builds too, and comes first, but nothing checks what it writes.
PROGRAM = """\
#include <stdio.h>
namespace {
struct Scale { int factor; const int* offsets; };
}
namespace tables { __constant__ int bias; }
#define ONE 1 \\

__global__ void stamp(int* out) { *out = ONE; }
__global__ void gather(int* overload) { *overload = ONE; }
template <class T>
__global__ void gather(int* out, const T* __restrict__ in, Scale scale) {
  const int at = blockIdx.x * 50 + threadIdx.x;
  out[at] = in[at] * scale.factor + scale.offsets[at] + tables::bias;
}
int main() {
  short in[100], *d_in;
  int offsets[102], out[100], *d_offsets, *d_out, *d_stamp, bias = 1000, wrong = 0;
  for (int at = 0; at < 102; ++at) offsets[at] = at, in[at % 100] = at == 70 ? -5 : at;
  cudaMalloc(&d_in, sizeof in), cudaMemcpy(d_in, in, sizeof in, cudaMemcpyDefault);
  cudaMalloc(&d_offsets, sizeof offsets);
  cudaMemcpy(d_offsets, offsets, sizeof offsets, cudaMemcpyDefault);
  cudaMalloc(&d_out, sizeof out), cudaMalloc(&d_stamp, sizeof(int));
  cudaMemcpyToSymbol(tables::bias, &bias, sizeof bias);
  stamp<<<1, 1>>>(d_stamp);
  gather<<<2, 50>>>(d_out, d_in, {3, d_offsets + 2});
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDefault);
  for (int at = 0; at < 100; ++at) wrong += out[at] != in[at] * 3 + at + 2 + bias;
  printf("%d wrong\\n", wrong);
  return wrong != 0;
}
"""


def extracted(sides, text):
    with Cells(2, 60) as cells:
        return extract(sides, text, 60, cells)


@pytest.fixture
def case_of(tmp_path, monkeypatch):
    double, library = ROOT / "harness/tests/support/fake_cudart.cpp", tmp_path / "libcuda.so.1"
    build = ["g++", "-shared", "-fPIC", "-Wl,-soname=libcuda.so.1", double, "-o", library]
    subprocess.run(build, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setattr(trial, "observe_canary", lambda *_: None)
    monkeypatch.setattr(sanitizers, "tool_command", lambda *_: ())
    flags = ("-cudart", "none", "--no-device-link", "-Xlinker", str(library))

    def found(text):
        with LiveBench(Subject(tmp_path / "app.cu", text, flags), ["12.6.85"], "90") as bench:
            return find_sides(bench, None, None, ["-Xlinker", "--defsym=fake_is_right=main"])

    return found


def test_the_launch_at_fault_is_replayed_with_the_data_that_it_needs(case_of):
    case = case_of(PROGRAM)
    kernel, text = extracted(case, PROGRAM)
    assert kernel == "gather<short>"
    assert "stamp" not in text and "overload" not in text
    set_elements = re.findall(r"\w+\[\d+\] = .*", text)
    assert sorted(set_elements) == ["bias_values[0] = 1000;", "in[70] = -5;", "scale[72] = 72;"]
    replay = case.for_replay(text, 60)
    assert replay.bad.trial.output == "got 1087, want 1057\n"
    assert replay.good.trial.output == "got 1057, want 1057\n"
    faulting = replay.bad.holding(text, "-Xlinker", "--defsym=fake_has_error=main")
    with trial.building(faulting, replay.bad.compiler) as build:
        ran = build.run(60)
    assert (ran.status, ran.stdout) == (2, "")


@pytest.mark.gpu
def test_a_launch_is_replayed_on_a_real_gpu(tmp_path):
    planted = "#ifdef RIGHT\n#define READ(x) x\n#else\n#define READ(x) abs(x)\n#endif\n"
    text = planted + PROGRAM.replace("= in[at] * scale", "= READ(in[at]) * scale")
    with LiveBench(Subject(tmp_path / "app.cu", text, ()), ["default"]) as bench:
        case = find_sides(bench, None, None, ["-DRIGHT"])
    replay = case.for_replay(extracted(case, text)[1], 60)
    assert replay.bad.trial.output == "got 1087, want 1057\n"


def test_a_failure_that_no_one_element_causes_is_left_whole(case_of):
    text = PROGRAM.replace("at == 70", "at >= 70").replace("wrong != 0", "wrong > 5")
    with pytest.raises(NotExtractedError, match="no one element"):
        extracted(case_of(text), text)


@pytest.mark.parametrize(
    ("symbol", "source", "name", "parameters"),
    [
        (
            "void a::(anonymous namespace)::k<a::S<1, 2>, 3>(a::S<1, 2> const*, float)",
            "namespace a { template <class T, int N> __global__ void k(const T* p, float x = 1); }",
            "a::k<a::S<1, 2>, 3>",
            [("a::S<1, 2> const*", "p"), ("float", "x")],
        ),
        (
            "k",
            'extern "C" __global__ void k(const int* __restrict__ p, unsigned n) {}',
            "k",
            [("const int*", "p"), ("unsigned", "n")],
        ),
        ("void cub::sort<int>(int*, int)", "int main() {}", "cub::sort<int>", []),
    ],
)
def test_a_kernels_signature(symbol, source, name, parameters):
    assert signature_of(symbol, Outline(source), 2) == (name, parameters)


def test_no_array_of_a_replay_hides_its_kernel():
    buffer = Buffer("", 4096, 4, bytes(4), bytes(4))
    pointer = list(buffer.address.to_bytes(8, "little"))
    launch = Launch(0, "", (1, 1, 1), (1, 1, 1), 0, [pointer], [buffer])
    replay = Replay(launch, "sum<int>", [Parameter("int*", "d_sum")], launch)
    assert "sum<int><<<1, 1>>>(d_sum2);" in replay.main(replay.arrays[0], 0, [bytes(4)])


def test_zeroing_keeps_one_of_two_elements_that_can_stand_in_for_each_other():
    def holds(contents):
        return contents[1][777] and (contents[0][10] or contents[0][900])

    first, second = zeroed([b"\1" * 1000, b"\1" * 1000], [2, 1], holds, 2)
    assert (sum(first), sum(second)) == (2, 1)
    assert holds([first, second])
