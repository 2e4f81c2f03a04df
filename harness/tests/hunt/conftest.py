import contextlib

import pytest

from cuda_repros.engine.harness import Harness
from cuda_repros.hunt.bench import Bench, Compilers
from cuda_repros.hunt.tool import Tool
from cuda_repros.model.architectures import Architecture
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import resolve_toolkit


@pytest.fixture(scope="session")
def tool():
    with contextlib.closing(Tool(Harness(Cache()).build.hunter())) as tool:
        yield tool


@pytest.fixture(scope="session")
def compilers():
    return [Compilers(resolve_toolkit(name, install=True)) for name in ("12.6.85", "13.2.51")]


@pytest.fixture(scope="session")
def bench(tool, compilers):
    return Bench(tool, compilers[-1], Architecture(90), "interpreted")


@pytest.fixture(scope="session")
def generate(tool):
    def kernels(language, count, **wish):
        usual = {"seed": 1, "first": 0, "capability": 90, "may_wait": False, "avoid": []}
        return tool.ask("generate", list[str], language=language, count=count, **usual | wish)

    return kernels
