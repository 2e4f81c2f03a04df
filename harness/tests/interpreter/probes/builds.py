"""Compiles the probes with each toolkit for each architecture, and says how to launch them."""

import re
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.versions import parse_version
from cuda_repros.system.processes import in_parallel, run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.disassembly import INTERPRETED
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.pairing import working_compiler
from probes import operations
from probes.operations import ANSWER_BYTES, SCRATCH_BYTES, THREADS
from probes.values import CASES, cases

FOLDER = Path(__file__).parent
PTX_VERSIONS = {"12.0.76": "8.0", "12.6.85": "8.5", "13.2.51": "9.2"}
_AS_NVCC_DEBUGS = ("-g", "--dont-merge-basicblocks", "--return-at-end")
EXTRA = 0x8091_A2B3_C4D5_E6F7


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    values: str
    size: int  # Of the output.
    answers: dict[str, int]  # Where in the output each probe's starts.
    shared_bytes: int = 192

    def as_line(self):
        """For runner.cpp and on_gpu.py."""
        numbers = (*self.grid, *self.block, self.shared_bytes, self.size, EXTRA)
        return f"{self.kernel} {' '.join(map(str, numbers))} {cases(self.values).hex()}\n"


@dataclass(frozen=True, eq=False)
class Build:
    toolkit: str
    arch: str
    style: str
    cubin: str
    launches: list[Launch]

    def __str__(self):
        return f"{self.toolkit}-{self.arch}-{self.style}"


def _compiled(cache, command, name, text):
    def build(folder):
        (folder / name).write_text(text)
        finished = run_capped([*command, name, "-o", "product"], folder)
        assert finished.status == 0, finished.output
        product = cache.store((folder / "product").read_bytes())
        return Step(BuildOutcome("ok"), product, finished.cpu_seconds)

    return cache.perform(key_of("probe", list(map(str, command)), text), build).product


def ptx_of(cache, version, text, *flags):
    nvcc = working_compiler(resolve_toolkit(version), cache).command
    ptx = _compiled(cache, [*nvcc, "-arch=sm_75", "-ptx", *flags], "probes.cu", text)
    return cache.path(ptx).read_text()


def cubin_of(cache, version, arch, ptx, *flags):
    ptxas = resolve_toolkit(version).ptxas
    return _compiled(cache, [ptxas, f"-arch={arch}", *flags], "probes.ptx", ptx)


def _operations(cache, version, arch, style):
    capability, uniform = int(arch[3:]), style == "uniform"
    chosen = [
        line
        for line in operations.lines()
        if line.since <= capability
        and parse_version(line.toolkit) <= parse_version(version)
        and (line.uniform or not uniform)
    ]
    ptx = operations.module(chosen, PTX_VERSIONS[version], capability, uniform=uniform)
    shape = ((CASES, 1, 1), (1, 1, 1)) if uniform else ((CASES // THREADS, 1, 1), (THREADS, 1, 1))
    launches = []
    for line in chosen:
        size = SCRATCH_BYTES + len(line.probes) * ANSWER_BYTES
        names = (f"{line.values.split()[0]}: {probe}" for probe in line.probes)
        answers = dict(zip(names, range(SCRATCH_BYTES, size, ANSWER_BYTES), strict=True))
        launches.append(Launch(line.kernel, *shape, line.values, size, answers))
    return cubin_of(cache, version, arch, ptx, "-O0" if style == "O0" else "-O3"), launches


def _kernels(cache, version, arch, style):
    debug = style == "kernels-G"
    ptx = ptx_of(cache, version, (FOLDER / "kernels.cu").read_text(), *(["-G"] if debug else []))
    cubin = cubin_of(cache, version, arch, ptx, *(_AS_NVCC_DEBUGS if debug else []))
    names = sorted(re.findall(r"\.entry (\w+)", ptx), key=lambda name: name.startswith("fault_"))
    shape, size = ((2, 2, 2), (8, 3, 2)), 2 * ANSWER_BYTES
    return cubin, [Launch(name, *shape, "int int int", size, {name: 0}) for name in names]


_STYLES = {
    "kernels": _kernels,
    "kernels-G": _kernels,
    "threads": _operations,
    "uniform": _operations,
    "O0": _operations,
}


def all_builds(architectures=INTERPRETED):
    cache = Cache()
    wanted = [
        (version, arch, style)
        for version in PTX_VERSIONS
        for arch in architectures
        if arch in resolve_toolkit(version, install=True).architectures
        for style in _STYLES
    ]
    built = dict(in_parallel(lambda one: _STYLES[one[2]](cache, *one), wanted))
    return [Build(*one, *built[one]) for one in wanted]


def reciprocal_build():
    cache, version = Cache(), max(PTX_VERSIONS)
    ptx = ptx_of(cache, version, (FOLDER / "reciprocal.cu").read_text())
    launch = Launch("count_unfaithful", (1024, 1, 1), (256, 1, 1), "int int int", 8, {})
    return Build(version, "sm_90", "reciprocal", cubin_of(cache, version, "sm_90", ptx), [launch])
