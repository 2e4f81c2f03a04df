"""The engine knows cases and compilers, and neither folders nor nvcc."""

from cuda_repros.engine.cases import Case
from cuda_repros.engine.compiling import Compiling
from cuda_repros.engine.harness import Harness
from cuda_repros.engine.oracles import IT_BUILDS
from cuda_repros.engine.plan import Planner
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.matrix import Matrix
from cuda_repros.system.processes import run_capped, workers
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.compiler import Compiler, Image
from cuda_repros.toolchain.diagnostics import read_outcome
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.hosts import system_host
from cuda_repros.toolchain.sources import Sources

PTX = b".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k() { %s; }\n"


class Ptxas(Compiler):
    @property
    def command(self):
        return [str(self.toolkit.ptxas)]

    def run(self, arguments, folder, **caps):
        finished = run_capped([*self.command, *arguments], folder, **caps)
        return Step(read_outcome(finished, folder, "ptxas"))

    def image(self, order, steps):
        arguments = [f"-arch={order.arch}", *order.sources.compiled]

        def assemble(folder):
            order.sources.copy_to(folder)
            outcome = self.run(arguments, folder).outcome
            made = outcome.status == "ok"
            return Step(outcome, steps.store((folder / "elf.o").read_bytes()) if made else "")

        key = key_of(self.toolkit.fingerprint, order.sources.key, arguments)
        step = steps.step(key, assemble)
        return Image(step.outcome, step.product)


def test_another_compiler_builds_cases_from_memory():
    shapes = {"": Recipe(kind="kernel", routes=("sass",))}
    cases = [
        Case(word, Sources({"k.ptx": PTX % word.encode()}, ("k.ptx",)), IT_BUILDS, shapes)
        for word in ("ret", "nonsense")
    ]
    compiler, cache = Ptxas(resolve_toolkit("12.6.85"), system_host()), Cache()
    planner = Planner(Matrix(), [Architecture(90)])
    cells = [cell for case in cases for cell in planner.cells(case, compiler)]
    with workers(1) as pool:
        compiling = Compiling(pool, Harness(cache), cache)
        compiling.start_oracles(cases)
        compiling.start_images(cells)
        compiling.finish(cells)
    good, bad = (planned.cell for planned in cells)
    assert cache.path(good.image).read_bytes().startswith(b"\x7fELF")
    assert (bad.build.status, bad.build.stage, bad.image) == ("failed", "ptxas", "")
