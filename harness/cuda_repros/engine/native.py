"""Calls into the C++ harness, which alone talks to the driver and decides verdicts."""

import functools
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from cuda_repros.engine.harness import Harness
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.kinds import DEVICE_ROUTES
from cuda_repros.model.results import CellResult, Driver, Gpu, Results, Verdict
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache


class Machine(msgspec.Struct):
    hardware: bool  # Whether there is an NVIDIA GPU, working or not.
    problem: str = ""
    driver: Driver = msgspec.field(default_factory=Driver)
    gpus: list[Gpu] = []
    oldest_driver: str = ""  # By its CUDA version, of those that the machine remembers.


class Judgement(msgspec.Struct):
    verdict: Verdict
    reason: str
    newly_seen: bool
    measured: bool  # A [[measured]] block holds the cell.
    expected_to_fail: bool  # A [[fails]] block holds it.
    unexplained: list[int]  # The positions of the failures that no signature matches.


@functools.cache
def harness_program() -> Path:
    return Harness(Cache()).program


def call_harness(program: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    done = subprocess.run([program, *arguments], input=stdin, capture_output=True, check=False)
    if done.returncode:
        raise UserError(done.stderr.decode(errors="replace").strip().removeprefix("error: "))
    return done.stdout


def probe_machine(program: Path) -> Machine:
    return msgspec.json.decode(call_harness(program, "probe"), type=Machine)


def local_targets(program: Path) -> list[Architecture]:
    return [parse_architecture(gpu.target) for gpu in probe_machine(program).gpus]


class Move(msgspec.Struct, gc=False):
    """A cell that differs between two runs, by its position in each; None where it is absent."""

    move: Literal[
        "newly-tested", "newly-fixed", "newly-failing", "changed", "vanished", "newly-in-error"
    ]
    old: int | None
    new: int | None
    old_gpu: int | None
    new_gpu: int | None


class Comparison(msgspec.Struct):
    moves: list[Move]
    compared: int  # Cells that ran in both.
    unjudged: int  # Cells that are in error in both.


def compare_cells(old: Results, new: Results) -> Comparison:
    sides = [
        {
            "gpus": one.run.gpus,
            "compilers": one.run.compilers,
            "driver": one.run.driver.cuda,
            "rows": list(map(_row, one.cells)),
        }
        for one in (old, new)
    ]
    request = msgspec.json.Encoder().encode_lines(sides)
    answer = call_harness(harness_program(), "compare", stdin=request)
    return msgspec.json.decode(answer, type=Comparison)


def _row(cell: CellResult) -> tuple[object, ...]:
    """As compare/runs.cpp reads it."""
    test = "/".join((cell.repro, cell.shape, cell.compiler, cell.flags, cell.route))
    failures = [
        {"check": failure.check, "got": failure.got, "varies": failure.varies}
        for failure in cell.observation.failures
    ]
    place = (cell.toolkit, cell.host, cell.arch, cell.gpu, cell.device_dependent)
    return test, *place, cell.verdict, failures, cell.fails_run, cell.route in DEVICE_ROUTES


def judge(
    expectations: Mapping[str, Sequence[Mapping[str, object]]], cells: Sequence[CellResult]
) -> list[Judgement]:
    """Judges each cell's observation afresh; `expectations` holds each repro's plain layers."""
    request = msgspec.json.encode({"expectations": expectations, "cells": cells})
    answer = call_harness(harness_program(), "judge", stdin=request)
    return msgspec.json.decode(answer, type=list[Judgement])
