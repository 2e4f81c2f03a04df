"""Compiles generated kernels, and runs them on the GPU or in the interpreter."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from cuda_repros.export.scaffold import effect_of
from cuda_repros.hunt.tool import ALL_LANES, FaultError, Form, Kernel, Outcome, Tool, language_of
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.compilers import NVCC, PTXAS
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.disassembly import disassemble
from cuda_repros.toolchain.toolkit import Toolkit
from cuda_repros.toolchain.translation import jit_settings

Route = Literal["sass", "jit", "interpreted"]

# Several times what is usual. A compiler that hangs spends them again and again.
_SECONDS_TO_START = {"ptx": 1, "cuda": 4}
_KERNELS_A_SECOND = {"ptx": 80, "cuda": 40}


@dataclass(frozen=True, eq=False)
class Compilers:
    """Those of one toolkit. Each is opened when it is first needed."""

    toolkit: Toolkit

    @functools.cached_property
    def nvcc(self) -> Compiler:
        return open_compiler(NVCC, self.toolkit)

    @functools.cached_property
    def ptxas(self) -> Compiler:
        return open_compiler(PTXAS, self.toolkit)


class Setting(NamedTuple):
    compilers: Compilers
    flags: tuple[str, ...] = ()
    form: Form = "module"
    by_jit: bool = False
    further_seconds: int = 0


class Bench:
    def __init__(self, tool: Tool, compilers: Compilers, arch: Architecture, route: Route) -> None:
        self.tool, self.arch, self.route = tool, arch, route
        self.usual = Setting(compilers, by_jit=route == "jit")
        self.compile_times: list[float] = []

    def source(self, kernels: Sequence[Kernel], form: Form = "module") -> str:
        capability = self.arch.capability
        return self.tool.ask("source", str, kernels=kernels, form=form, capability=capability)

    def outcomes(
        self, kernels: Sequence[Kernel], setting: Setting | None = None, *, vet: bool = True
    ) -> list[Outcome]:
        """Of each kernel. Without `vet`, what might not end is only compiled."""
        (together,) = self._try(kernels, [setting or self.usual], vet)
        if isinstance(together, list):
            return together
        if len(kernels) == 1:
            return [together]
        halves = kernels[: len(kernels) // 2], kernels[len(kernels) // 2 :]
        return [one for half in halves for one in self.outcomes(half, setting, vet=vet)]

    def under_each(self, kernel: Kernel, settings: Sequence[Setting]) -> list[Outcome]:
        tried = self._try([kernel], settings, vet=True)
        return [one[0] if isinstance(one, list) else one for one in tried]

    def alone(self, kernel: Kernel, setting: Setting | None = None) -> Outcome:
        return self.under_each(kernel, [setting or self.usual])[0]

    def first_to_end_module(
        self, kernels: Sequence[Kernel], is_wanted: Callable[[Outcome], bool], runs: bool
    ) -> int | None:
        """A crash or a fault hides what the other kernels do, so it is found by halving."""
        if len(kernels) > 1 and language_of(kernels[0]) == "ptx" and not runs:
            # ptxas starts so fast that one hang costs more than all of these.
            singles = (self.first_to_end_module([one], is_wanted, runs) for one in kernels)
            return next((n for n, found in enumerate(singles) if found is not None), None)
        (together,) = self._try(kernels, [self.usual], vet=True, runs=runs)
        if isinstance(together, list):
            return next((n for n, outcome in enumerate(together) if is_wanted(outcome)), None)
        if len(kernels) == 1:
            return 0 if is_wanted(together) else None
        cut = max(len(kernels) // 3, 1)
        for start, part in ((0, kernels[:cut]), (cut, kernels[cut:])):
            if (found := self.first_to_end_module(part, is_wanted, runs)) is not None:
                return start + found
        return None

    def ptx(self, kernels: Sequence[Kernel], setting: Setting) -> str:
        """Empty if nvcc gives none."""
        if language_of(kernels[0]) == "ptx":
            return self.source(kernels)
        with scratch_folder() as scratch:
            made = self._build(kernels, setting, Path(scratch), "ptx")
            return made.read_text() if isinstance(made, Path) else ""

    def _build(
        self, kernels: Sequence[Kernel], setting: Setting, folder: Path, product: str = "cubin"
    ) -> Path | Outcome:
        is_ptx = language_of(kernels[0]) == "ptx" and setting.form == "module"
        compiler = setting.compilers.ptxas if is_ptx else setting.compilers.nvcc
        source = folder / ("module.ptx" if is_ptx else "module.cu")
        language = "ptx" if is_ptx else "cuda"
        seconds = _SECONDS_TO_START[language] + len(kernels) // _KERNELS_A_SECOND[language]
        source.write_text(self.source(kernels, setting.form))
        flags = () if setting.by_jit else setting.flags
        step = compiler.run(
            [f"-arch={self.arch}", *flags, f"-{product}", source.name],
            folder,
            cpu_seconds=seconds + setting.further_seconds,
        )
        self.compile_times.append(step.cpu_seconds)
        built = step.outcome
        if built.status == "ok":
            return source.with_suffix(f".{product}")
        if built.status == "error":
            raise UserError(f"{compiler.title} cannot work: {built.summary}")
        if built.status == "skipped" or effect_of(built) == "rejects-valid":
            return Outcome("rejected", detail=built.summary, stage=built.stage)
        return Outcome("crash", ALL_LANES, built.summary, stage=built.stage, capped=built.capped)

    def _try(
        self, kernels: Sequence[Kernel], settings: Sequence[Setting], vet: bool, runs: bool = True
    ) -> list[list[Outcome] | Outcome]:
        """For each setting, the kernels' outcomes or else what ended the whole module."""
        with scratch_folder() as scratch:
            built = []
            for number, setting in enumerate(settings):
                (folder := Path(scratch, str(number))).mkdir()
                built.append(self._build(kernels, setting, folder))
            if not runs:
                return [[] if isinstance(one, Path) else one for one in built]
            cubins = [one for one in built if isinstance(one, Path)]
            programs = _programs([c for c in cubins if self._is_read(c, kernels, vet)], scratch)
            return [
                self._run(kernels, setting, one, programs.get(one, ""))
                if isinstance(one, Path)
                else one
                for setting, one in zip(settings, built, strict=True)
            ]

    def _is_read(self, cubin: Path, kernels: Sequence[Kernel], vet: bool) -> bool:
        if self.route == "interpreted" or not vet:
            return self.route == "interpreted"
        return len(self.tool.ask("scan", list[str], cubin=str(cubin))) < len(kernels)

    def _run(
        self, kernels: Sequence[Kernel], setting: Setting, cubin: Path, program: str
    ) -> list[Outcome] | Outcome:
        if self.route == "interpreted" and not program:
            return [Outcome("refused", detail="nvdisasm cannot read the module")] * len(kernels)
        if self.route == "interpreted":
            return self.tool.ask("interpret", list[Outcome], kernels=kernels, program=program)
        ptx = str(cubin.with_suffix(".ptx")) if setting.by_jit else ""
        level, _ = jit_settings(setting.flags)
        images = {"cubin": str(cubin), "program": program, "ptx": ptx, "jit_level": level}
        try:
            return self.tool.ask_gpu("run", list[Outcome], kernels=kernels, **images)
        except FaultError as fault:
            return Outcome("fault", ALL_LANES, str(fault))


def _programs(cubins: Sequence[Path], scratch: str) -> dict[Path, str]:
    """The interpreter's file for each that can be read. None is needed twice, so none is kept."""
    if not cubins:
        return {}
    cache = Cache(Path(scratch))
    blobs = {cubin: cache.store(cubin.read_bytes()) for cubin in cubins}
    steps = disassemble(set(blobs.values()), cache, jobs=1)
    programs = {cubin: steps[blob].product for cubin, blob in blobs.items()}
    return {cubin: str(cache.path(program)) for cubin, program in programs.items() if program}
