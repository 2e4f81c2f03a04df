"""What every compiler does: source and flags to an image, or to a stage and a message."""

import abc
import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.kinds import Product
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.results import CompilerInfo
from cuda_repros.toolchain.cache import Cache, Step
from cuda_repros.toolchain.hosts import HostCompiler
from cuda_repros.toolchain.sources import Sources
from cuda_repros.toolchain.supplies import Supplies
from cuda_repros.toolchain.toolkit import Release, Toolkit

FULL_OPTIMISATION = 4
CANARY = "#include <cmath>\n__global__ void canary(float* x) { *x = std::sqrt(*x); }\n"
_FIRST_TO_DEFAULT_TO_CXX17 = {"gcc": 11, "clang": 16}


class Order(NamedTuple):
    sources: Sources
    product: Product
    arch: str
    route: str
    flags: tuple[str, ...]  # As nvcc spells them.
    listing: str | None = None
    cpu_seconds: int = 120


class Image(NamedTuple):
    outcome: BuildOutcome
    blob: str = ""
    command: str = ""  # For a reader.
    jit_level: int = FULL_OPTIMISATION
    jit_debug: bool = False


class Script(NamedTuple):
    """How bash repeats a compile without us, in the folder that has the sources and `files`."""

    setup: str  # Lines that find the compiler and print its version, or exit with status 2.
    variables: Mapping[str, str]  # With these in the environment, `setup` finds this very one.
    unfit: str  # An extended regex for messages that blame the machine, and not the compiler.
    files: Mapping[str, str] = {}
    command: str = ""  # One line, which may join several calls with &&.

    def joined(self, then: "Script") -> "Script":
        return Script(
            f"{self.setup}\n{then.setup}",
            {**self.variables, **then.variables},
            f"{self.unfit}|{then.unfit}",
            {**self.files, **then.files},
            " && ".join(filter(None, (self.command, then.command))),
        )


class Steps(abc.ABC):
    """The cache, as a compiler sees it."""

    @abc.abstractmethod
    def step(self, key: str, action: Callable[[Path], Step], flags: Sequence[str] = ()) -> Step:
        """What `action` gives in an empty folder. `flags` may name folders of headers."""

    @abc.abstractmethod
    def store(self, content: bytes) -> str: ...

    @abc.abstractmethod
    def path(self, blob: str) -> Path: ...


@dataclass(frozen=True, eq=False)
class Compiler(abc.ABC):
    """Of one toolkit, with the host compiler that builds any host code."""

    toolkit: Release
    host: HostCompiler  # NO_HOST where it builds only device code.

    builds_programs: ClassVar[bool] = False  # Else it makes no host code, and ignores a `main`.

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """As `--compiler` and expectations know it: nvcc, ptxas, nvrtc, nvjitlink or clang-N."""

    @property
    def title(self) -> str:
        return f"{self.name} {self.toolkit.version}"

    @property
    @abc.abstractmethod
    def command(self) -> list[str]:
        """The words before a user's arguments."""

    @abc.abstractmethod
    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        *,
        cpu_seconds: int = 120,
        env: Mapping[str, str] | None = None,
    ) -> Step:
        """One capped call in `folder`, which must be private: temporaries go there too."""

    @abc.abstractmethod
    def image(self, order: Order, steps: Steps) -> Image:
        """All of its work goes through `steps`, so that none is done twice."""

    @abc.abstractmethod
    def script(self, arguments: Sequence[str]) -> Script:
        """What `run` does with these arguments."""

    @abc.abstractmethod
    def try_canary(self, cache: Cache, flags: Sequence[str] = ()) -> BuildOutcome:
        """Builds a file that has no bug, to tell a bad set-up or flag from a finding."""

    @abc.abstractmethod
    def supports(self, architecture: Architecture) -> bool: ...

    @functools.cached_property
    def supplies(self) -> Supplies:
        """The toolkit's libraries, which `run` asks for."""
        assert isinstance(self.toolkit, Toolkit), "only for a compiler that builds programs"
        return Supplies(self.toolkit, self.host)

    def partner(self, sources: Sources) -> str:
        """The other compiler that has a hand in these sources, which is a cell's `host`."""
        return self.host.name

    def batch_of(self, order: Order) -> Hashable:
        """Orders that share a step must give the same, and are then filled one after another."""
        return order

    @functools.cached_property
    def defaults_to_cxx17(self) -> bool:
        """Or to something later. With no -std, the host compiler's default holds."""
        return self.host.major >= _FIRST_TO_DEFAULT_TO_CXX17[self.host.family]

    def info(self) -> CompilerInfo:
        return CompilerInfo(
            toolkit=self.toolkit.version,
            nvcc=str(self.toolkit.location),
            host=self.host.name,
            host_path=str(self.host.path),
            host_version=self.host.version,
            compiler=self.name,
        )
