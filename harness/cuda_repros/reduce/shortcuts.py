"""Cheaper builds that may show the same failure: they stop at its stage, or skip stages before."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import CLANG, NVCC, family_of
from cuda_repros.reduce.clues import Obstacle
from cuda_repros.system.files import scratch_folder
from cuda_repros.toolchain import clang
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.subject import Subject, read_source
from cuda_repros.triage.trial import SOURCE, Trial, build_only, building, judge_build, unbuilt

Builder = Callable[[Subject, Compiler, int], Trial]


def _in_place_of_the_runtime(header: str, left_out: str) -> tuple[str, ...]:
    """Defining a header's guard leaves it out. Only -Xcompiler reaches the launch stubs' build."""
    path = str(Path(__file__).with_name(header))
    return ("-D__CUDA_RUNTIME_H__", "-Xcompiler", f"-D{left_out}", "-include", path)


_SLIM_RUNTIME = _in_place_of_the_runtime("slim_runtime.h", "__COMMON_FUNCTIONS_H__")
_WITHOUT_MATH = _in_place_of_the_runtime("runtime_without_math.h", "__MATH_FUNCTIONS_H__")
_SLIM_FOR_CLANG = ("-nocudainc", "-include", str(Path(__file__).with_name("slim_for_clang.h")))
_LEANEST_FIRST = {
    (NVCC, False): (_SLIM_RUNTIME, _WITHOUT_MATH),
    (NVCC, True): (_WITHOUT_MATH,),
    (CLANG, False): (_SLIM_FOR_CLANG,),
}


class LeanRuntime:
    """The flags of the leanest stand-in for cuda_runtime.h under which the test has held."""

    def __init__(self, compiler: Compiler, *, runs: bool) -> None:
        leanest_first = _LEANEST_FIRST.get((family_of(compiler.name), runs), ())
        self.flags: tuple[str, ...] = ()
        self._untaken: dict[tuple[str, ...], Obstacle | None] = dict.fromkeys(leanest_first)

    @property
    def is_leanest(self) -> bool:
        return self.flags == next(iter(self._untaken), ())

    def improve(self, text: str, attempt: Callable[[tuple[str, ...]], tuple[bool, str]]) -> None:
        """`attempt` tells whether the test holds under these flags, and what the compiler said."""
        for flags, obstacle in self._untaken.items():
            if flags == self.flags:
                return
            if not obstacle or not obstacle.stands_in(text):
                holds, messages = attempt(flags)
                if holds:
                    self.flags = flags
                    return
                self._untaken[flags] = Obstacle.of(text, messages)


NO_CODE = "--fdevice-syntax-only"
_PRODUCT = "product"
_PHASES = {
    "preprocessor": ("-E",),
    "front-end": (f"-ptx {NO_CODE}", f"-cuda {NO_CODE}", "-ptx", "-c"),
    "nvvm": ("-ptx", "-c"),
    "ptxas": ("-cubin", "-c"),
    "host-compiler": (f"-c {NO_CODE}", "-c"),
    clang.FRONT_END: ("-ptx", "-c"),
    clang.BACK_END: ("-ptx", "-c"),
}


def shortcuts_for(subject: Subject, stage: str) -> list[Builder]:
    """Cheapest first."""
    if subject.language == "ptx":
        return []
    if stage == "nvlink" and subject.compiler == NVCC:
        return [_link_device_code]
    return [
        functools.partial(stop_at, phase, target=target)
        for phase in _PHASES.get(stage, ())
        for target in single_targets(subject)
    ]


def single_targets(subject: Subject) -> list[str]:
    """Flags that each name one of its architectures, newest first; one empty if it has no more."""
    named = " ".join(nvcc.values_of(subject.flags, nvcc.ARCHITECTURE))
    numbers = dict.fromkeys(re.findall(r"compute_(\w+)", named))
    return [f"-arch=sm_{number}" for number in reversed(numbers)] if len(numbers) > 1 else [""]


def alone(subject: Subject, phase: str, target: str = "") -> Subject:
    replaced = (*nvcc.PHASE, *(nvcc.ARCHITECTURE if target else ()))
    options = nvcc.options_in(nvcc.without(subject.flags, replaced))
    kept = (option for option in options if not nvcc.is_input(option))
    return subject.with_flags((*nvcc.words_of(kept), *f"{target} {phase}".split()))


def stop_at(
    phase: str, subject: Subject, compiler: Compiler, cpu_seconds: int, target: str = ""
) -> Trial:
    return build_only(alone(subject, phase, target), compiler, cpu_seconds)


def product_of(subject: Subject, compiler: Compiler, phase: str, target: str) -> str:
    """The text that this phase writes; empty if it fails."""
    with building(alone(subject, f"{phase} -o {_PRODUCT}", target), compiler) as build:
        product = build.folder / _PRODUCT
        made = build.trial.outcome == "pass" and product.exists()
        return product.read_text(errors="replace") if made else ""


def _link_device_code(subject: Subject, compiler: Compiler, cpu_seconds: int) -> Trial:
    """With no host code, and with the other sources built only once."""
    first = alone(subject, "-cubin")
    others = list(map(Path, nvcc.inputs_in(subject.flags)))
    if any(path.suffix != ".cu" for path in others):
        return unbuilt("only CUDA sources can be built without their host code")
    units = [first, *(Subject(path, read_source(path), first.flags) for path in others)]
    with scratch_folder() as scratch:
        names = [f"unit{number}.cubin" for number in range(len(units))]
        for name, unit in zip(names, units, strict=True):
            built, cubin = _cubin(unit, compiler, cpu_seconds)
            if not cubin:
                return built
            Path(scratch, name).write_bytes(cubin)
        targets = nvcc.only(subject.flags, nvcc.ARCHITECTURE)
        step = compiler.run([*targets, "-dlink", "-cubin", *names], Path(scratch))
    return judge_build(step, step.outcome.output)


@functools.lru_cache
def _cubin(unit: Subject, compiler: Compiler, cpu_seconds: int) -> tuple[Trial, bytes]:
    with building(unit, compiler, cpu_seconds) as build:
        built, product = build.trial, (build.folder / SOURCE).with_suffix(".cubin")
        return built, product.read_bytes() if built.outcome == "pass" and product.exists() else b""
