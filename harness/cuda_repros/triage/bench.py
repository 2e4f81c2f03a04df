"""Where a sweep gets its trials: each configuration is tried once, and its program is kept."""

import abc
import contextlib
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.pack import Cell
from cuda_repros.model.results import Execution
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit
from cuda_repros.toolchain.pairing import working_compiler
from cuda_repros.toolchain.toolkit import Toolkit
from cuda_repros.triage.sanitizers import first_finding, host_sanitizer_finding, sanitized_runs
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.targets import gpu_target, with_target
from cuda_repros.triage.trial import DEFAULT_SECONDS, Build, Trial, building, unbuilt

REPEATS = 3


class Configuration(NamedTuple):
    version: str
    flags: tuple[str, ...]

    @staticmethod
    def of(cell: Cell) -> "Configuration":
        return Configuration(cell.toolkit, tuple(shlex.split(cell.flags)))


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


class LiveBench(Bench, contextlib.ExitStack):
    """Its programs last until the end of its `with` block."""

    def __init__(
        self,
        subject: Subject,
        toolkits: Sequence[str] = (),
        arch: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        jobs: int | None = None,
    ) -> None:
        """With no `toolkits`, every one on this machine. Its subject names an architecture."""
        super().__init__()
        self._toolkits = _by_version(toolkits)
        self.versions, self.target = list(self._toolkits), gpu_target(subject, arch)
        self.subject, self.seconds, self.jobs = with_target(subject, self.target), seconds, jobs
        self._compilers: dict[str, Compiler] = {}
        self._builds: dict[Configuration, Build] = {}
        self._trials: dict[Configuration, Trial] = {}
        self._no_driver: Trial | None = None

    def compiler(self, version: str) -> Compiler:
        if version not in self._compilers:
            host = self.subject.host or DEFAULT
            self._compilers[version] = working_compiler(self._toolkits[version], Cache(), host)
        return self._compilers[version]

    def trial(self, configuration: Configuration) -> Trial:
        if configuration not in self._trials:
            self._trials[configuration] = self._try(configuration)
        return self._trials[configuration]

    def _try(self, configuration: Configuration) -> Trial:
        try:
            compiler = self.compiler(configuration.version)
        except UserError as error:
            return unbuilt(str(error))
        subject = self.subject.with_flags(configuration.flags)
        build = self._builds[configuration] = self.enter_context(building(subject, compiler))
        if self._no_driver and build.can_run:
            return self._no_driver
        trial = build.tried(self.seconds)
        if trial.execution and trial.execution.driver == "missing":
            self._no_driver = trial
        return trial

    def repeats(self, configuration: Configuration) -> list[Execution]:
        return [self._builds[configuration].run(self.seconds) for _ in range(REPEATS)]

    def sanitize(self, configuration: Configuration) -> str | None:
        build = self._builds[configuration]
        on_host = host_sanitizer_finding(build.subject, build.compiler, self.seconds)
        if on_host or not self._trials[configuration].used_gpu:
            return on_host
        return first_finding(sanitized_runs(build, self.seconds))


def _by_version(wishes: Sequence[str]) -> dict[str, Toolkit]:
    """Oldest first."""
    chosen: dict[str, Toolkit] = {}
    for toolkit in sorted(map(resolve_toolkit, wishes), key=lambda t: t.number) or find_toolkits():
        if (twin := chosen.setdefault(toolkit.version, toolkit)).bin != toolkit.bin:
            raise UserError(f"{twin.nvcc} and {toolkit.nvcc} have the same version")
    if not chosen:
        raise UserError("no CUDA toolkit is on this machine: run `cuda-repros toolkits install`")
    return chosen
