import json
import random
import struct

import pytest

from cuda_repros.reduce.extraction.launches import Buffer, Launch
from cuda_repros.reduce.extraction.replay import Replay
from cuda_repros.reduce.extraction.signature import Parameter
from cuda_repros.reduce.replays.cells import Cells
from cuda_repros.reduce.replays.data import with_least_data
from cuda_repros.reduce.replays.interpreting import interpreted_trial
from cuda_repros.reduce.replays.oracle import ReplayOracle
from cuda_repros.reduce.replays.reading import Word, read_replay
from cuda_repros.reduce.replays.replaying import Replaying
from cuda_repros.reduce.replays.upstream import checked_upstream
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.source.literals import CODES
from cuda_repros.source.tokens import words_in
from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.triage.subject import Subject
from support import cli

MAIN = """\
#include <stdio.h>
int main() {
  static int data[4], *d_data;
  data[1] = 7;
  data[3] = 5;
  cudaMalloc(&d_data, sizeof data);
  cudaMemcpy(d_data, data, sizeof data, cudaMemcpyHostToDevice);
  k<<<1, 1>>>(d_data);
  int got = 0, want = 12;
  cudaMemcpy(&got, d_data, sizeof got, cudaMemcpyDeviceToHost);
  if (cudaGetLastError()) return 2;
  printf("got %d, want %d\\n", got, want);
  return got != want;
}
"""
DIFFERING = """\
__global__ void k(int* data) {
#ifdef RIGHT
  const int step = 2;
#else
  const int step = 1;
#endif
  int sum = data[1] + step;
  data[2] = 9;
  data[0] = sum + 3;
}
"""


def replay_of(seed):
    """With a number of each type, a variable, and an object that holds a pointer."""
    chance = random.Random(seed)

    def number(kind):
        if kind in ("float", "double"):
            return struct.pack(CODES[kind], chance.uniform(-1, 1) * 10 ** chance.randint(-9, 20))
        width = struct.calcsize(CODES[kind])
        return chance.choice([chance.randbytes(width), bytes(width - 1) + b"\x80"])

    kind, scalar = chance.choices([one for one in CODES if one != "bool"], k=2)
    width = len(number(kind))
    content = b"".join(chance.choice([number(kind), bytes(width)]) for _ in range(24))
    buffers = [Buffer("", 4096, len(content), content, content), Buffer("a::b", 0, 4, b"1234", b"")]
    buffers[1].after = buffers[1].before
    offset = chance.randrange(len(content))
    given = [struct.pack("q", 4096 + offset), number(scalar), struct.pack("qq", -3, 4096 + width)]
    launch = Launch(0, "", (2, 3, 1), (32, 1, 1), 64, list(map(list, given)), buffers)
    parameters = [Parameter(f"{kind}*", "in"), Parameter(scalar, "n"), Parameter("S<1, 2>", "s")]
    replay = Replay(launch, "k<int, 3>", parameters, launch)
    return replay.main(replay.arrays[0], 5, [content, b"1234"]), content, width, offset, given[1]


@pytest.mark.parametrize("seed", range(60))
def test_a_main_is_read_as_it_was_written(seed):
    text, content, width, offset, scalar = replay_of(seed)
    call = read_replay(text)
    assert (call.grid, call.block, call.shared) == ((2, 3, 1), (32, 1, 1), 64)
    regions = [(one.array.symbol, one.content) for one in call.regions]
    assert regions == [("", content), ("a :: b", b"1234")]
    pointer, (number,), image = call.parameters
    assert (pointer, image) == ((Word(offset, 0),), (Word(2**64 - 3), Word(width, 0)))
    assert number.bits.to_bytes(8, "little").startswith(scalar)
    assert (call.element.offset, call.element.want) == (5 * width, content[5 * width :][:width])


