"""Tries the user's file under one compiler: builds it and, if it is a program, runs it."""

import functools
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cuda_repros.engine.programs import judge_execution, observe
from cuda_repros.model import flags as nvcc
from cuda_repros.model.flags import with_phase
from cuda_repros.model.pack import PROGRAM_CELLS, BuildOutcome, Cell, Role
from cuda_repros.model.results import Execution, Observation
from cuda_repros.system.files import scratch_folder
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.subject import Subject, encoded

SOURCE = "subject.cu"
PROGRAM = "program"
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
_BUILT = BuildOutcome("ok")
_OUTCOMES = {"ok": "pass", "pass": "pass", "failed": "fail", "fail": "fail"}
_MISSING_HEADER = re.compile(r"No such file or directory|file not found")


class Trial(msgspec.Struct, frozen=True):
    """How a cell's build ended and, if there was a program to run, what was observed."""

    build: BuildOutcome = _BUILT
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


def try_subject(subject: Subject, compiler: Compiler, seconds: float = DEFAULT_SECONDS) -> Trial:
    """For other flags, pass `subject.with_flags(...)`. A program passes by its exit status."""
    with scratch_folder() as scratch:
        return try_in(Path(scratch), subject, compiler, seconds)


def try_in(folder: Path, subject: Subject, compiler: Compiler, seconds: float) -> Trial:
    """As `try_subject`, leaving the products in `folder`."""
    built = build_in(folder, subject, compiler)
    if built.outcome != "pass" or not (folder / PROGRAM).exists():
        return built
    run = run_built(folder, compiler, seconds)
    canary = observe_canary(gpu_canary(subject), compiler) if run.driver == "loaded" else None
    return replace(built, run=judge_execution(run, canary))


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


def run_built(
    folder: Path,
    compiler: Compiler,
    seconds: float,
    launcher: Sequence[str] = (),
    inside: Path | None = None,
) -> Execution:
    """`launcher` is a command's prefix. The program can write only `inside` that folder."""
    libraries = [str(path) for path in compiler.toolkit.library_folders if path.name != "stubs"]
    libraries += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
    cell = program_cell(compiler.toolkit.version, (), "subject", seconds)
    cell.image, cell.launcher = str(folder / PROGRAM), tuple(launcher)
    cell.env = {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}
    execution = observe(cell, inside).execution
    assert execution
    return execution


def gpu_canary(subject: Subject) -> Subject:
    """A trivial program that runs where code built for the subject's architectures can."""
    targets = nvcc.only(subject.flags, nvcc.ARCHITECTURE)
    lto = ("-dlto",) if any("lto_" in word for word in targets) else ()
    return Subject(subject.path, _GPU_CANARY, (*targets, *lto))


@functools.cache
def observe_canary(canary: Subject, compiler: Compiler) -> Observation:
    with scratch_folder() as scratch:
        built = build_in(Path(scratch), canary, compiler)
        if built.outcome != "pass":
            return Observation("skipped", built.signature)
        return judge_execution(run_built(Path(scratch), compiler, CANARY_SECONDS))


def build_arguments(subject: Subject) -> tuple[str, ...]:
    """The subject's flags, with the phase that it is judged by where they name none."""
    if subject.is_program:
        return subject.flags
    flags = with_phase(subject.flags)
    linked = flags != subject.flags and nvcc.links_device_code(flags)
    return (*subject.flags, "-dlink") if linked else flags


def build_in(
    folder: Path, subject: Subject, compiler: Compiler, cpu_seconds: int = COMPILE_SECONDS
) -> Trial:
    """Builds in an empty private folder; a program is left there as PROGRAM."""
    stage = Staging(folder, subject)
    output = ("-o", PROGRAM) if subject.is_program else ()
    arguments = [SOURCE, *stage.arguments(build_arguments(subject)), *output]
    step = compiler.run(arguments, folder, cpu_seconds=cpu_seconds)
    if output and re.search(r"undefined reference to `main'", step.outcome.output):
        # Its `main` is in an #if that these flags leave out.
        return build_in(folder, subject.with_flags((*subject.flags, "-c")), compiler, cpu_seconds)
    return judge_build(step.outcome, stage.restore(step.outcome.output), step.cpu_seconds)


def build_only(subject: Subject, compiler: Compiler, cpu_seconds: int = COMPILE_SECONDS) -> Trial:
    with scratch_folder() as scratch:
        return build_in(Path(scratch), subject, compiler, cpu_seconds)


def judge_build(outcome: BuildOutcome, output: str, cpu_seconds: float) -> Trial:
    if outcome.status == "ok":
        return Trial(cpu_seconds=cpu_seconds)
    lacks_header = outcome.stage == "preprocessor" and _MISSING_HEADER.search(outcome.summary)
    fails = outcome.status == "failed" and not lacks_header and "cannot find -l" not in output
    build = replace(outcome, status="failed" if fails else "skipped", output=output)
    return Trial(build, None, cpu_seconds)


class Staging:
    """nvcc hands paths to a shell and splits them at commas, so it only sees links to them."""

    def __init__(self, folder: Path, subject: Subject) -> None:
        self._folder, self._subject = folder, subject
        self._links: dict[Path, str] = {}
        (folder / SOURCE).write_bytes(encoded(subject.text))

    def arguments(self, flags: Sequence[str]) -> list[str]:
        beside = self._link(str(self._subject.path.parent))
        return [*nvcc.with_paths(flags, self._link), "-Xcompiler", f"-iquote{beside}"]

    def restore(self, output: str) -> str:
        """Puts the user's own paths back into the compiler's messages."""
        paths = {f"{link}/": f"{path}/" for path, link in self._links.items()}
        paths[SOURCE] = str(self._subject.path)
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
