"""The driver's JIT as a compiler of PTX, for the first GPU of this machine."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.processes import Finished
from cuda_repros.toolchain import translation as asked
from cuda_repros.toolchain.cache import Step
from cuda_repros.toolchain.callers import JIT_LOAD
from cuda_repros.toolchain.calls import Call, Translating
from cuda_repros.toolchain.compiler import FULL_OPTIMISATION, Script
from cuda_repros.toolchain.diagnostics import read_outcome

DRIVER_JIT = "driver-jit"
_CANNOT = "jit_load: cannot"


@dataclass(frozen=True, eq=False)
class DriverJit(Translating):
    """Its toolkit is libcuda, with the driver's CUDA version."""

    gpu: Architecture
    release: str

    @property
    def name(self) -> str:
        return DRIVER_JIT

    @property
    def title(self) -> str:
        return f"the JIT of driver {self.release} for {self.gpu}"

    @property
    def command(self) -> list[str]:
        return [JIT_LOAD.program.here]

    def supports(self, architecture: Architecture) -> bool:
        lowest, highest = architecture.runs_on("jit")
        return lowest <= self.gpu.capability <= highest

    def preparation(self) -> Script:
        return Script(JIT_LOAD.build_line, {}, _CANNOT, JIT_LOAD.files)

    def calls(self, arguments: Sequence[str]) -> list[Call]:
        level, debug = asked.jit_settings(arguments)
        options = [] if level == FULL_OPTIMISATION else [f"-O{level}"]
        options += ["-g"] if debug else []
        options += (f"-maxrregcount={n}" for n in nvcc.values_of(arguments, asked.REGISTERS)[-1:])
        return [Call(self, (JIT_LOAD.program, ptx, *options)) for ptx in nvcc.inputs_in(arguments)]

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        *,
        cpu_seconds: int = 120,
        env: Mapping[str, str] | None = None,
    ) -> Step:
        # The user's variables choose the GPU, and lead to a server of MPS.
        given = {**os.environ, "LC_ALL": "C", **(env or {})}
        return super().run(arguments, folder, cpu_seconds=cpu_seconds, env=given)

    def read(self, call: Call, finished: Finished, folder: Path, cpu_seconds: int) -> BuildOutcome:
        if finished.output.startswith(_CANNOT):
            return BuildOutcome("skipped", summary=finished.output.partition(": ")[2].strip())
        return read_outcome(finished, folder, DRIVER_JIT)
