"""Splits PTX into statements, and an instruction into its parts.

It checks nothing: ptxas judges every candidate, and what is not understood here stays as it is.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from cuda_repros.system.errors import UserError

Kind = Literal[
    "directive", "debug", "header", "declaration", "label", "open", "close", "instruction", "call"
]
DEEPEST = 100

NAME = re.compile(r"(?<![\w$.%:])[%$A-Za-z_][\w$]*")
_STRING = r'"[^"\n]*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_SPACE = re.compile(rf"({_STRING})|\s+")
_PATTERNS: dict[Kind, str] = {
    "open": r"\{",
    "close": r"\}",
    "directive": r"\.(?:version|address_size)\s+[\d.]+|\.target\s+\w+(?:\s*,\s*\w+)*",
    "debug": (
        rf"\.file\s+\d+\s+{_STRING}(?:\s*,\s*\w+)*|\.section\b[^{{}}]*+(?:\{{[^}}]*+\}}?)?"
        r"|\.loc(?:\s+\d+){3}(?:\s*,\s*function_name\s[^,]*+,\s*inlined_at(?:\s+\d+){3})?"
        r"|(?:@@DWARF|#)[^\n]*"
    ),
    "header": r"(?:\.(?:visible|weak|extern)\s+)*+\.(?:entry|func)\b[^{;]*+;?",
    "declaration": (rf"(?:[\w$%]++\s*+:\s*+(?=\.(?:call|branchtargets)))?\.(?:{_STRING}|[^;])*+;?"),
    "label": r"[\w$%]++\s*+:(?!:)",
    "instruction": r"[^;]++;?|;",
}
_STATEMENT = re.compile(
    r"\s*+(?:{})".format("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
)
_KINDS: dict[str | None, Kind] = {kind: kind for kind in _PATTERNS}
_INSTRUCTION = re.compile(r"(@\s*!?\s*[\w$%]+)?\s*([\w.:]*)\s*(.*?)\s*;?", re.DOTALL)
_ONLY_READS = re.compile(
    r"(bra|brx|nanosleep|pmevent|stackrestore|setmaxnreg|tcgen05\.dealloc)\b"
    r"|bar(rier)?\b(?!.*\.red)"
)
_ACCUMULATES = re.compile(r"wgmma\.mma")
_HAS_EFFECT = re.compile(r"(atom|call|mbarrier|bar|barrier)\b|.*\.(volatile|acquire|mmio)\b")
CARRY = "%carry"  # Stands for the flag that `add.cc` sets.


class Statement(NamedTuple):
    kind: Kind
    text: str  # On one line, but for a section and a call.
    scope: tuple[int, ...]  # The numbers of the braces that are open, outermost first.


class Instruction(NamedTuple):
    guard: str
    opcode: str
    operands: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.guard, self.opcode, ", ".join(self.operands)))) + ";"

    @property
    def operation(self) -> str:
        return self.opcode.partition(".")[0]

    @property
    def results(self) -> int:
        """How many of the first operands are written: none or one."""
        if not self.operands or self.operands[0].startswith("[") or _ONLY_READS.match(self.opcode):
            return 0
        return int(self.operation != "call" or self.operands[0].startswith("("))

    @property
    def writes(self) -> list[str]:
        carry = [CARRY] if "cc" in self.opcode.split(".") else []
        return NAME.findall(" ".join(self.operands[: self.results])) + carry

    @property
    def reads(self) -> list[str]:
        first = 0 if _ACCUMULATES.match(self.opcode) else self.results
        carry = [CARRY] if self.operation in ("addc", "subc", "madc") else []
        return NAME.findall(" ".join((self.guard, *self.operands[first:]))) + carry

    @property
    def has_effect(self) -> bool:
        """Beyond the registers that it writes."""
        return not self.results or bool(_HAS_EFFECT.match(self.opcode))

    def renamed(self, new_name: Callable[[str], str]) -> "Instruction":
        guard, *operands = (
            NAME.sub(lambda name: new_name(name[0]), part) for part in (self.guard, *self.operands)
        )
        return Instruction(guard, self.opcode, tuple(operands))


@functools.lru_cache(1 << 16)
def instruction_of(text: str) -> Instruction:
    parts = _INSTRUCTION.fullmatch(text)
    assert parts
    return Instruction(parts[1] or "", parts[2], tuple(split_list(parts[3])))


def split_list(text: str) -> Iterator[str]:
    """At the commas that no brackets enclose."""
    depth = start = 0
    for mark in re.finditer(r"[][{}(),]", text):
        depth += (mark[0] in "[{(") - (mark[0] in "]})")
        if mark[0] == "," and not depth:
            yield text[start : mark.start()].strip()
            start = mark.end()
    if text:
        yield text[start:].strip()


def statements_in(text: str) -> list[Statement]:
    """A call and the block that passes its arguments are one statement, as none works alone."""
    statements: list[Statement] = []
    scope: tuple[int, ...] = ()
    for match in _STATEMENT.finditer(_COMMENT.sub(lambda m: m[1] or " ", text).rstrip()):
        kind, words = _KINDS[match.lastgroup], match[0].strip()
        if not words.startswith(".section"):
            words = _SPACE.sub(lambda m: m[1] or " ", words)
        if kind == "close" and scope:
            opener, scope = scope[-1], scope[:-1]
            inside = statements[opener:]
            if scope and any(_passes_arguments(one, opener) for one in inside):
                del statements[opener:]
                kind, words = "call", "\n".join([*(one.text for one in inside), words])
        statements.append(Statement(kind, words, scope))
        if kind == "open":
            scope = (*scope, len(statements) - 1)
            if len(scope) > DEEPEST:
                raise UserError(f"the PTX has blocks nested deeper than the limit of {DEEPEST}")
    return statements


def _passes_arguments(statement: Statement, block: int) -> bool:
    return statement.scope[-1:] == (block,) and statement.text.startswith(".param")


def laid_out(text: str) -> str:
    """One statement a line, without comments."""
    lines: list[str] = []
    after_header = False
    for kind, words, scope in statements_in(text):
        if kind == "open" and after_header:
            lines[-1] += " {"
        else:
            indent = "  " * (len(scope) - (kind == "label"))
            lines += (indent + line for line in words.split("\n"))
        after_header = kind == "header"
    return "".join(f"{line}\n" for line in lines)
