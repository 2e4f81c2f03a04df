"""Where a sweep gets its trials: each configuration is tried once, and its program is kept."""

import abc
import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.results import Execution
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit
from cuda_repros.toolchain.pairing import working_compiler
from cuda_repros.toolchain.toolkit import Toolkit
from cuda_repros.triage.sanitizers import host_sanitizer_finding, sanitizer_finding
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.targets import gpu_target, with_target
from cuda_repros.triage.trial import DEFAULT_SECONDS, Trial, build_in, run_built, try_in, unbuilt

REPEATS = 3


class Configuration(NamedTuple):
    version: str
    flags: tuple[str, ...]


class Bench(abc.ABC):
    subject: Subject
    versions: list[str]  # Oldest first.
    target: Architecture | None
    jobs: int | None = None

    @abc.abstractmethod
    def trial(self, configuration: Configuration) -> Trial: ...

    @abc.abstractmethod
    def repeats(self, configuration: Configuration) -> list[Execution]:
        """Further runs of a program that has been tried."""

    @abc.abstractmethod
    def sanitize(self, configuration: Configuration) -> str | None:
        """A sanitizer's first finding, "" when it has none, None when none could check."""

    def trials(self, configurations: Sequence[Configuration]) -> dict[Configuration, Trial]:
        tried = dict(in_parallel(self.trial, dict.fromkeys(configurations), self.jobs))
        return {configuration: tried[configuration] for configuration in configurations}


class LiveBench(Bench):
    def __init__(
        self,
        subject: Subject,
        toolkits: Sequence[Toolkit],
        target: Architecture | None,
        folder: Path,
        seconds: float,
        jobs: int | None,
    ) -> None:
        self.subject, self.target, self.seconds, self.jobs = subject, target, seconds, jobs
        self._toolkits = {toolkit.version: toolkit for toolkit in toolkits}
        self.versions = list(self._toolkits)
        self._folder = folder
        self._compilers: dict[str, Compiler] = {}
        self._tried: dict[Configuration, tuple[Trial, Path]] = {}
        self._no_driver: Trial | None = None

    def compiler(self, version: str) -> Compiler:
        if version not in self._compilers:
            host = self.subject.host or DEFAULT
            self._compilers[version] = working_compiler(self._toolkits[version], Cache(), host)
        return self._compilers[version]

    def trial(self, configuration: Configuration) -> Trial:
        if configuration not in self._tried:
            folder = Path(tempfile.mkdtemp(dir=self._folder))
            self._tried[configuration] = self._try(configuration, folder), folder
        return self._tried[configuration][0]

    def _try(self, configuration: Configuration, folder: Path) -> Trial:
        try:
            compiler = self.compiler(configuration.version)
        except UserError as error:
            return unbuilt(str(error))
        subject = self.subject.with_flags(configuration.flags)
        if self._no_driver:
            built = build_in(folder, subject, compiler)
            return self._no_driver if built.outcome == "pass" else built
        trial = try_in(folder, subject, compiler, self.seconds)
        if trial.execution and trial.execution.driver == "missing":
            self._no_driver = trial
        return trial

    def repeats(self, configuration: Configuration) -> list[Execution]:
        folder, compiler = self._tried[configuration][1], self.compiler(configuration.version)
        return [run_built(folder, compiler, self.seconds) for _ in range(REPEATS)]

    def sanitize(self, configuration: Configuration) -> str | None:
        trial, folder = self._tried[configuration]
        subject = self.subject.with_flags(configuration.flags)
        compiler = self.compiler(configuration.version)
        on_host = host_sanitizer_finding(subject, compiler, self.seconds)
        if on_host or not trial.execution or trial.execution.driver != "loaded":
            return on_host
        return sanitizer_finding(folder, subject, compiler, self.seconds)


@contextlib.contextmanager
def open_bench(
    subject: Subject,
    toolkits: Sequence[str] = (),
    arch: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    jobs: int | None = None,
) -> Iterator[LiveBench]:
    """With no `toolkits`, every one on this machine. The bench's subject names an architecture."""
    chosen: dict[str, Toolkit] = {}
    for toolkit in [resolve_toolkit(wish) for wish in toolkits] or find_toolkits():
        if (twin := chosen.setdefault(toolkit.version, toolkit)).bin != toolkit.bin:
            raise UserError(f"{twin.nvcc} and {toolkit.nvcc} have the same version")
    if not chosen:
        raise UserError("no CUDA toolkit is on this machine: run `cuda-repros toolkits install`")
    ordered = sorted(chosen.values(), key=lambda toolkit: toolkit.number)
    target = gpu_target(subject, arch)
    with scratch_folder() as folder:
        yield LiveBench(with_target(subject, target), ordered, target, Path(folder), seconds, jobs)
