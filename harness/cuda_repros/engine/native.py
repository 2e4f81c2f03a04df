"""Calls into the C++ harness, which alone talks to the driver and decides verdicts."""

import functools
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from cuda_repros.engine.harness import Harness
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.results import CellResult, Driver, Gpu, Verdict
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache


class Machine(msgspec.Struct):
    hardware: bool  # Whether there is an NVIDIA GPU, working or not.
    problem: str = ""
    driver: Driver = msgspec.field(default_factory=Driver)
    gpus: list[Gpu] = []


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


def judge(
    expectations: Mapping[str, Sequence[Mapping[str, object]]], cells: Sequence[CellResult]
) -> list[Judgement]:
    """Judges each cell's observation afresh; `expectations` holds each repro's plain layers."""
    request = msgspec.json.encode({"expectations": expectations, "cells": cells})
    answer = call_harness(harness_program(), "judge", stdin=request)
    return msgspec.json.decode(answer, type=list[Judgement])
