"""NVRTC, in a fresh process for each compile."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.compilers import NVRTC
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import Finished
from cuda_repros.toolchain import translation as asked
from cuda_repros.toolchain.callers import NVRTC_COMPILE
from cuda_repros.toolchain.calls import Call, Place, Translating, perform, reread
from cuda_repros.toolchain.compiler import Script
from cuda_repros.toolchain.diagnostics import read_outcome
from cuda_repros.toolchain.sources import Sources
from cuda_repros.toolchain.toolkit import ask

_CANARY = b"__global__ void canary(float* x) { *x = sqrtf(*x); }\n"
_FIRST_WITH_SUFFIX = {"": (), "a": (12, 0), "f": (12, 9)}
_HOST_ONLY = re.compile(r"-O\d?|--optimize|-g|--debug|-m64")
_RENAMED = {"-isystem": "-I", "--system-include": "-I", "-include": "--pre-include"}
_STAGES = (
    (r"(cannot|could not) open source file", "preprocessor"),
    (r"^ptxas ", "ptxas"),
    (r"\(\d+\): (catastrophic |internal )?error( #[\w-]+)?: (?!Internal)", "front-end"),
    (r"libnvvm|NVVM|LLVM ERROR|Internal Compiler Error", "nvvm"),
)
CUDA_HOME = "CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}"


@dataclass(frozen=True, eq=False)
class Nvrtc(Translating):
    @property
    def name(self) -> str:
        return NVRTC

    @property
    def command(self) -> list[str]:
        return [NVRTC_COMPILE.program.here, str(self.toolkit.location)]

    @property
    def defaults_to_cxx17(self) -> bool:
        return self.toolkit.number >= (12,)

    @functools.cached_property
    def _architectures(self) -> list[str]:
        answer = ask(Path(self.command[0]), self.command[1])
        if answer.returncode:
            raise UserError(f"NVRTC {self.toolkit.version} does not work: {answer.stdout.strip()}")
        return answer.stdout.split()

    def supports(self, architecture: Architecture) -> bool:
        known = f"sm_{architecture.capability}" in self._architectures
        return known and self.toolkit.number >= _FIRST_WITH_SUFFIX[architecture.suffix]

    def canary(self) -> Sources:
        return Sources({"canary.cu": _CANARY}, ("canary.cu",))

    def preparation(self) -> Script:
        setup = (
            CUDA_HOME,
            "NVRTC=${NVRTC:-$CUDA_HOME/lib64/libnvrtc.so}",
            "CUDA_INCLUDE=${CUDA_INCLUDE:-$CUDA_HOME/include}",
            "export CUDA_CACHE_DISABLE=1",
            NVRTC_COMPILE.build_line,
            './nvrtc_compile "$NVRTC" || exit 2',
        )
        variables = {"NVRTC": self.command[1], "CUDA_INCLUDE": str(self.toolkit.headers)}
        unfit = "nvrtc_compile: cannot|(cannot|could not) open source file"
        return Script("\n".join(setup), variables, unfit, NVRTC_COMPILE.files)

    def calls(self, arguments: Sequence[str]) -> list[Call]:
        sources = nvcc.inputs_in(arguments)
        if not sources:
            raise nvcc.FlagError("NVRTC needs a source file")
        if nvcc.only(arguments, nvcc.PRINTING_PHASE):
            raise nvcc.FlagError("NVRTC cannot stop after preprocessing")
        targets = asked.architectures_in(arguments)
        only_ptx = asked.wants_only_ptx(arguments) or not targets
        suffix = ".ltoir" if nvcc.only(arguments, asked.LTO) else ".ptx" if only_ptx else ".cubin"
        spelt = [str(one).replace("sm", "compute") if only_ptx else str(one) for one in targets]
        return [
            self.call(source, asked.product_name(arguments, source, suffix), arguments, *target)
            for source in sources
            for target in [[f"-arch={one}"] for one in spelt] or [[]]
        ]

    def call(self, source: str, product: str, arguments: Sequence[str], *more: str) -> Call:
        library, headers = Place(self.command[1], '"$NVRTC"'), self.toolkit.headers
        search = [Place(f"-I{headers}{sub}", f'-I"$CUDA_INCLUDE{sub}"') for sub in ("", "/cccl")]
        words = (source, product, *more, *_options(arguments))
        return Call(self, (NVRTC_COMPILE.program, library, *words, *search), product)

    def read(self, call: Call, finished: Finished, folder: Path, cpu_seconds: int) -> BuildOutcome:
        outcome = reread(read_outcome(finished, folder, NVRTC), _STAGES, finished.output)
        if outcome.stage != NVRTC or not any(w.startswith("-arch=sm_") for w in call.here):
            return outcome
        # It died in silence. If it gets as far as PTX, that was its copy of ptxas.
        words = (
            re.sub("^-arch=sm_", "-arch=compute_", w) if isinstance(w, str) else w
            for w in call.words
        )
        gives_ptx = not perform(Call(self, tuple(words)), folder, cpu_seconds).status
        return replace(outcome, stage="ptxas") if gives_ptx else outcome


def _options(arguments: Sequence[str]) -> list[str]:
    """NVRTC takes each option as one word. One that nvcc does not have is taken for its own."""
    words = ["-rdc=true"] if nvcc.only(arguments, asked.TO_RELOCATABLE) else []
    for option in asked.device_options(arguments):
        name = nvcc.name_of(option)
        if nvcc.is_input(option) or _HOST_ONLY.fullmatch(name):
            continue
        name, value = _RENAMED.get(name, name), nvcc.value_of(option)
        if name in nvcc.PTXAS_OPTION:
            words += (f"--ptxas-options={word}" for word in asked.handed_on(option, [name]))
        elif name in ("-I", "-D", "-U"):
            words.append(name + value)
        else:
            words.append(f"{name}={value}" if value else name)
    host_words = nvcc.values_of(arguments, nvcc.HOST_OPTION)
    beside = (word.removeprefix("-iquote") for word in host_words if word.startswith("-iquote"))
    return [*words, "-I.", *(f"-I{folder}" for folder in beside)]
