"""Kernels a second in `hunt`, against one compile and one process for each. It needs a GPU.

python harness/benchmarks/hunting.py [TOOLKIT [SECONDS]]
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cuda_repros.engine.harness import Harness
from cuda_repros.hunt.bench import Bench, Compilers
from cuda_repros.hunt.hunt import HuntRequest, hunt
from cuda_repros.hunt.tool import Kernel, Tool
from cuda_repros.model.architectures import Architecture
from cuda_repros.system.processes import default_jobs, in_parallel
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import resolve_toolkit

MAIN = """
int main() {{
  unsigned char bytes[] = {{{given}}};
  unsigned long long values[] = {{0, {values}}};
  void* arguments[sizeof values / 8];
  for (unsigned i = 0; i < sizeof values / 8; ++i) arguments[i] = &values[i];
  cudaMalloc((void**)values, sizeof bytes);
  cudaMemcpy((void*)values[0], bytes, sizeof bytes, cudaMemcpyHostToDevice);
  cudaLaunchKernel((void*)k0, 1, 32, arguments, 0, 0);
  return cudaMemcpy(bytes, (void*)values[0], sizeof bytes, cudaMemcpyDeviceToHost);
}}
"""


def programs_a_second(tool: Tool, toolkit: str) -> float:
    arch = Architecture(tool.ask_gpu("gpu", int))
    bench = Bench(tool, Compilers(resolve_toolkit(toolkit)), arch, "sass")
    wish = {"language": "cuda", "capability": arch.capability, "may_wait": False, "avoid": []}
    kernels = tool.ask("generate", list[Kernel], seed=1, first=0, count=2 * default_jobs(), **wish)
    nvcc = bench.usual.compilers.nvcc

    def build_and_run(kernel: Kernel) -> None:
        about = tool.describe(kernel)
        values = ", ".join(f"{bits}ull" for _, bits in about.parameters)
        main = MAIN.format(given=", ".join(map(str, about.given)), values=values)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "program.cu").write_text(bench.source([kernel]) + main)
            nvcc.run([f"-arch={arch}", "program.cu", "-o", "program"], Path(folder))
            subprocess.run([Path(folder, "program")], check=True, timeout=60)

    started = time.monotonic()
    return len(list(in_parallel(build_and_run, kernels))) / (time.monotonic() - started)


def main(toolkit: str = "default", seconds: str = "120") -> None:
    with contextlib.closing(Tool(Harness(Cache()).build.hunter())) as tool:
        one_by_one = programs_a_second(tool, toolkit)
    with tempfile.TemporaryDirectory() as folder:
        report = hunt(HuntRequest(Path(folder), toolkit, float(seconds), seed=1, route="sass"))
    rate = report.kernels / report.seconds
    print(f"{rate:.0f} kernels a second, against {one_by_one:.1f}: {rate / one_by_one:.0f} times")
    print(f"{report.compiler_cpu_seconds / report.cpu_seconds:.0%} of the CPU time in compilers")
    print(f"Shrinking takes a median of {report.median_shrink_seconds} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
