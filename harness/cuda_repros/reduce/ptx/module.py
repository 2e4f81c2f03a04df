"""A PTX file as functions, registers and labels, and the flow of data between its statements."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cuda_repros.reduce.draft import Edit
from cuda_repros.reduce.ptx.statements import (
    CARRY,
    NAME,
    Instruction,
    instruction_of,
    statements_in,
)

_RANGE = re.compile(r"([\w$%]+)\s*<\s*(\d{1,9})\s*>")
_PARENTHESES = re.compile(r"\((?:[^()]|\([^()]*\))*\)")
_FUNCTION = re.compile(
    rf"(?P<before>.*?\.(?:entry|func)\b\s*(?:\.attribute\s*)?(?:{_PARENTHESES.pattern}\s*)*)"
    r"(?P<name>[\w$%]*)\s*(?:\((?P<parameters>[^()]*)\))?\s*(?P<after>.*)",
    re.DOTALL,
)


class Register(NamedTuple):
    declaration: int  # Its statement; for the carry flag, the function's opening brace.
    name: str


class Header(NamedTuple):
    before: str  # Linkage, `.entry` or `.func`, and what it returns.
    name: str
    parameters: str
    after: str  # Such as `.maxntid`.

    @staticmethod
    def of(text: str) -> "Header":
        parts = _FUNCTION.fullmatch(text)
        assert parts
        return Header(*(part or "" for part in parts.group(*Header._fields)))

    def __str__(self) -> str:
        return f"{self.before}{self.name}({self.parameters.strip()}) {self.after}".strip()


class Function(NamedTuple):
    span: range  # From its header to its closing brace.
    header: Header

    @property
    def body(self) -> range:
        return self.span[2:-1]


class Module:
    """Its `words` are whole statements."""

    def __init__(self, text: str) -> None:
        self.statements = statements_in(text)
        self.words = [statement.text for statement in self.statements]
        self.functions = list(self._functions())
        self._names: dict[tuple[tuple[int, ...], str], int] = {}
        self._ranges: dict[tuple[tuple[int, ...], str], tuple[int, int]] = {}
        for at, (kind, words, scope) in enumerate(self.statements):
            if kind == "label" or words.startswith(".reg"):
                self._ranges |= {(scope, stem): (at, int(n)) for stem, n in _RANGE.findall(words)}
                self._names |= {(scope, name): at for name in NAME.findall(_RANGE.sub("", words))}
        self._find = functools.cache(self._find_afresh)

    def text(self, span: Iterable[int]) -> str:
        return "\n".join(self.words[at] for at in span)

    def edited(self, edit: Edit) -> str:
        kept = (edit.get(at, words) for at, words in enumerate(self.words))
        return "".join(f"{words}\n" for words in kept if words)

    def of_kind(self, *kinds: str, span: range | None = None) -> list[int]:
        places = range(len(self.words)) if span is None else span
        return [at for at in places if self.statements[at].kind in kinds]

    def instructions(self, at: int) -> list[Instruction]:
        """Several for a call, and none for what is no code."""
        kind, words, _ = self.statements[at]
        if kind == "call":
            return [instruction_of(line) for line in words.split("\n") if line.endswith(";")]
        return [instruction_of(words)] if kind == "instruction" else []

    def declaration_of(self, name: str, at: int) -> int | None:
        """Of the register or label that this name means there."""
        return self._find(name, self.statements[at].scope)

    def type_of(self, register: Register) -> str:
        """Such as `.b32`, or `.v2.f32`."""
        declaration = self.words[register.declaration]
        return "".join(re.findall(r"\.(?:v\d|pred|b?[bsuf]\d\w*)\b", declaration))

    @functools.cached_property
    def reads(self) -> dict[int, set[Register]]:
        return self._registers_by_statement("reads")

    @functools.cached_property
    def writes(self) -> dict[int, set[Register]]:
        return self._registers_by_statement("writes")

    @functools.cached_property
    def readers(self) -> dict[Register, set[int]]:
        return _inverse(self.reads)

    @functools.cached_property
    def writers(self) -> dict[Register, set[int]]:
        return _inverse(self.writes)

    def unset(self, function: Function) -> list[Register]:
        """The registers that some path through it reads before it has written them."""
        code = self.of_kind("instruction", "call", "label", span=function.body)
        registers = sorted({one for at in code for one in self.reads.get(at, ())})
        bit = {register: 1 << number for number, register in enumerate(registers)}
        at_label = dict.fromkeys(self.of_kind("label", span=function.body), 0)
        while True:
            before, live = dict(at_label), 0
            for at in reversed(code):
                if at in at_label:
                    at_label[at] = live
                    continue
                last = self.instructions(at)[-1]
                if not last.guard:
                    ends = last.operation in ("bra", "brx", "ret", "exit", "trap")
                    live = 0 if ends else live & ~sum(bit.get(one, 0) for one in self.writes[at])
                for target in at_label if last.operation == "brx" else self.targets(at):
                    live |= at_label.get(target, 0)
                live |= sum(bit[one] for one in self.reads[at])
            if at_label == before:
                return [register for register in registers if live & bit[register]]

    def targets(self, at: int) -> list[int]:
        """The label that a branch names."""
        names = (n for one in self.instructions(at) if one.operation == "bra" for n in one.operands)
        return [label for name in names if (label := self.declaration_of(name, at)) is not None]

    def _registers_by_statement(self, role: str) -> dict[int, set[Register]]:
        found: dict[int, set[Register]] = {}
        for at in self.of_kind("instruction", "call"):
            names = {name for one in self.instructions(at) for name in getattr(one, role)}
            places = ((self.declaration_of(name, at), name) for name in names)
            found[at] = {
                Register(place, name)
                for place, name in places
                if place is not None and self.statements[place].kind != "label"
            }
        return found

    def _find_afresh(self, name: str, scope: tuple[int, ...]) -> int | None:
        if name == CARRY:
            return scope[0] if scope else None
        digits = range(max(len(name.rstrip("0123456789")), len(name) - 9), len(name))
        for depth in range(len(scope), -1, -1):
            if (scope[:depth], name) in self._names:
                return self._names[scope[:depth], name]
            for cut in digits:
                at, count = self._ranges.get((scope[:depth], name[:cut]), (0, 0))
                if int(name[cut:]) < count:
                    return at
        return None

    def _functions(self) -> Iterator[Function]:
        header = None
        for at, (kind, words, scope) in enumerate(self.statements):
            if kind == "header" and not scope:
                header = at
                if words.endswith(";"):
                    yield Function(range(at, at + 1), Header.of(words))
                    header = None
            elif kind == "close" and not scope and header is not None:
                yield Function(range(header, at + 1), Header.of(self.words[header]))
                header = None


def _inverse(by_statement: dict[int, set[Register]]) -> dict[Register, set[int]]:
    by_register: dict[Register, set[int]] = defaultdict(set)
    for at, registers in by_statement.items():
        for register in registers:
            by_register[register].add(at)
    return by_register
