"""The course of a hunt, what reaches a GPU, and what ends in an error."""

import contextlib
import random
import time

import pytest

from cuda_repros.engine.harness import Harness
from cuda_repros.hunt import hunt
from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.examination import Specimen
from cuda_repros.hunt.search import Search
from cuda_repros.hunt.tool import Outcome, Tool
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import workers
from cuda_repros.toolchain.cache import Cache
from support import cli

LOOP = """kernel 1 ptx 1
result 32 loaded 5
variable 32 loaded 3
variable 32 computed
loop v2 v1
do mul.u32 v0 v0 v0
end
"""
STRAIGHT = "kernel 1 ptx 1\nvariable 32 loaded 5\nresult 32 computed\ndo not.u32 v1 v0\n"
DIVISION = "kernel 1 ptx 1\nvariable f32 loaded 0\nresult f32 computed\ndo div.f32 v1 v0 40400000\n"


@pytest.fixture
def planted(bench, monkeypatch):
    """A compiler that gets wrong whatever takes a sum, and takes its time over it."""

    def link_in(kernel):
        return min((t for t in bench.tool.describe(kernel).traits if "add:32>" in t), default="")

    def outcomes(_, kernels, **__):
        time.sleep(random.random() / 20)
        return [Outcome("wrong" if "add.u32" in k and link_in(k) else "right") for k in kernels]

    def examine(_, kernel, **__):
        time.sleep(random.random() / 50)
        traits = frozenset({link_in(kernel)})
        return Specimen(kernel, Outcome("wrong"), ["add.u32"], traits, False, stage="ptxas")

    monkeypatch.setattr(Bench, "outcomes", outcomes)
    monkeypatch.setattr(hunt.Examiner, "examine", examine)
    monkeypatch.setattr(Search, "try_each_operation", lambda _: None)
    monkeypatch.setattr(hunt, "load_catalogue", lambda _: [])


def test_a_seed_finds_the_same_with_any_number_of_threads(planted, bench):
    def found(jobs):
        with workers(jobs) as pool:
            search = Search(bench, hunt.Examiner(bench, []), hunt.Catalogue(bench, []), pool, 7)
            search.run(0.7, jobs, lambda _: None)
        return [member.kernel for group in search.groups.all for member in group.members]

    fewer, more = sorted((found(1), found(4)), key=len)
    assert fewer
    assert more[: len(fewer)] == fewer


def test_an_interrupted_hunt_writes_what_it_has_found(planted, tmp_path, monkeypatch):
    def note(_, group):
        if group:
            raise KeyboardInterrupt

    monkeypatch.setattr(hunt._Scribe, "note", note)
    report = hunt.hunt(hunt.HuntRequest(tmp_path, "13.2.51", 60, 7, "interpreted"))
    assert report.interrupted
    assert len(list(tmp_path.glob("repros/ptxas/*/test.cpp"))) == len(report.new) > 0


@pytest.mark.parametrize("state", ["rejected", "refused"])
def test_a_hunt_that_judges_nothing_is_an_error(planted, tmp_path, monkeypatch, state):
    monkeypatch.setattr(Bench, "outcomes", lambda _, kernels, **__: [Outcome(state)] * len(kernels))
    with pytest.raises(UserError, match="says nothing of this toolkit"):
        hunt.hunt(hunt.HuntRequest(tmp_path, "13.2.51", 0.2, 7, "interpreted"))


@pytest.fixture
def on_double(bench, fake_gpu, tmp_path, monkeypatch):
    """Gives the outcomes of a module on the test double, and the kernels that were launched."""

    def run(kernels, route="sass", vet=True, **settings):
        log = tmp_path / "launches"
        log.write_text("")
        for name, value in (fake_gpu | settings | {"FAKE_CUDA_LOG": str(log)}).items():
            monkeypatch.setenv(name, value)
        with contextlib.closing(Tool(Harness(Cache()).build.hunter())) as tool:
            gpu = Bench(tool, bench.usual.compilers, bench.arch, route)
            states = [outcome.state for outcome in gpu.outcomes(kernels, vet=vet)]
        return states, log.read_text().split()[1::2]

    return run


def test_only_what_ends_in_the_interpreter_is_launched(on_double):
    kernels = [STRAIGHT, LOOP, DIVISION]
    assert on_double(kernels) == (["wrong", "wrong", "refused"], ["k0", "k1"])
    assert on_double(kernels, vet=False) == (["wrong", "unvetted", "unvetted"], ["k0"])
    assert on_double(kernels, "jit") == (["wrong", "refused", "refused"], ["k0"])


def test_a_fault_is_traced_to_its_kernel_in_a_new_worker(on_double):
    assert on_double([STRAIGHT] * 2, FAKE_CUDA_AS_k0="700") == (
        ["fault"] * 2,
        ["k0", "k1", "k0", "k0"],
    )


def test_a_gpu_that_gets_everything_wrong_is_an_error(fake_gpu, tmp_path):
    done = cli("hunt", "--toolkit", "13.2.51", "-j1", "-o", tmp_path, env=fake_gpu)
    assert (done.returncode, "unfit for a hunt" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "file", "said"),
    [
        ((), "", "With --interpret none is needed"),
        (("--interpret", "--jit"), "", "--jit needs a GPU"),
        (("--interpret", "--arch", "sm_70"), "", "sm_70 cannot be interpreted"),
        (("--interpret",), "notes.txt", "is not an empty folder"),
        (("--interpret",), "hunt.json", "is no report of a hunt"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(no_gpu, tmp_path, arguments, file, said):
    if file:
        (tmp_path / file).write_text("mine")
    done = cli("hunt", "--toolkit", "13.2.51", "-o", tmp_path, *arguments, env=no_gpu)
    assert (done.returncode, said in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == (["mine"] if file else [])
