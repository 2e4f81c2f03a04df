"""Tries each operation alone, so that kernels are made only of those that come out right."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import get_args

from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.tool import Kernel, Language
from cuda_repros.system.errors import UserError

_KERNELS_OF_A_MODULE = 550
_MOST_BAD_OPERATIONS = 100


@dataclass
class Trust:
    states: dict[tuple[Language, str], str] = field(default_factory=dict)
    failing: list[Kernel] = field(default_factory=list)
    rejections: Counter[str] = field(default_factory=Counter)

    def left_out(self, language: Language, *, with_refused: bool) -> list[str]:
        """What the interpreter refuses can still crash a compiler."""
        kept = ("right",) if with_refused else ("right", "refused")
        return [
            name
            for (its_language, name), state in self.states.items()
            if its_language == language and state not in kept
        ]


def try_each_operation(bench: Bench, pool: Executor, seed: int = 0) -> Trust:
    by_jit = bench.route == "jit"
    tried = []
    for language in ("ptx",) if by_jit else get_args(Language):
        wish = {"language": language, "capability": bench.arch.capability, "may_wait": not by_jit}
        named = list(bench.tool.ask("alone", dict[str, Kernel], seed=seed, **wish).items())
        for first in range(0, len(named), _KERNELS_OF_A_MODULE):
            part = dict(named[first : first + _KERNELS_OF_A_MODULE])
            tried.append((language, part, pool.submit(bench.outcomes, list(part.values()))))
    trust = Trust()
    for language, part, outcomes in tried:
        for (name, kernel), outcome in zip(part.items(), outcomes.result(), strict=True):
            trust.states[language, name] = outcome.state
            if outcome.fails:
                trust.failing.append(kernel)
            if outcome.state == "rejected":
                trust.rejections[outcome.detail] += 1
        bad = len(trust.failing) + trust.rejections.total()
        if bad > _MOST_BAD_OPERATIONS:
            said = "".join(f"; {detail}" for detail, _ in trust.rejections.most_common(1))
            raise UserError(
                f"{bad} of {len(trust.states)} single operations fail or are rejected, so the "
                f"toolkit or the GPU is unfit for a hunt{said}"
            )
    return trust
