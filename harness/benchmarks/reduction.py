"""Times `reduce` beside plain C-Vise with the obvious script, on the build failures in buried/.

Both get the same file, with its header inlined, and the same number of jobs. Each is timed until
its file first has as few tokens as `reduce` ends with. Run it on an idle machine.
"""

import argparse
import contextlib
import functools
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.reduce.search import size_of
from cuda_repros.system.processes import default_jobs
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.triage.subject import Subject, load_subject

BURIED = Path(__file__).resolve().with_name("buried")
_size_of = functools.cache(size_of)


@dataclass(frozen=True)
class Case:
    toolkit: str
    flags: tuple[str, ...]
    message: str  # What the obvious script looks for.
    phase: str = "-c"
    good: str = ""
    control: tuple[str, ...] = ()


CASES = {
    "particles": Case("13.0", ("-std=c++17",), "redefinition of default argument"),
    "edges": Case("13.0", ("-std=c++20",), "expected primary-expression before '.'", good="12.8"),
    "layers": Case("12.6", (), "Segmentation fault", control=("-Xptxas", "-O0")),
    "tracer": Case(
        "13.0", ("-rdc=true", str(BURIED / "tracer_bounds.cu")), "Prototype doesn't match", "-dlink"
    ),
    "reads": Case("13.0", ("-std=c++20",), "for built-in operator<=>", good="13.1"),
    "traffic": Case("13.0", (), "Circular dependency found in global variable set"),
    "seismic": Case("12.6", (), "Segmentation fault", control=("-Xptxas", "-O0")),
    "orders": Case("13.0", (), "does not match any template declaration", good="13.3"),
}


@dataclass(frozen=True)
class Sample:
    seconds: float
    text: str

    @property
    def tokens(self) -> int:
        return _size_of(self.text)[0]

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s to {self.tokens} tokens"


def watched(command: Sequence[str | Path], result: Path) -> Generator[Sample, None, None]:
    """The result file, ten times a second, until the command ends or the caller has seen enough."""
    started = time.monotonic()
    with subprocess.Popen(
        command,
        cwd=result.parent,
        env={**os.environ, "TMPDIR": str(result.parent)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as process:
        try:
            while process.returncode is None:
                time.sleep(0.1)
                if process.poll():
                    sys.exit(f"{shlex.join(map(str, command))}: status {process.returncode}")
                with contextlib.suppress(FileNotFoundError):
                    if text := result.read_text():
                        yield Sample(time.monotonic() - started, text)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def run_ours(subject: Subject, case: Case, folder: Path, jobs: int) -> tuple[Sample, float]:
    """When it reached its last size, and when it ended."""
    source, output = folder / "input.cu", folder / "output.cu"
    source.write_text(subject.text)
    command: list[str | Path] = [sys.executable, "-m", "cuda_repros", "reduce", source]
    command += ["-o", output, "--toolkit", case.toolkit, "--jobs", str(jobs)]
    command += ["--good", case.good] if case.good else []
    samples = list(watched([*command, "--", *subject.flags], output))
    return next(one for one in samples if one.tokens <= samples[-1].tokens), samples[-1].seconds


def obvious_script(subject: Subject, case: Case) -> str:
    def build(toolkit: str, *more: str) -> str:
        nvcc = str(resolve_toolkit(toolkit).nvcc)
        return shlex.join([nvcc, "-x", "cu", case.phase, "input.cpp", *subject.flags, *more])

    script = f"{build(case.toolkit)} 2>&1 | grep -qF {shlex.quote(case.message)}"
    if case.good or case.control:
        script += f" && {build(case.good or case.toolkit, *case.control)}"
    return f"#!/bin/sh\nexport LC_ALL=C\n{script}\n"


def run_plain(
    subject: Subject, case: Case, folder: Path, jobs: int, goal: Sample, cap: float
) -> Sample:
    source, script = folder / "input.cpp", folder / "test.sh"
    source.write_text(subject.text)
    script.write_text(obvious_script(subject, case))
    script.chmod(0o755)
    command: list[str | Path] = ["cvise", "--n", str(jobs), "--skip-key-off", script, source.name]
    with contextlib.closing(watched(command, source)) as samples:
        for sample in samples:
            if sample.tokens <= goal.tokens or sample.seconds > cap * goal.seconds:
                break
    return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=CASES)
    parser.add_argument("--jobs", type=int, default=default_jobs())
    parser.add_argument("--cap", type=float, default=5, help="stop C-Vise at this ratio")
    parser.add_argument("--show", action="store_true", help="print the reduced files too")
    options = parser.parse_args()
    print("| File | Lines | `reduce` | It ends at | Plain C-Vise | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in options.only or CASES:
        case = CASES[name]
        flags = ("-arch=sm_90", *case.flags, f"-I{BURIED / 'include'}")
        subject = load_subject(BURIED / f"{name}.cu", flags).flattened
        with tempfile.TemporaryDirectory() as scratch:
            ours, ended = run_ours(subject, case, Path(scratch), options.jobs)
            plain = run_plain(subject, case, Path(scratch), options.jobs, ours, options.cap)
        if options.show:
            print(ours.text, plain.text, sep="\n", file=sys.stderr)
        unfinished = "over " if plain.tokens > ours.tokens else ""
        ratio = f"{unfinished}{plain.seconds / ours.seconds:.1f}"
        row = (f"`{name}.cu`", ours.text.count("\n"), ours, f"{ended:.0f} s", plain, ratio)
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
