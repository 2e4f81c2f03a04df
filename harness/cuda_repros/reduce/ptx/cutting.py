"""Takes instructions out of the flow of data, and mends the ends that they leave.

An edit never leaves a register unset: it is loaded from the array `outside`, so that ptxas can
assume nothing about it. A variable serves where a parameter would not, in a called function.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from cuda_repros.reduce.draft import Edit, deletion
from cuda_repros.reduce.ptx.module import Module, Register
from cuda_repros.reduce.ptx.statements import CARRY

OUTSIDE = "outside"
SLOT = 16  # Bytes, which suits any type.
PLACE = re.compile(rf"\[{OUTSIDE}\+(\d{{1,9}})\]")
_DECLARATION = f".global .align {SLOT} .b8 {OUTSIDE}["


def outside_of(slots: int) -> str:
    return f"{_DECLARATION}{slots * SLOT}];"


def is_outside(statement: str) -> bool:
    return statement.startswith(_DECLARATION)


def bits_of(kind: str) -> str:
    """The untyped form of a register's type: `.b32` for `.f16x2`."""
    return re.sub(r"\.b?[bsuf](\d+)(x2)?$", lambda m: f".b{int(m[1]) * (2 if m[2] else 1)}", kind)


class Mended(Module):
    """What a deleted instruction wrote is loaded instead."""

    @functools.cached_property
    def loads(self) -> set[int]:
        """Those that an earlier edit put in."""
        return {at for at in self._at_outside if self.writes[at]}

    @functools.cached_property
    def stores(self) -> set[int]:
        return self._at_outside - self.loads

    def edited(self, edit: Edit) -> str:
        return self._with_loads(Module(super().edited({**edit, **self._consequences(edit)})))

    def _consequences(self, edit: Edit) -> Edit:
        return {}

    @functools.cached_property
    def _at_outside(self) -> set[int]:
        return {at for at in self.of_kind("instruction") if PLACE.search(self.words[at])}

    @functools.cached_property
    def _unset_already(self) -> set[tuple[str, str]]:
        return {(one.header.name, name) for one in self.functions for _, name in self.unset(one)}

    def _with_loads(self, module: Module) -> str:
        places = _free_places(module)
        edit = deletion(
            at
            for at in module.of_kind("instruction")
            if PLACE.search(module.words[at]) and module.writes[at]
            if not any(module.readers[one] for one in module.writes[at])
        )
        for function in module.functions:
            for register in module.unset(function):
                if (function.header.name, register.name) not in self._unset_already:
                    at = register.declaration
                    load = _load(module, register, next(places))
                    edit[at] = f"{edit.get(at, module.words[at])}\n{load}"
        declarations = [at for at, words in enumerate(module.words) if is_outside(words)]
        used = list(map(int, PLACE.findall(module.edited(edit))))
        if used and module.functions:
            first = min([*declarations, module.functions[0].span.start])
            kept = "" if declarations else f"\n{module.words[first]}"
            edit[first] = outside_of(max(used) // SLOT + 1) + kept
        return module.edited(edit)


class Sliced(Mended):
    """The instructions that only served a deleted one go with it."""

    def _consequences(self, edit: Edit) -> Edit:
        return deletion(self._live(set()) - self._live({at for at in edit if not edit[at]}))

    def _live(self, gone: set[int]) -> set[int]:
        waiting = list(self.ends - gone)
        live, seen = set(waiting), set[Register]()
        for at in waiting:
            for register in self.reads[at] - seen:
                seen.add(register)
                writers = self.writers[register] - live - gone
                live |= writers
                waiting += writers
        return live

    @functools.cached_property
    def ends(self) -> set[int]:
        """Those with an effect, and those whose result was never read."""
        return {
            at
            for at, written in self.writes.items()
            if any(one.has_effect for one in self.instructions(at))
            or not any(self.readers[register] for register in written)
        }


class Cut(Mended):
    """What a deleted instruction read is stored, or ptxas would discard the code before it."""

    def _consequences(self, edit: Edit) -> Edit:
        gone, places = {at for at in edit if not edit[at]}, _free_places(self)
        added: dict[int, list[str]] = defaultdict(list)
        needless: set[int] = set()
        for register, readers in sorted(self.readers.items()):
            writers = self.writers[register] - gone - self.loads
            if not writers:
                needless |= readers & self.stores
            elif readers & gone and not readers & self.stores and register.name != CARRY:
                added[max(writers)].append(_store(self, register, next(places)))
        stores = {at: "\n".join([self.words[at], *more]) for at, more in added.items()}
        return stores | deletion(needless)


def _free_places(module: Module) -> Iterator[str]:
    used = max(map(int, PLACE.findall("\n".join(module.words))), default=-SLOT)
    return (f"[{OUTSIDE}+{offset}]" for offset in itertools.count(used + SLOT, SLOT))


def _load(module: Module, register: Register, place: str) -> str:
    kind = bits_of(module.type_of(register))
    if register.name == CARRY:
        use = "add.cc.u32 %word, %word, %word;"
    elif kind == ".pred":
        use = f"setp.ne.b32 {register.name}, %word, 0;"
    else:
        return f"ld.global{kind} {register.name}, {place};"
    return f"{{ .reg .b32 %word; ld.global.b32 %word, {place}; {use} }}"


def _store(module: Module, register: Register, place: str) -> str:
    kind = bits_of(module.type_of(register))
    if kind == ".pred":
        return f"@{register.name} st.global.b32 {place}, 1;"
    return f"st.global{kind} {place}, {register.name};"
