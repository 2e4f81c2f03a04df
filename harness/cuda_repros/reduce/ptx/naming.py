"""Gives what is left of a PTX file short names and few declarations."""

import functools
import itertools
import re
from collections import Counter

from cuda_repros.reduce.draft import Edit, deletion
from cuda_repros.reduce.ptx.cutting import OUTSIDE, PLACE, SLOT, bits_of, is_outside, outside_of
from cuda_repros.reduce.ptx.module import Function, Module, Register
from cuda_repros.reduce.ptx.statements import CARRY, NAME, instruction_of

_STEMS = {".pred": "%p", ".b8": "%rc", ".b16": "%rs", ".b32": "%r", ".b64": "%rd", ".b128": "%rq"}
_LONG_NAME = 16


def register_ranges(module: Module) -> Edit:
    """`%r<900>` ends at the last register in use."""
    names = [one for one in (*module.readers, *module.writers) if one.name != CARRY]

    def shortened(at: int, match: re.Match[str]) -> str:
        tails = (name.removeprefix(match[1]) for place, name in names if place == at)
        return f"{match[1]}<{max((int(n) for n in tails if n.isdecimal()), default=0) + 1}>"

    return {
        at: re.sub(r"([\w$%]+)<\d+>", functools.partial(shortened, at), module.words[at])
        for at in module.of_kind("declaration")
    }


def renumbered(module: Module) -> Edit:
    """Registers and labels count from 0 and are the function's own, so inner blocks can go."""
    return {at: new for one in module.functions for at, new in _renumbered(module, one).items()}


def _renumbered(module: Module, function: Function) -> Edit:
    body = function.body
    if not body:
        return {}
    labels = module.of_kind("label", span=body)
    declarations = [at for at in body if module.words[at].startswith(".reg")]
    plain = {at for at in declarations if bits_of(module.type_of(Register(at, ""))) in _STEMS}
    counts: Counter[str] = Counter()
    given: dict[Register, str] = {}

    def new_name(at: int, name: str) -> str:
        place = module.declaration_of(name, at)
        if place in labels:
            return f"$L{labels.index(place)}"
        if place is None or place not in plain:
            return name
        if (register := Register(place, name)) not in given:
            kind = bits_of(module.type_of(register))
            given[register] = f"{_STEMS[kind]}{counts[kind]}"
            counts[kind] += 1
        return given[register]

    edit = deletion(plain, module.of_kind("open", "close", span=body))
    for at in module.of_kind("instruction", "call", "label", "declaration", span=body):
        rename = functools.partial(new_name, at)
        if module.statements[at].kind == "instruction":
            edit[at] = str(instruction_of(module.words[at]).renamed(rename))
        elif at not in plain:
            edit[at] = NAME.sub(lambda name: rename(name[0]), module.words[at])  # noqa: B023
    ranges = (
        f".reg {kind} {stem}<{counts[kind]}>;" for kind, stem in _STEMS.items() if counts[kind]
    )
    return edit | {body.start - 1: "\n".join([module.words[body.start - 1], *ranges])}


def short_symbols(module: Module) -> Edit:
    """Mangled names, and the places in `outside`."""
    text = "\n".join(module.words)
    taken = dict.fromkeys(NAME.findall(text))
    stems = {one.header.name: "function" for one in module.functions if one.body}
    stems |= {one.header.name: "kernel" for one in module.functions if "entry" in one.header.before}
    stems |= {name: "p" for one in module.functions for name in NAME.findall(one.header.parameters)}
    external = {one.header.name for one in module.functions} - stems.keys()
    new: dict[str, str] = {}
    for name in [name for name in taken if name not in external]:
        if len(name) > _LONG_NAME or "_param_" in name:
            numbered = (f"{stems.get(name, 'data')}{number}" for number in itertools.count())
            new[name] = next(one for one in numbered if one not in taken)
            taken[new[name]] = None
    offsets = {old: n * SLOT for n, old in enumerate(dict.fromkeys(PLACE.findall(text)))}

    def changed(words: str) -> str:
        if is_outside(words):
            return outside_of(len(offsets))
        words = PLACE.sub(lambda place: f"[{OUTSIDE}+{offsets[place[1]]}]", words)
        return NAME.sub(lambda name: new.get(name[0], name[0]), words)

    return dict(enumerate(map(changed, module.words)))
