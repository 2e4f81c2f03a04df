"""What a kernel's PTX computes, as a set of terms that two forms of one bug are likely to share.

A repro of the catalogue and a generated kernel, in C++ or not, all have PTX. Only what a stored
value or a branch depends on counts, so addresses and loads leave no trace.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cuda_repros.source.tokens import without_comments

Terms = frozenset[str]

_INSTRUCTION = re.compile(
    r"(?P<label>[$\w]+):\s"
    r"|(?:@!?(?P<guard>[%\w$]+)\s+)?(?<![.\w$%])(?P<opcode>[a-z][\w.:]*)\s+(?P<operands>[^;]*);"
)
_DECLARATION = re.compile(r"(?<![\w%])\.(reg|local|shared|param|pragma|loc)\b[^;\n]*;?")
_OPERAND = re.compile(r"\{.*?\}|[^,\s]+", re.DOTALL)
_REGISTER = re.compile(r"(?<![\w.])[%A-Za-z_][\w$]*")
_TYPE = re.compile(r"[bsuf]\d+(x2)?|bf16(x2)?|pred|e\dm\dx2")
_MINUS_ZERO = re.compile(r"0[fd]80+|0x(8000){1,2}U?|-32768", re.IGNORECASE)

_UNSEEN = {"mov", "cvta", "ld", "st", "bra", "call"}
_SYNONYMS = {"setp": "compare", "selp": "select", "fma": "mad", "min": "extreme", "max": "extreme"}
_TELLING = {"sat", "cc", "hi", "wide", "relu", "xorsign", "NaN", "ftz", "const", "shared"}
_COMMON = {"add", "sub", "and", "or", "xor", "shl", "shr", "compare", "select", "cvt", "pack"}
_MARKS = frozenset({"loop", "minus-zero"})


class _Instruction(NamedTuple):
    stem: str
    modifiers: list[str]
    written: set[str]
    sources: list[str]
    guard: str

    @property
    def read(self) -> set[str]:
        carry = ["carry"] if self.stem in ("addc", "subc", "madc") else []
        return {*_REGISTER.findall(" ".join([*self.sources, self.guard])), *carry}

    @property
    def has_effect(self) -> bool:
        return not self.written or self.stem == "atom"

    @property
    def types(self) -> list[str]:
        return [word for word in self.modifiers if _TYPE.fullmatch(word)]

    @property
    def is_float(self) -> bool:
        return any(name.startswith(("f", "bf", "e")) for name in self.types)

    @property
    def name(self) -> str:
        """Empty for one that only moves a value."""
        if self.stem == "mov" and (len(self.written) > 1 or self.sources[0].startswith("{")):
            return "pack"
        if self.stem in _UNSEEN:
            return ""
        if self.types == ["pred"]:
            return "logic"
        name = _SYNONYMS.get(self.stem, self.stem)
        if name == "sub" and self.sources[0] == "0" and "cc" not in self.modifiers:
            name = "neg"
        return f"float-{name}" if self.is_float and name not in ("select", "slct") else name


def terms_of_kernels(ptx: str) -> list[Terms]:
    kernels = re.split(r"\.entry\b", without_comments(ptx))[1:]
    return [frozenset(_terms_of(_needed(kernel))) for kernel in kernels]


def likeness(first: Terms, second: Terms) -> float:
    """From 0 to 1. A mark that only one has rules out any likeness, and a shared one adds none."""
    if (first ^ second) & _MARKS:
        return 0
    first, second = first - _MARKS, second - _MARKS
    return sum(map(_weight, first & second)) / (sum(map(_weight, first | second)) or 1)


def modifiers_in(terms: Terms) -> set[str]:
    return {term.partition(" ")[2] for term in terms} & _TELLING


def _weight(term: str) -> float:
    """An operation that is in most kernels says little, and its details less."""
    name, _, detail = term.partition(" ")
    if detail in _TELLING:
        return 3
    plain = 1 if name.removeprefix("float-") in _COMMON else 3
    return plain / 2 if detail else plain


def _instructions(code: str) -> Iterator[_Instruction]:
    labels = set()
    for found in _INSTRUCTION.finditer(_DECLARATION.sub(" ", code.partition("{")[2])):
        if found["label"]:
            labels.add(found["label"])
            continue
        stem, *modifiers = found["opcode"].split(".")
        operands = _OPERAND.findall(re.sub(r"\[.*?\]", "_", found["operands"])) or ["_"]
        target, *sources = ["", *operands] if stem in ("st", "bra", "red") else operands
        if stem == "bra" and sources[0] in labels:
            modifiers.append("back")
        written = {*_REGISTER.findall(target), *(["carry"] if "cc" in modifiers else [])}
        yield _Instruction(stem, modifiers, written, sources or ["_"], found["guard"] or "")


def _needed(code: str) -> list[_Instruction]:
    instructions = list(_instructions(code))
    wanted: set[str] = set()
    while True:
        needed = [one for one in instructions if one.has_effect or one.written & wanted]
        if (read := set[str]().union(*(one.read for one in needed)) - {"_"}) == wanted:
            return needed
        wanted = read


def _terms_of(instructions: list[_Instruction]) -> Iterator[str]:
    makers: dict[str, str] = {}  # For a register, the name of an operation, or a constant.
    for one in instructions:
        name = one.name
        fed_by = [makers.get(source, source) for source in one.sources]
        if one.guard:
            yield "select" if one.stem in _UNSEEN else f"{name} guarded"
        if "back" in one.modifiers:
            yield "loop"
        yield from (f"{name or 'memory'} {word}" for word in one.modifiers if word in _TELLING)
        if name:
            yield from _terms_of_operation(one, fed_by)
        makers |= dict.fromkeys(one.written, f"={name}" if name else fed_by[0])


def _terms_of_operation(one: _Instruction, fed_by: list[str]) -> Iterator[str]:
    name = one.name
    yield name
    for kind in one.types if name != "select" else ():
        yield f"{name} {'half' if 'f16' in kind else 'real' if kind[0] == 'f' else kind[1:]}"
    for source in fed_by:
        if source.startswith("="):
            yield f"{name} after {source[1:]}"
        elif _MINUS_ZERO.fullmatch(source) and (one.is_float or source.startswith(("0f", "0d"))):
            yield "minus-zero"
        elif source[0] in "-0123456789" and name != "select":
            yield f"{name} with a constant"
