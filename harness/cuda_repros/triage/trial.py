"""Tries the user's file under one compiler: builds it and, if it is a program, runs it."""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cuda_repros.engine.programs import execute, judge_execution
from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import PTXAS
from cuda_repros.model.pack import PROGRAM_CELLS, BuildOutcome, Cell, Role
from cuda_repros.model.results import Execution, Observation
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.once import once
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.libraries import loader_folders
from cuda_repros.toolchain.parts import KINDS
from cuda_repros.triage.subject import Subject, encoded

SOURCE = "subject.cu"
_PROGRAM = "program"
RUN = "run"  # The stage of a failure that shows when the program runs.
OUTPUT_CHECK = "output"
CONFINED = "A program can write only in the folder where it starts, and in TMPDIR."
COMPILE_SECONDS = 120
DEFAULT_SECONDS = 10.0

_GPU_CANARY = """\
#include <cstdio>
__global__ void canary(int* x) { *x = 42; }
int main() {
  int got = 0, *x = nullptr;
  cudaError_t error = cudaMalloc(&x, sizeof got);
  if (!error) canary<<<1, 1>>>(x), error = cudaGetLastError();
  if (!error) error = cudaMemcpy(&got, x, sizeof got, cudaMemcpyDeviceToHost);
  std::puts(cudaGetErrorString(error));
  return got != 42;
}
"""
CANARY_SECONDS = 60
# A command's prefix. A GPU makes contexts one at a time, and these in a third of the time.
ONE_QUEUE = ("env", "CUDA_DEVICE_MAX_CONNECTIONS=1")
_OUTCOMES = {"ok": "pass", "pass": "pass", "failed": "fail", "fail": "fail"}
_MISSING_HEADER = re.compile(r"No such file or directory|file not found|not open source file")


class Trial(msgspec.Struct, frozen=True):
    """How a cell's build ended and, if there was a program to run, what was observed."""

    build: BuildOutcome = BuildOutcome("ok")
    run: Observation | None = None
    cpu_seconds: float = 0.0  # Of the build.

    @property
    def outcome(self) -> str:
        """`pass`, `fail` or `skipped`."""
        return _OUTCOMES.get((self.run or self.build).status, "skipped")

    @property
    def stage(self) -> str:
        """Where it failed or was given up: a build's stage, or RUN."""
        return RUN if self.run and self.run.status != "pass" else self.build.stage

    @property
    def signature(self) -> str:
        """One line: how it failed, or why it was skipped."""
        if not self.run:
            return self.build.summary
        return self.run.failures[0].got if self.run.failures else self.run.reason

    @property
    def execution(self) -> Execution | None:
        return self.run.execution if self.run else None

    @property
    def output(self) -> str:
        """What the program printed, or else the compiler."""
        run = self.execution
        return run.stdout + run.stderr if run else self.build.output

    @property
    def has_run(self) -> bool:
        return self.run is not None and self.outcome != "skipped"

    @property
    def used_gpu(self) -> bool:
        return bool(self.execution and self.execution.driver == "loaded")

    @property
    def prints_wrongly(self) -> bool:
        return bool(self.run and any(one.check == OUTPUT_CHECK for one in self.run.failures))

    @property
    def never_ended(self) -> bool:
        return self.outcome == "fail" and bool(self.execution and self.execution.status is None)

    def fails_like(self, other: "Trial") -> bool:
        mine, theirs = (self.stage, gist(self.signature)), (other.stage, gist(other.signature))
        return self.outcome == other.outcome == "fail" and mine == theirs


def unbuilt(reason: str) -> Trial:
    return Trial(BuildOutcome("skipped", summary=reason))


def gist(signature: str) -> str:
    """Without the types, which change as a file shrinks."""
    signature = re.sub(r" \[with .*| \(declared at .*?\)", "", signature)
    if re.search("internal|assert", signature, re.IGNORECASE):
        return signature
    return re.sub(
        r"\"[^\"]*\"|(?<!\w)'[^']*'",
        lambda m: m[0] if m[0][1:-1].isidentifier() else "_",
        signature,
    )


def program_cell(
    version: str, flags: Sequence[str], role: Role, seconds: float = DEFAULT_SECONDS
) -> Cell:
    return Cell(
        id=PROGRAM_CELLS,
        repro=PROGRAM_CELLS,
        kind=PROGRAM_CELLS,
        toolkit=version,
        host="",
        arch=",".join(nvcc.values_of(flags, nvcc.ARCHITECTURE)),
        flags=shlex.join(flags),
        route="host",
        deadline=seconds,
        role=role,
    )


@dataclass(frozen=True)
class Build:
    subject: Subject
    compiler: Compiler
    folder: Path  # With the products.
    trial: Trial

    @property
    def program(self) -> Path:
        return self.folder / _PROGRAM

    @property
    def can_run(self) -> bool:
        return self.trial.outcome == "pass" and self.program.exists()

    def run(self, seconds: float, *launcher: str, inside: Path | None = None) -> Execution:
        """`launcher` is a command's prefix. The program can write only `inside` that folder."""
        toolkit = self.compiler.toolkit
        libraries = [str(path) for path in loader_folders(toolkit)]
        libraries += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        cell = program_cell(toolkit.version, (), "subject", seconds)
        cell.image, cell.launcher = str(self.program), launcher
        cell.env = {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}
        self.subject.invocation.apply_to(cell)
        return execute(cell, inside)

    def tried(self, seconds: float = DEFAULT_SECONDS) -> Trial:
        """A program passes by its exit status."""
        return self.judged(self.run(seconds)) if self.can_run else self.trial

    def judged(self, run: Execution) -> Trial:
        canary = None
        if run.driver == "loaded":
            canary = observe_canary(gpu_canary(self.subject), self.compiler)
        return replace(self.trial, run=judge_execution(run, canary))


