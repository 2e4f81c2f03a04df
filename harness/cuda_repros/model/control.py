"""A control: a change of flags under which the same source should be right."""

import shlex
from collections.abc import Sequence

import msgspec

from cuda_repros.model.flags import options_in, words_of


class Control(msgspec.Struct, frozen=True):
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def applied_to(self, flags: Sequence[str]) -> tuple[str, ...]:
        dropped = options_in(self.drop)
        kept = (option for option in options_in(flags) if option not in dropped)
        return (*words_of(kept), *self.add)

    def __str__(self) -> str:
        add, drop = shlex.join(self.add), shlex.join(self.drop)
        return f"{add} instead of {drop}" if add and drop else add or f"without {drop}"
