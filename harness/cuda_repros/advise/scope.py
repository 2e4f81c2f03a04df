"""The bugs that a piece of advice is about: all, or those that a project may have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cuda_repros.advise.items import builds_for, tried_as
from cuda_repros.lookup.history import History
from cuda_repros.model.architectures import Architecture
from cuda_repros.system.words import columns, counted


@dataclass
class Scope:
    catalogue: Sequence[History]
    architectures: Sequence[Architecture] = ()
    ruled_out: dict[str, str] = field(default_factory=dict)  # By a project's flags and headers.
    warnings: list[str] = field(default_factory=list)
    is_project: bool = False

    def architectures_on(self, axis: str) -> Sequence[Architecture]:
        """A driver compiles for the GPU at hand, whatever a project was built for."""
        return self.architectures if axis == "toolkit" else ()

    def ruled_out_on(self, axis: str) -> dict[str, str]:
        archs = self.architectures_on(axis)
        if not self.is_project or not archs:
            return self.ruled_out
        bugs = (history for history in self.catalogue if history.is_bug)
        elsewhere = {
            history.repro.id: "it shows only on other architectures"
            for history in bugs
            if _spares(history, archs)
        }
        return elsewhere | self.ruled_out

    def histories_on(self, axis: str) -> list[History]:
        ruled_out = self.ruled_out_on(axis)
        return [history for history in self.catalogue if history.repro.id not in ruled_out]


def _spares(history: History, archs: Sequence[Architecture]) -> bool:
    tried = [tried_as(history, arch) for arch in builds_for(history, archs)]
    return all(name and not any(history.architectures[name].both.values()) for name in tried)


def ruled_out_lines(ruled_out: Mapping[str, str], *, everything: bool) -> list[str]:
    if not ruled_out:
        return []
    rows = [list(pair) for pair in sorted(ruled_out.items(), key=lambda pair: pair[::-1])]
    if not everything:
        rows = [
            [str(number), reason] for reason, number in Counter(ruled_out.values()).most_common()
        ]
    return [f"The project rules out {counted(len(ruled_out), 'bug')}:", *columns(rows, "  "), ""]
