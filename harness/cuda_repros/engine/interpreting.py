"""Prepares the cells that the interpreter runs, from the cubins of their `sass` cells."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.pack import Cell
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import counted
from cuda_repros.toolchain import disassembly
from cuda_repros.toolchain.cache import Cache


def interpretable(architectures: Iterable[Architecture]) -> list[Architecture]:
    return [arch for arch in architectures if str(arch) in disassembly.INTERPRETED]


def named_to_interpret(names: Iterable[str]) -> list[str]:
    """As cells spell them. Refuses those that the interpreter does not know."""
    try:
        named = [parse_architecture(name) for name in names]
    except ValueError as error:
        raise UserError(str(error)) from error
    for arch in named:
        if not interpretable([arch]):
            known = ", ".join(disassembly.INTERPRETED)
            raise UserError(f"{arch} cannot be interpreted; these can: {known}")
    return list(map(str, named))


def disassemble_images(cells: Sequence[Cell], cache: Cache, jobs: int | None) -> float:
    """Gives each its program in place of its cubin. Returns the CPU time, cached or not."""
    built = [cell for cell in cells if cell.route == INTERPRETED and cell.image]
    if not built:
        return 0.0
    programs = disassembly.disassemble({cell.image for cell in built}, cache, jobs)
    for cell in built:
        step = programs[cell.image]
        cell.image, cell.build = step.product, step.outcome
    reasons = Counter(cell.build.summary for cell in built if cell.build.status == "skipped")
    for reason, count in reasons.items():
        print(f"warning: {counted(count, 'cell')} will be skipped, {reason}", file=sys.stderr)
    return sum(step.cpu_seconds for step in programs.values())
