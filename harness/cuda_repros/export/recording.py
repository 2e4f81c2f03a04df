"""The steps of a repro's test, as the harness records them with no GPU."""

from pathlib import Path

import msgspec

from cuda_repros.engine.assertions import Assertion
from cuda_repros.engine.harness import Harness
from cuda_repros.engine.native import call_harness
from cuda_repros.engine.pack_writer import write_pack
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.pack import PROGRAM, Cell, Manifest
from cuda_repros.system.files import scratch_folder
from cuda_repros.toolchain.cache import Cache


class Argument(msgspec.Struct):
    type: str = ""
    value: str = ""
    buffer: int | None = None
    offset: int = 0


class Step(msgspec.Struct):
    """`op` says which fields are set. `buffer` and `step` are positions of earlier steps."""

    op: str
    name: str = ""
    memory: str = ""
    type: str = ""
    count: int = 0
    values: list[str] | None = None
    grid: tuple[int, int, int] = (1, 1, 1)
    block: tuple[int, int, int] = (1, 1, 1)
    shared_bytes: int = 0
    arguments: list[Argument | str] = []
    buffer: int = 0
    step: int = 0
    want: list[str] | int = 0
    tolerance: float = 0.0
    pattern: str = ""
    wanted: bool = True
    tool: str = ""
    steps: list["Step"] = []


def record(repro: Repro, shape: str) -> list[Step]:
    assertion = Assertion.of(repro)
    if not assertion:
        return []
    cache = Cache()
    harness = Harness(cache)
    test = assertion.build(harness, cache).product
    unbuilt = dict.fromkeys(("kind", "toolkit", "host", "arch", "flags", "route"), "")
    cell = msgspec.convert(
        {"id": "x", "repro": repro.id, "shape": shape, "test": test} | unbuilt, Cell
    )
    manifest = Manifest(matrix="", compilers=[], repros={}, expectations={}, cells=[cell])
    with scratch_folder() as pack:
        write_pack(Path(pack), manifest, harness.program, cache.path)
        steps = call_harness(Path(pack, PROGRAM), "record", cell.id)
    return msgspec.json.decode(steps, type=list[Step])