def test_no_edit_of_a_main_makes_the_reader_raise():
    chance, read = random.Random(0), 0
    for seed in range(300):
        words = words_in(replay_of(seed)[0].partition("int main")[2])
        words[chance.randrange(len(words))] = chance.choice(["", "1", "(", "9" * 30, "-", ","])
        read += bool(read_replay("#include <stdio.h>\nint main" + " ".join(words)))
    assert 0 < read < 300


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("static int", "int"),
        ("cudaMalloc(&d_data, sizeof data);", ""),
        ("cudaMemcpy(d_data, data, sizeof data, cudaMemcpyHostToDevice);", ""),
        ("data[3]", "data[4]"),
        ("&got, d_data", "&got, d_data + 4"),
        ("if (cudaGetLastError()) return 2;", ""),
        ("data[3] = 5;", 'remove("a file");'),
        ("data[4],", "data[99999999],"),
        ("#include <stdio.h>", ""),
    ],
)
def test_a_main_that_does_more_or_less_is_no_replay(old, new):
    assert read_replay(MAIN)
    assert not read_replay(MAIN.replace(old, new))


def test_data_that_is_not_needed_leaves_the_text():
    text, content, width, *_ = replay_of(1)
    at = next(at for at in range(0, len(content), width) if any(content[at : at + width]))
    kept = content[at : at + width]
    least = with_least_data(
        text, read_replay(text), lambda call: call.regions[0].content[at:].startswith(kept), 1
    )
    first, second = (region.content for region in read_replay(least).regions)
    assert (first, second) == ((bytes(at) + kept).ljust(len(content), b"\0"), bytes(4))
    assert "memcpy(" not in least


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    compiler, path = open_compiler("nvcc", "12.6.85"), tmp_path_factory.mktemp("replay") / "k.cu"
    subjects = [Subject(path, DIFFERING + MAIN, ("-arch=sm_90", *f)) for f in ((), ("-DRIGHT",))]
    bad, good = (Side(compiler, one, interpreted_trial(one, compiler, 20)) for one in subjects)
    return Sides(bad, good, replays=True, interpreted=True)


@pytest.fixture(scope="module")
def cells():
    with Cells(1, 20, interpreted=True) as cells:
        yield cells


def test_a_candidate_keeps_both_values_and_brings_no_undefined_behaviour(sides, cells):
    assert sides.bad.trial.output == "got 11, want 12\n"
    text = DIFFERING + MAIN
    oracle = ReplayOracle(sides, text, cells, None)
    assert oracle.quick(text.replace("data[2] = 9;", ""))
    assert oracle.thorough(text.replace("data[2] = 9;", ""))
    for old, new in [
        ("sum + 3", "sum + 4"),  # The good side is wrong too.
        ("sum + 3", "sum * 2 - 6"),  # Another wrong value.
        ("data[2] = 9", "data[4] = 9"),
        ("data[2] = 9", "while (data[3]) ++((volatile int*)data)[2]"),
        ("data[2] = 9", "int unset; data[2] = unset"),
    ]:
        assert not oracle.quick(text.replace(old, new)), new
    assert oracle.admits(text)
    assert not oracle.admits(text.replace("const int step = 1", "int step = 1"))


def test_the_check_moves_to_the_first_variable_that_differs(sides, cells):
    replaying = Replaying(sides.bad, sides.good, cells, DIFFERING)
    text = checked_upstream(DIFFERING + MAIN, replaying, 1)
    assert "atomicMax(&largest, sum);" in text
    assert not any(gone in text for gone in ("sum + 3", "data[3] = 5"))
    assert sides.for_replay(text, 20).bad.trial.output == "got 8, want 9\n"
    assert checked_upstream("float rounded;\n" + DIFFERING + MAIN, replaying, 1) is None


def test_with_no_gpu_a_replay_of_a_real_bug_is_reduced_interpreted(tmp_path, no_gpu):
    kernel = "__global__ void k(int* a) { a[3] = 1; *a = max(max(-a[1], a[2]), *a); }\n"
    source, small = tmp_path / "k.cu", tmp_path / "small.cu"
    source.write_text(kernel + MAIN.replace("= 7", "= -12"))
    arguments = ("--toolkit", "12.6.85", "--control", "-Xptxas -O0", "--json")
    done = cli("reduce", source, "-o", small, *arguments, env=no_gpu)
    result = json.loads(done.stdout)
    assert (result["interpreted"], result["stage"]) == (True, "run")
    assert "interpreted, and never run" in result["notes"][0]
    assert read_replay(small.read_text())
    assert "= 1;" not in small.read_text()
