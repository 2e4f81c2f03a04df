"""A test.cpp is checked on the interpreter as it is on a GPU."""

import pytest

from support import build, run_pack, write_repro

SOURCE = """\
extern "C" {
__constant__ int factor;
__device__ int total;
__global__ void scale(int* values) { values[threadIdx.x] *= factor; atomicAdd(&total, 1); }
__global__ void report(int* out) { *out = total; }
__global__ void sine(float* out) { *out = __sinf(*out); }
__global__ void race(int* out) { *out = threadIdx.x; }
}
"""
BODIES = {
    "right": """const auto values = gpu.input<int>({1, 2});
        gpu.set_symbol<int>("factor", {3});
        gpu.set_symbol<int>("total", {10});
        gpu.launch("scale", {.block = 2}, values);
        EXPECT_HOLDS(values, {3, 6});
        gpu.launch("report", {}, values);
        EXPECT_HOLDS(values, {12, 6});""",
    "wrong": 'gpu.launch("report", {}, out); EXPECT_HOLDS(out, {0, 5});',
    "shape": """EXPECT_STATUS("empty", gpu.try_launch("report", {.grid = 0}, out), 1);
        EXPECT_STATUS("next", gpu.try_launch("report", {}, out), 0);""",
    "sticky": """EXPECT_STATUS("odd", gpu.try_launch("report", {}, out.offset_bytes(1)), 716);
        EXPECT_STATUS("next", gpu.try_launch("report", {}, out), 716);
        EXPECT_HOLDS(out, {0, 0});""",
    "instruction": 'gpu.launch("sine", {}, out); EXPECT_HOLDS(out, {0, 0});',
    "result": 'gpu.launch("race", {.block = 2}, out); EXPECT_HOLDS(out, {0, 0});',
    "kernel": 'gpu.launch("absent", {}, out);',
    "symbol": 'gpu.set_symbol<int>("factor", {1, 2});',
    "argument": 'gpu.launch("report", {}, 1);',
}


@pytest.fixture(scope="module")
def seen(tmp_path_factory, no_gpu):
    folder = tmp_path_factory.mktemp("session")
    test = '#include "repro.hpp"\n' + "".join(
        f"REPRO({name}) {{ [[maybe_unused]] const auto out = gpu.output<int>(2); {body} }}\n"
        for name, body in BODIES.items()
    )
    shapes = "".join(f"[shapes.{name}]\n" for name in BODIES)
    write_repro(folder, "session", SOURCE, test, kind="kernel", settings=shapes)
    pack = build(folder, folder / "pack")
    ran = run_pack(pack, folder / "results.jsonl", "--interpret", env=no_gpu)
    return {cell.shape: cell.observation for cell in ran.cells("session", "interpreted")}


def test_symbols_and_variables_last_from_launch_to_launch(seen):
    assert (seen["right"].status, seen["right"].checks) == ("pass", 2)


def test_an_output_starts_poisoned(seen):
    [failure] = seen["wrong"].failures
    assert (failure.check, failure.got) == ("out", "0, unwritten")


def test_a_fault_is_sticky_and_a_refused_shape_is_not(seen):
    assert seen["shape"].status == "pass"
    assert [(f.check, f.got) for f in seen["sticky"].failures] == [("download", "error 716")]


@pytest.mark.parametrize(
    ("shape", "status", "reason"),
    [
        ("instruction", "skipped", "not interpreted: "),
        ("result", "skipped", "not interpreted: a result depends on the order"),
        ("kernel", "error", 'repro.cu has no extern "C" kernel absent'),
        ("symbol", "error", 'repro.cu has no extern "C" variable factor of that size'),
        ("argument", "error", "parameter 1 of report has 8 bytes, and the test gives 4"),
    ],
)
def test_a_refusal_skips_and_a_mistake_in_the_test_is_an_error(seen, shape, status, reason):
    assert (seen[shape].status, seen[shape].reason[: len(reason)]) == (status, reason)
