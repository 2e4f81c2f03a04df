"""A launched kernel's name and parameters, as source can spell them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cuda_repros.reduce.outline import Outline, Unit

_UNSPEAKABLE = re.compile(r"\(anonymous namespace\)::|\w*_INTERNAL_\w+::")
_QUALIFIERS = ("const", "volatile", "restrict", "__restrict", "__restrict__", "__grid_constant__")
_LAST_QUALIFIERS = re.compile(rf"(\s*\b({'|'.join(_QUALIFIERS)}))+$")


class Parameter(NamedTuple):
    type: str
    name: str

    @property
    def pointee(self) -> str:
        """Empty unless it is a pointer."""
        words = self.type.removesuffix("*").split()
        plain = " ".join(word for word in words if word not in _QUALIFIERS)
        return plain if self.type.endswith("*") else ""


def spelt(demangled: str) -> str:
    return _UNSPEAKABLE.sub("", demangled)


def signature_of(demangled: str, source: Outline, count: int) -> tuple[str, list[Parameter]]:
    """Fewer than `count` parameters mean that the kernel is not in the source."""
    symbol = Outline(spelt(demangled).removeprefix("void "))
    opener = symbol.partner.get(len(symbol.words) - 1) if symbol.words[-1:] == [")"] else None
    name = range(opener or len(symbol.words))
    for _, written in overloads_of(symbol.text(name), source):
        if len(written) == count:
            if opener:
                types = [symbol.text(one) for one in symbol.split(symbol.inside(opener))]
            else:  # An extern "C" kernel's symbol has no types.
                types = [_LAST_QUALIFIERS.sub("", source.text(one[:-1])) for one in written]
            names = (source.words[one[-1]] for one in written)
            return symbol.text(name), list(map(Parameter, types, names))
    return symbol.text(name), []


def overloads_of(kernel: str, source: Outline) -> Iterator[tuple[Unit, list[range]]]:
    """Each declaration of a function with its name, and that one's parameters."""
    name = Outline(kernel)
    last = [name.words[at] for at in name.level(name.everything) if name.words[at].isidentifier()]
    for unit in source.walk():
        declared = [at for at in unit.declared if [source.words[at]] == last[-1:]]
        if unit.place == "file" and declared and declared[0] + 1 in source.partner:
            parameters = source.split(source.inside(declared[0] + 1))
            yield unit, [source.split(one, "=")[0] for one in parameters]
