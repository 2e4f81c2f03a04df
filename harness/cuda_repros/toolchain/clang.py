"""Clang as the CUDA compiler. It takes headers, libdevice and ptxas from a toolkit."""

import functools
import re
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_fields
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.kinds import Product
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.processes import Finished
from cuda_repros.toolchain import translation as asked
from cuda_repros.toolchain.cache import Step
from cuda_repros.toolchain.calls import Call, Place, Translating, reread
from cuda_repros.toolchain.clang_flags import clang_arguments, level_for_ptxas
from cuda_repros.toolchain.clang_setup import cuda_path_for_clang
from cuda_repros.toolchain.compiler import Image, Order, Script, Steps
from cuda_repros.toolchain.diagnostics import read_outcome
from cuda_repros.toolchain.headers import LIST_HEADERS
from cuda_repros.toolchain.hosts import NO_HOST
from cuda_repros.toolchain.ptxas import Ptxas
from cuda_repros.toolchain.sources import Sources
from cuda_repros.toolchain.toolkit import Toolkit, ask

FRONT_END, BACK_END = "clang-front-end", "clang-back-end"
_STAGES = (
    (r"ptxas'? (command )?failed", "ptxas"),
    (r"nvlink'? (command )?failed|^nvlink (error|fatal)", "nvlink"),
    (r"fatbinary'? (command )?failed", "fatbinary"),
    (r"linker command failed", "host-linker"),
    (r"error in backend|^\d+\.\s+(Running pass|Optimizer|Code generation)|LLVM ERROR", BACK_END),
)
_BY_FIRST_ERROR = (
    # A header that clang itself asks for is none that the user has forgotten.
    (r"/__clang_cuda_\w+\.h:[\d:]+ fatal error", FRONT_END),
    (r"fatal error: '.*' file not found", "preprocessor"),
)
_FIRST_WITH_NEW_DRIVER = 19
_SIGNALS = {signal.strsignal(number): number for number in signal.Signals}


@dataclass(frozen=True, eq=False)
class Clang(Translating):
    """It is its own host compiler."""

    toolkit: Toolkit

    builds_programs = True

    @property
    def name(self) -> str:
        return self.host.name

    @property
    def title(self) -> str:
        return f"{self.name} with CUDA {self.toolkit.version}"

    @property
    def command(self) -> list[str]:
        return Call(self, self._start).here

    @functools.cached_property
    def _cuda_path(self) -> Path:
        return cuda_path_for_clang(self.toolkit)

    @functools.cached_property
    def _start(self) -> tuple[str | Place, ...]:
        home = self._cuda_path
        return (
            Place(str(self.host.path), '"$CLANG"'),
            Place(f"--cuda-path={home}", '--cuda-path="$CUDA_HOME"'),
            # By itself, clang would look in /usr/local/include first.
            *(
                Place(f"-isystem{home}/{folder}", f'-isystem"$CUDA_HOME/{folder}"')
                for folder in ("include", "include/cccl")
            ),
            *(
                Place(flag, flag)
                for flag in ("-Wno-unknown-cuda-version", "-fno-crash-diagnostics")
            ),
        )

    @functools.cached_property
    def _ptxas(self) -> Ptxas:
        return Ptxas(self.toolkit, NO_HOST)

    def partner(self, sources: Sources) -> str:
        return NO_HOST.name

    def supports(self, architecture: Architecture) -> bool:
        known = _accepts(tuple(self.command), f"--cuda-gpu-arch={architecture}")
        return known and self.toolkit.supports(architecture)

    def preparation(self) -> Script:
        setup = (
            "CLANG=${CLANG:-clang++}",
            "CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}",
            '"$CLANG" --version | grep version || exit 2',
            '"$CUDA_HOME/bin/ptxas" --version | grep release || exit 2',
        )
        variables = {"CLANG": str(self.host.path), "CUDA_HOME": str(self._cuda_path)}
        unfit = "unknown argument|cannot find (CUDA installation|libdevice)|file not found"
        return Script("\n".join(setup), variables, f"{unfit}|nsupported CUDA gpu architecture")

    def calls(self, arguments: Sequence[str]) -> list[Call]:
        libraries = Place(f"-L{self._cuda_path}/lib64", '-L"$CUDA_HOME/lib64"')
        words, product, links = clang_arguments(arguments)
        # conda-forge's clang lacks the tools of the new driver, which only -rdc cannot do without.
        if self.host.major >= _FIRST_WITH_NEW_DRIVER and "-fgpu-rdc" not in words:
            words.insert(0, "--no-offload-new-driver")
        return [Call(self, (*self._start, *words, *([libraries] if links else [])), product)]

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        *,
        cpu_seconds: int = 120,
        env: Mapping[str, str] | None = None,
        afresh: bool = False,
    ) -> Step:
        call = super().run

        def attempt(flags: Sequence[str], variables: Mapping[str, str]) -> Step:
            given = {**variables, **(env or {})}
            return call([*arguments, *flags], folder, cpu_seconds=cpu_seconds, env=given)

        return self.supplies.compile(arguments, folder, attempt, afresh=afresh)

    def run_to_keep(self, arguments: Sequence[str], folder: Path, cpu_seconds: int) -> Step:
        return self.run(arguments, folder, cpu_seconds=cpu_seconds, env=LIST_HEADERS, afresh=True)

    def read(self, call: Call, finished: Finished, folder: Path, cpu_seconds: int) -> BuildOutcome:
        """Clang's driver outlives the stage that a signal ends, and says which signal it was."""
        said = finished.output
        if "posix_spawn failed" in said:
            summary = (
                f"{self.name} lacks a tool that these flags need, such as clang-linker-wrapper"
            )
            return BuildOutcome("error", summary=summary, output=said)
        named = re.search(r"^\S+: error: unable to execute command: ([^(\n]*\w)", said, re.M)
        counted = re.search(r"^\S+: error: .* command failed with exit code (1[2-5]\d)", said, re.M)
        if finished.status and named and named[1] in _SIGNALS:
            finished = with_fields(finished, status=128 + _SIGNALS[named[1]])
        elif finished.status and counted:
            finished = with_fields(finished, status=int(counted[1]))
        outcome = reread(read_outcome(finished, folder, FRONT_END), _STAGES, said)
        first_error = re.search(r"^.*\berror: .*", said, re.M)
        return reread(outcome, _BY_FIRST_ERROR, first_error[0] if first_error else "")

    def batch_of(self, order: Order) -> tuple[str, str, tuple[str, ...]]:
        return order.sources.key, order.arch, nvcc.without(order.flags, nvcc.PTXAS_OPTION)

    def image(self, order: Order, steps: Steps) -> Image:
        """A module is made in two steps, so that both routes share the slow one."""
        if order.product is not Product.MODULE:
            return super().image(order, steps)
        flags = (*nvcc.without(order.flags, nvcc.PTXAS_OPTION), "-ptx")
        ptx = self.build(order, flags, "repro.ptx", steps)
        shared = (*nvcc.PTXAS_OPTION, *asked.DEBUG, *asked.REGISTERS, *asked.FMAD, *asked.RDC)
        level = () if order.route == "jit" else level_for_ptxas(order.flags)
        rest = order._replace(flags=(*level, *nvcc.only(order.flags, shared)))
        return self._ptxas.finish(ptx, rest, steps)


@functools.cache
def _accepts(command: tuple[str, ...], flag: str) -> bool:
    plan = ask(Path(command[0]), *command[1:], "-###", "-xcuda", flag, "-c", "/dev/null")
    return not plan.returncode and "error: " not in plan.stdout
