"""The engine knows cases and compilers, and neither folders nor nvcc."""

from cuda_repros.engine.cases import Case
from cuda_repros.engine.compiling import Compiling
from cuda_repros.engine.harness import Harness
from cuda_repros.engine.oracles import IT_BUILDS
from cuda_repros.engine.plan import Planner
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.matrix import Matrix
from cuda_repros.system.processes import workers
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.toolchain.sources import Sources

PTX = b".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k() { %s; }\n"


def test_another_compiler_builds_cases_from_memory():
    shapes = {"": Recipe(kind="kernel", compilers=("ptxas",), routes=("sass",))}
    cases = [
        Case(word, Sources({"k.ptx": PTX % word.encode()}, ("k.ptx",)), IT_BUILDS, shapes)
        for word in ("ret", "nonsense")
    ]
    compiler, cache = open_compiler("ptxas", "12.6.85"), Cache()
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
