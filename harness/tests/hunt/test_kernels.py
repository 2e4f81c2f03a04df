"""The generator, the evaluator, the shrinker and the scan for what might not end."""

import random
import re
import subprocess

import pytest

from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.tool import ALL_LANES
from cuda_repros.hunt.trust import try_each_operation
from cuda_repros.model.architectures import Architecture
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import workers
from cuda_repros.toolchain.disassembly import installed_nvdisasm


def binary(operation, kind, a, b, language="cuda"):
    loaded = f"variable {kind} loaded {a:x}\nvariable {kind} loaded {b:x}\n"
    return f"kernel 1 {language} 1\n{loaded}result {kind} computed\ndo {operation} v2 v0 v1\n"


@pytest.mark.parametrize(
    ("operation", "kind", "a", "b", "wanted"),
    [
        ("add.u32", "32", 0xFFFFFFFF, 2, 1),
        ("div.s32", "32", 0xFFFFFFF9, 2, 0xFFFFFFFD),
        ("add.rp.f32", "f32", 0x3F800000, 1, 0x3F800001),
        ("add.rm.f32", "f32", 0x3F800000, 0xBF800000, 0x80000000),
        ("min.c.f32", "f32", 0x7FC00000, 0x40000000, 0x40000000),
        ("mul.rn.f16x2", "f16x2", 0x7BFF4000, 0x40004200, 0x7C004600),
        ("simd.addus4", "32", 0xF0010203, 0x20010101, 0xFF020304),
    ],
)
def test_the_evaluator_gives_the_specified_result(tool, operation, kind, a, b, wanted):
    result = tool.describe(binary(operation, kind, a, b)).wanted[8:]
    assert int.from_bytes(result, "little") == wanted


@pytest.mark.parametrize(
    ("operation", "kind", "a", "b"),
    [
        ("add.s32", "32", 0x7FFFFFFF, 1),
        ("div.u32", "32", 1, 0),
        ("shl.checked.u32", "32", 1, 32),
        ("min.c.f32", "f32", 0, 0x80000000),
        ("mul.f32", "f32", 0x3F800001, 0x3F800001),  # It could be fused with a sum.
    ],
)
def test_what_has_no_one_result_is_no_kernel(tool, operation, kind, a, b):
    with pytest.raises(UserError, match="no specified result"):
        tool.describe(binary(operation, kind, a, b))


def test_a_kernel_depends_only_on_its_seed_and_number(generate):
    kernels = generate("cuda", 30)
    assert generate("cuda", 10, first=20) == kernels[20:]
    assert not {*kernels} & {*generate("cuda", 30, seed=2)}


def test_steering_leaves_out_the_kernels_with_a_pattern_and_no_others(tool, generate):
    pattern = {"select:32", "constant>select:32"}
    kernels = generate("ptx", 60)
    others = [one for one in kernels if not pattern <= tool.describe(one).traits]
    assert generate("ptx", 60, avoid=[pattern]) == others != kernels


def test_an_operation_that_is_not_trusted_is_not_used(generate):
    assert "do sub.u32 " in "".join(generate("ptx", 100))
    assert "do sub.u32 " not in "".join(generate("ptx", 100, without=["sub.u32"]))


def test_a_damaged_kernel_is_refused_or_still_a_kernel(tool, generate):
    chance, refused = random.Random(1), 0
    for kernel in generate("ptx", 40, may_wait=True) + generate("cuda", 40, may_wait=True):
        words = re.split(r"(\s)", kernel)
        place = chance.randrange(len(words) - 200, len(words)) if len(words) > 200 else 0
        words[place] = chance.choice([*words, "", "v7f", "end", "f" * 40])
        try:
            assert tool.ask("source", str, kernels=["".join(words)], form="module", capability=90)
        except UserError as error:
            assert re.search("no kernel|no operation", str(error))
            refused += 1
    assert refused > 20


def test_shrinking_leaves_only_what_the_failure_needs(tool, generate):
    def fails(kernel):
        return "sub:32>add:32" in tool.describe(kernel).traits

    def judge(candidates):
        return [ALL_LANES if fails(one) else 0 for one in candidates]

    large = next(filter(fails, generate("cuda", 600, may_wait=True)))
    small = tool.describe(tool.shrink(large, ALL_LANES, judge))
    assert (small.operations, small.threads) == (["sub.u32", "add.u32"], 1)


@pytest.mark.parametrize("language", ["ptx", "cuda"])
def test_unoptimised_code_agrees_with_the_evaluator(bench, generate, language):
    unoptimised = bench.usual._replace(flags=("-Xptxas", "-O0"))
    states = [
        one.state for one in bench.outcomes(generate(language, 80, may_wait=True), unoptimised)
    ]
    assert {*states} == {"right", "refused"}
    assert states.count("right") > 20


@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_the_scan_clears_no_kernel_in_which_nvdisasm_sees_a_hazard(
    tool, bench, generate, arch, tmp_path
):
    capability = int(arch[3:])
    kernels = generate("ptx", 60, may_wait=True, capability=capability)
    source = tool.ask("source", str, kernels=kernels, form="module", capability=capability)
    (tmp_path / "k.ptx").write_text(source)
    assert bench.usual.compilers.ptxas.run(["k.ptx"], tmp_path).outcome.status == "ok"
    listing = subprocess.check_output([installed_nvdisasm(), "-c", tmp_path / "k.cubin"], text=True)
    hazardous = set()
    for code in listing.split("\n.text.")[1:]:
        body = code.rpartition("EXIT")[0]
        branches = re.finditer(r"BRA.*`\((\S+)\)", body)
        goes_back = any(f"\n{branch[1]}:" in body[: branch.start()] for branch in branches)
        if goes_back or re.search(r"\b(BAR|DEPBAR|CALL|RET|BRX|WARPSYNC)\b", body):
            hazardous.add(code.partition(":")[0])
    cleared = tool.ask("scan", set[str], cubin=str(tmp_path / "k.cubin"))
    assert not cleared & hazardous
    assert min(len(cleared), len(hazardous)) >= 10


@pytest.mark.gpu
def test_every_operation_alone_is_right_on_the_gpu(tool, compilers):
    bench = Bench(tool, compilers[-1], Architecture(tool.ask_gpu("gpu", int)), "sass")
    with workers() as pool:
        states = list(try_each_operation(bench, pool, seed=1).states.values())
    assert {*states} == {"right", "refused"}
    assert states.count("refused") < 30
