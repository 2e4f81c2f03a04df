"""A sweep's builds and runs overlap, and no program fails because of another."""

import contextlib
import threading
from collections import Counter

import pytest

from cuda_repros.engine.native import Machine
from cuda_repros.engine.programs import judge_execution
from cuda_repros.model.results import Execution, Gpu
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage import bench, sanitizers, targets
from cuda_repros.triage.subject import load_subject
from cuda_repros.triage.sweep import sweep_bench
from cuda_repros.triage.trial import Trial
from cuda_repros.triage.turns import Turns
from support.sweeping import NEW

PATIENCE = 30
CLEAN = "========= ERROR SUMMARY: 0 errors\n"


def test_every_build_starts_before_the_first_run_ends_and_none_repeats(source, monkeypatch):
    built, queues, all_built = Counter(), [], threading.Event()

    class MadeUpBuild:
        can_run = True

        def __init__(self, subject):
            self.flags = subject.flags

        def run(self, _, *launcher):
            assert all_built.wait(PATIENCE)
            queues.append("CUDA_DEVICE_MAX_CONNECTIONS=1" in launcher)
            return Execution(int("-G" not in self.flags), CLEAN, "", "loaded")

        def judged(self, run):
            return Trial(run=judge_execution(run))

    def building(subject, _):
        built[subject.flags] += 1
        if len(built) == 7:  # Its own flags, five controls, and the host's sanitizers.
            all_built.set()
        return contextlib.nullcontext(MadeUpBuild(subject))

    for module in (bench, targets):
        monkeypatch.setattr(module, "this_machine", lambda: Machine(True, gpus=[Gpu(0, "", "90")]))
    monkeypatch.setattr(bench, "building", building)
    monkeypatch.setattr(bench, "observe_canary", lambda *_: None)
    monkeypatch.setattr(sanitizers, "tool_command", lambda tool, *_: (tool,))
    with bench.LiveBench(load_subject(source("int main() {}")), [NEW], jobs=16) as live:
        result = sweep_bench(live, None, ())
    assert (result.stage, result.own_fault, result.notes) == ("nvvm", [], [])
    assert list(built.values()) == [1] * 7
    assert (queues[0], set(queues[1:])) == (False, {True})


def run_together(crowded, alone, *, one_at_a_time=False):
    """Three programs, whose first runs overlap if they may. Gives their ends, and the runs."""
    turns, runs, running = Turns(one_at_a_time=one_at_a_time), [], []
    meeting = threading.Barrier(1 if one_at_a_time else 3, timeout=PATIENCE)

    def program(number):
        is_first = number not in runs
        runs.append(number), running.append(number)
        if is_first:
            meeting.wait()
        had_company = len(running) > 1 or (is_first and not one_at_a_time)
        running.remove(number)
        return Execution(*(crowded if had_company else alone), "", "loaded")

    ends = in_parallel(lambda number: turns.run(lambda: program(number)), range(3), 3)
    return {run.status for _, run in ends}, len(runs)


@pytest.mark.parametrize(
    ("crowded", "alone", "status", "runs"),
    [
        ((1, "cudaMalloc: out of memory"), (0, ""), 0, 6),
        ((None, ""), (0, ""), 0, 6),
        ((1, "got 24, want 60"), (0, ""), 1, 3),
        ((None, ""), (None, ""), None, 4),
    ],
)
def test_only_a_lack_of_memory_or_time_is_tried_again_alone(crowded, alone, status, runs):
    assert run_together(crowded, alone) == ({status}, runs)


def test_an_exclusive_gpu_gets_one_program_at_a_time():
    assert run_together((1, ""), (0, ""), one_at_a_time=True) == ({0}, 3)