@contextlib.contextmanager
def building(
    subject: Subject, compiler: Compiler, cpu_seconds: int = COMPILE_SECONDS
) -> Iterator[Build]:
    """In a private folder, which lasts for the block."""
    with scratch_folder() as scratch:
        folder = Path(scratch)
        yield Build(subject, compiler, folder, _build_in(folder, subject, compiler, cpu_seconds))


def build_only(subject: Subject, compiler: Compiler, cpu_seconds: int = COMPILE_SECONDS) -> Trial:
    with building(subject, compiler, cpu_seconds) as build:
        return build.trial


def gpu_canary(subject: Subject) -> Subject:
    """A trivial program that runs where code built for the subject's architectures can."""
    targets = nvcc.only(subject.flags, nvcc.ARCHITECTURE)
    lto = ("-dlto",) if any("lto_" in word for word in targets) else ()
    return Subject(subject.path, _GPU_CANARY, (*targets, *lto))


@once
def _built_canary(canary: Subject, compiler: Compiler) -> Step:
    cache = Cache()
    identity = (compiler.name, compiler.toolkit.fingerprint, compiler.host.fingerprint)
    if known := cache.find(key := key_of(identity, canary.text, canary.flags)):
        return known
    with building(canary, compiler) as build:
        if not build.can_run:
            return Step(build.trial.build)
        return cache.keep(key, Step(build.trial.build, cache.store(build.program.read_bytes())))


@contextlib.contextmanager
def building_canary(canary: Subject, compiler: Compiler) -> Iterator[Build]:
    """As `building`, from the cache."""
    step = _built_canary(canary, compiler)
    with scratch_folder() as scratch:
        build = Build(canary, compiler, Path(scratch), Trial(step.outcome))
        if step.product:
            shutil.copyfile(Cache().path(step.product), build.program)
            build.program.chmod(0o700)
        yield build


@once
def observe_canary(canary: Subject, compiler: Compiler) -> Observation:
    with building_canary(canary, compiler) as build:
        if not build.can_run:
            return Observation("skipped", build.trial.signature)
        return judge_execution(build.run(CANARY_SECONDS, *ONE_QUEUE))


def build_arguments(subject: Subject) -> tuple[str, ...]:
    """The subject's flags, with the phase that it is judged by where they name none."""
    if subject.is_program or subject.compiler in KINDS or nvcc.only(subject.flags, nvcc.PHASE):
        return subject.flags
    return (*subject.flags, "-dlink" if nvcc.links_device_code(subject.flags) else "-c")


def _build_in(folder: Path, subject: Subject, compiler: Compiler, cpu_seconds: int) -> Trial:
    stage = Staging(folder, subject)
    output = ("-o", _PROGRAM) if subject.is_program else ()
    arguments = [subject.staged_name, *stage.arguments(build_arguments(subject)), *output]
    step = compiler.run(arguments, folder, cpu_seconds=cpu_seconds)
    if output and re.search(r"undefined reference to `main'", step.outcome.output):
        # Its `main` is in an #if that these flags leave out.
        return _build_in(folder, subject.with_flags((*subject.flags, "-c")), compiler, cpu_seconds)
    if compiler.name == PTXAS and step.outcome.stage not in ("", PTXAS):
        # An older nvcc writes the PTX, and its failure says nothing of this release.
        return unbuilt(f"nvcc gives no PTX: {step.outcome.summary}")
    return judge_build(step, stage.restore(step.outcome.output))


def judge_build(step: Step, output: str) -> Trial:
    outcome = step.outcome
    if outcome.status != "ok":
        lacks_header = outcome.stage == "preprocessor" and _MISSING_HEADER.search(outcome.summary)
        fails = outcome.status == "failed" and not lacks_header and "cannot find -l" not in output
        outcome = replace(outcome, status="failed" if fails else "skipped", output=output)
    return Trial(outcome, cpu_seconds=step.cpu_seconds)


class Staging:
    """nvcc hands paths to a shell and splits them at commas, so it only sees links to them."""

    def __init__(self, folder: Path, subject: Subject) -> None:
        self._folder, self._subject = folder, subject
        self._links: dict[Path, str] = {}
        (folder / subject.staged_name).write_bytes(encoded(subject.text))

    def arguments(self, flags: Sequence[str]) -> list[str]:
        beside = self._link(str(self._subject.path.parent))
        return [*nvcc.with_paths(flags, self._link), "-Xcompiler", f"-iquote{beside}"]

    def restore(self, output: str) -> str:
        """Puts the user's own paths back into the compiler's messages."""
        paths = {f"{link}/": f"{path}/" for path, link in self._links.items()}
        paths[self._subject.staged_name] = str(self._subject.path)
        pattern = rf"(?<![\w.-])(?:\./)?({'|'.join(map(re.escape, paths))})"
        return re.sub(pattern, lambda match: paths[match[1]], output)

    def _link(self, given: str) -> str:
        path = Path(given)
        if not path.is_absolute():
            return given
        if path.is_file() and re.fullmatch(r"[\w.+-]+", path.name):
            return f"{self._link(str(path.parent))}/{path.name}"
        if path not in self._links:
            suffix = path.suffix if path.is_file() else ""
            link = self._folder / f"path{len(self._links)}{suffix}"
            link.unlink(missing_ok=True)
            link.symlink_to(path)
            self._links[path] = link.name
        return self._links[path]
