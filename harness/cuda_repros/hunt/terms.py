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
    r"(?:@!?(?P<guard>[%\w$]+)\s+)?(?<![.\w$%])(?P<opcode>[a-z][\w.:]*)\s+(?P<operands>[^;]*);"
)
_DECLARATION_OR_LABEL = re.compile(
    r"(?<![\w%])\.(reg|local|shared|pragma|loc)\b[^;\n]*;?|[$\w]+:\s"
)
_REGISTER = re.compile(r"(?<![\w.])[%A-Za-z_][\w$]*")
_TYPE = re.compile(r"[bsuf]\d+(x2)?|bf16(x2)?|pred|e\dm\dx2")
_SILENT = {"mov", "cvta", "ld", "st", "bra", "ret", "call"}
_SYNONYMS = {"setp": "compare", "set": "compare", "selp": "select", "fma": "mad", "mad": "mad"}
_TELLING = {"sat", "cc", "hi", "wide", "relu", "xorsign", "const", "shared", "local"}
_COMMON = {"add", "sub", "and", "or", "xor", "shl", "shr", "compare", "select", "cvt", "pack"}


class _Instruction(NamedTuple):
    words: list[str]
    written: set[str]
    read: set[str]
    sources: str


def terms_of_kernels(ptx: str) -> list[Terms]:
    """Those of a function that a kernel calls are counted as its own."""
    functions, *kernels = re.split(r"\.entry\b", without_comments(ptx))
    return [
        frozenset(term for one in _needed(functions + kernel) for term in _terms_of(one))
        for kernel in kernels
    ]


def weight(term: str) -> float:
    """An operation that is in most kernels says little, and its type adds less."""
    stem, _, detail = term.partition(" ")
    if detail in _TELLING:
        return 2
    return (1 if stem.removeprefix("float-") in _COMMON else 3) * (0.5 if detail else 1)


def total(terms: Terms) -> float:
    return sum(map(weight, terms))


def likeness(first: Terms, second: Terms) -> float:
    """From 0 to 1."""
    return total(first & second) / (total(first | second) or 1)


def _instructions(code: str) -> Iterator[_Instruction]:
    for found in _INSTRUCTION.finditer(_DECLARATION_OR_LABEL.sub(" ", code.partition("{")[2])):
        words, operands = found["opcode"].split("."), re.sub(r"\[.*?\]", "", found["operands"])
        target, sources = "", operands
        if words[0] not in ("st", "bra", "red"):
            target, sources = re.findall(r"^\s*(\{.*?\}|[^,]*)(.*)", operands, re.DOTALL)[0]
        written = set(_REGISTER.findall(target))
        read = {*_REGISTER.findall(sources), found["guard"] or "_"} - {"_"}
        if ("cc" in words and words[0] != "st") or words[0] in ("addc", "subc", "madc"):
            written |= {"carry"} if "cc" in words else set()
            read |= {"carry"} if words[0].endswith("c") else set()
        if found["guard"]:
            words.append("guarded")
        yield _Instruction(words, written, read, sources if "{" not in target else "{")


def _needed(code: str) -> list[_Instruction]:
    left, needed = list(_instructions(code)), []
    wanted: set[str] = set()
    while more := [
        one for one in left if not one.written or one.written & wanted or one.words[0] == "atom"
    ]:
        needed += more
        left = [one for one in left if one not in more]
        wanted = wanted.union(*(one.read for one in more))
    return needed


def _terms_of(instruction: _Instruction) -> Iterator[str]:
    stem, *modifiers = instruction.words
    types = [word for word in modifiers if _TYPE.fullmatch(word)]
    if "guarded" in modifiers:
        yield "select"
    if stem == "mov" and "{" in instruction.sources:
        yield "pack"
    if stem in _SILENT or "pred" in types:
        yield from (f"memory {word}" for word in modifiers if word in _TELLING)
        return
    if stem == "sub" and re.match(r",\s*0\s*,", instruction.sources):
        stem = "neg"
    stem = _SYNONYMS.get(stem, stem)
    if stem == "select":
        yield stem
        return
    if any(name[0] in "fe" or name.startswith("bf") for name in types):
        stem = f"float-{stem}"
    yield stem
    yield from (f"{stem} {word}" for word in modifiers if word in _TELLING)
    yield from (f"{stem} {re.sub('^[bsu](?=[0-9])', '', name)}" for name in types)
