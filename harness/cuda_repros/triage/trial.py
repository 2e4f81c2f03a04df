"""Tries the user's file under one compiler: builds it and, if it is a program, runs it."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from cuda_repros.model import flags as nvcc
from cuda_repros.model.flags import with_phase
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.files import scratch_folder
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.execution import DEFAULT_SECONDS, Execution, execute
from cuda_repros.triage.subject import Subject, encoded

SOURCE = "subject.cu"
PROGRAM = "program"
RUN = "run"  # The stage of a failure that shows when the program runs.
COMPILE_SECONDS = 120

Outcome = Literal["pass", "fail", "skipped"]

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
_CANARY_SECONDS = 60
_MISSING_HEADER = re.compile(r"No such file or directory|file not found")


class Trial(msgspec.Struct, frozen=True):
    outcome: Outcome
    stage: str = ""  # A build's stage, or RUN.
    signature: str = ""  # One line: how it failed, or why it was skipped.
    output: str = ""  # What the compiler or the program printed.
    execution: Execution | None = None
    cpu_seconds: float = 0.0  # Of the build.

    @property
    def never_ended(self) -> bool:
        return self.outcome == "fail" and bool(self.execution and self.execution.status is None)

    def fails_like(self, other: "Trial") -> bool:
        mine, theirs = (self.stage, gist(self.signature)), (other.stage, gist(other.signature))
        return self.outcome == other.outcome == "fail" and mine == theirs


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
    execution = run_built(folder, compiler, seconds)
    problem = gpu_problem(subject, compiler) if execution.driver == "loaded" else ""
    return msgspec.structs.replace(judge_run(execution, problem), cpu_seconds=built.cpu_seconds)


def run_built(
    folder: Path,
    compiler: Compiler,
    seconds: float,
    tool: Sequence[str | Path] = (),
    inside: Path | None = None,
) -> Execution:
    libraries = [path for path in compiler.toolkit.library_folders if path.name != "stubs"]
    return execute([*tool, folder / PROGRAM], seconds, libraries, inside)


def judge_run(execution: Execution, gpu_problem: str) -> Trial:
    """Without a working GPU, neither a pass nor a failure of a program that wants one counts."""
    output = execution.stdout + execution.stderr
    if execution.driver == "missing":
        return Trial("skipped", RUN, "built, not run: no NVIDIA driver here", "", execution)
    if execution.driver == "loaded" and gpu_problem:
        return Trial("skipped", RUN, f"built, not run: {gpu_problem}", "", execution)
    if execution.status == 0:
        return Trial("pass", "", "", output, execution)
    return Trial("fail", RUN, execution.ending, output, execution)


def gpu_canary(subject: Subject) -> Subject:
    """A trivial program that runs where code built for the subject's architectures can."""
    targets = nvcc.only(subject.flags, nvcc.ARCHITECTURE)
    lto = ("-dlto",) * any("lto_" in word for word in targets)
    return Subject(subject.path, _GPU_CANARY, (*targets, *lto))


def canary_problem(execution: Execution) -> str:
    said = execution.stdout.strip() or execution.ending
    return "" if execution.status == 0 else f"a trivial kernel fails too ({said})"


def gpu_problem(subject: Subject, compiler: Compiler) -> str:
    return _gpu_problem(gpu_canary(subject), compiler)


@functools.cache
def _gpu_problem(canary: Subject, compiler: Compiler) -> str:
    with scratch_folder() as scratch:
        built = build_in(Path(scratch), canary, compiler)
        if built.outcome != "pass":
            return f"a trivial kernel does not build ({built.signature})"
        return canary_problem(run_built(Path(scratch), compiler, _CANARY_SECONDS))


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
    output = ("-o", PROGRAM) * subject.is_program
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
        return Trial("pass", cpu_seconds=cpu_seconds)
    lacks_header = outcome.stage == "preprocessor" and _MISSING_HEADER.search(outcome.summary)
    if outcome.status != "failed" or lacks_header or "cannot find -l" in output:
        return Trial("skipped", outcome.stage, outcome.summary, output, None, cpu_seconds)
    return Trial("fail", outcome.stage, outcome.summary, output, None, cpu_seconds)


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
