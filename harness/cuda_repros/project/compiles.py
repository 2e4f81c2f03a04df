"""Builds each file of a project with its own command on each toolkit, unless the cache knows."""

import signal
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from cuda_repros.model import flags as nvcc
from cuda_repros.model.commands import Command
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import PROJECT_SECONDS, in_parallel
from cuda_repros.system.progress import with_progress
from cuda_repros.system.words import counted
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.diagnostics import refuses_flags
from cuda_repros.toolchain.headers import LIST_HEADERS, headers_listed
from cuda_repros.toolchain.pairing import UnsupportedHostError
from cuda_repros.toolchain.project_cache import ProjectCache, identity_of
from cuda_repros.toolchain.strays import guests_in
from cuda_repros.triage.bench import LiveBench
from cuda_repros.triage.subject import Subject, load_subject
from cuda_repros.triage.targets import gpu_target, named_target, with_target
from cuda_repros.triage.trial import Staging, Trial, judge_build, unbuilt

# A compile that another toolkit ends this many times sooner is not merely a large one.
_HANG = 20


@dataclass(frozen=True)
class Wishes:
    """What the command line says, for every file."""

    toolkits: Sequence[str] = ()
    arch: str | None = None
    compiler: str | None = None
    host: str | None = None
    flags: Sequence[str] = ()
    jobs: int | None = None


@dataclass(frozen=True, eq=False)
class Tried:
    subject: Subject
    compilers: dict[str, Compiler]  # By version, where one works.
    trials: dict[str, Trial]  # By version, oldest first.
    refusing: set[str] = field(default_factory=set)  # Versions that do not take its command.

    def record(self, version: str, step: Step) -> None:
        self.trials[version] = judge_build(step, step.outcome.output)
        if refuses_flags(step.outcome) or step.outcome.status == "skipped":
            self.refusing.add(version)


def try_project(commands: Sequence[Command], wishes: Wishes) -> tuple[list[Tried], float]:
    """With the CPU time of the compilers that had to run."""
    cache, lineups = ProjectCache(Cache()), _Lineups(wishes)
    files = [lineups.prepared(command) for command in commands]
    missing = []
    for file in files:
        for version, compiler in file.compilers.items():
            if step := cache.find(_key(file.subject, compiler)):
                file.record(version, step)
            else:
                missing.append((file, version))

    def build(job: tuple[Tried, str]) -> Step:
        file, version = job
        return _compile(file.subject, file.compilers[version], cache)

    seconds, label = 0.0, f"Compiling {counted(len(missing), 'file')}"
    built = in_parallel(build, missing, wishes.jobs)
    for (file, version), step in with_progress(built, len(missing), label):
        file.record(version, step)
        seconds += step.cpu_seconds
    for file in files:
        _excuse_caps(file.trials)
    return files, seconds


class _Lineups:
    """Most projects have one compiler, one host compiler and one default target for all files."""

    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        self._known: dict[tuple[str, str], dict[str, Compiler | UserError]] = {}
        self._target = named_target(wishes.arch)

    def prepared(self, command: Command) -> Tried:
        wishes, source = self._wishes, command.inputs[0]
        flags = nvcc.without(command.flags, nvcc.ARCHITECTURE if wishes.arch else ())
        compiler = wishes.compiler or command.compiler
        try:
            flags += (*wishes.flags, *_keeping_guests(flags))
            subject = load_subject(source, flags, compiler, wishes.host)
        except (UserError, OSError) as error:
            subject = Subject(source, "", flags)
            return Tried(subject, {}, dict.fromkeys(self._lineup(subject), unbuilt(str(error))))
        if with_target(subject, None) is not subject:
            self._target = self._target or gpu_target(subject, None)
        lineup = self._lineup(subject)
        return Tried(
            with_target(subject, self._target),
            {version: one for version, one in lineup.items() if isinstance(one, Compiler)},
            {version: unbuilt(str(one)) for version, one in lineup.items()},
            {version for version, one in lineup.items() if isinstance(one, UnsupportedHostError)},
        )

    def _lineup(self, subject: Subject) -> dict[str, Compiler | UserError]:
        """For each version, its compiler or why there is none."""
        choice = subject.compiler, subject.host
        if choice not in self._known:
            bench = LiveBench(subject, self._wishes.toolkits, self._wishes.arch)
            lineup = self._known[choice] = {}
            for version in bench.versions:
                try:
                    compiler = lineup[version] = bench.compiler(version)
                    if compiler.builds_programs:
                        compiler.supplies.hide_strays()
                except UserError as error:
                    lineup[version] = error
        return self._known[choice]


def _keeping_guests(flags: Sequence[str]) -> Iterator[str]:
    """A toolkit's folder is dropped, but cuDNN or all of a conda environment may be in it too."""
    named = (Path(nvcc.value_of(one)) for one in nvcc.options_in(flags) if nvcc.names_path(one))
    for folder in sorted({one.resolve() for one in named if (one / "cuda_runtime.h").exists()}):
        if folder != Path("/usr/include"):
            yield f"-Xcompiler=-idirafter{guests_in(folder)}"


def _key(subject: Subject, compiler: Compiler) -> str:
    return key_of(identity_of(compiler), subject.path, subject.text, subject.flags)


def _compile(subject: Subject, compiler: Compiler, cache: ProjectCache) -> Step:
    """Laid out as for one file, so that `reduce` meets the same failure."""
    started = time.time_ns()
    with scratch_folder() as scratch:
        folder = Path(scratch)
        stage = Staging(folder, subject)
        arguments = [subject.staged_name, *stage.arguments(subject.flags)]
        step = compiler.run(arguments, folder, cpu_seconds=PROJECT_SECONDS, env=LIST_HEADERS)
        read = [_behind_link(folder, path) for path in headers_listed(folder)]
    step = replace(step, outcome=replace(step.outcome, output=stage.restore(step.outcome.output)))
    if not step.outcome.capped or _ran_out_of_time(step.outcome):
        searched = (*subject.flags, str(subject.path.parent))
        cache.keep(_key(subject, compiler), step, filter(None, read), searched, started)
    return step


def _behind_link(folder: Path, header: str) -> str:
    """Where a header really is. Empty for what lies in the folder itself."""
    if header.startswith("/"):
        return header
    link, *rest = Path(header).parts or (".",)
    return str((folder / link).readlink().joinpath(*rest)) if (folder / link).is_symlink() else ""


def _ran_out_of_time(outcome: BuildOutcome) -> bool:
    return outcome.signal == signal.SIGXCPU


def _excuse_caps(trials: dict[str, Trial]) -> None:
    quick = any(
        trial.outcome == "pass" and trial.cpu_seconds * _HANG < PROJECT_SECONDS
        for trial in trials.values()
    )
    for version, trial in trials.items():
        if trial.build.capped and not (quick and _ran_out_of_time(trial.build)):
            why = f"it may only be too large for this machine: it {trial.signature}"
            trials[version] = replace(trial, build=BuildOutcome("error", summary=why))
