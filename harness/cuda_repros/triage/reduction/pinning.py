"""Ties a program's check to the one wrong value that it reports.

A kernel and the host code that checks it can only shrink together, which no single edit does. Once
the check compares one element with a constant, the host's copy of the computation is dead code.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cuda_repros.build.processes import in_parallel
from cuda_repros.triage.reduction.edits import one_iteration
from cuda_repros.triage.reduction.outline import Outline, Unit, replacement
from cuda_repros.triage.reduction.search import Search, size_of

_NUMBER = re.compile(r"(?<![\w.])(-?\d+\.\d+(?:e[-+]?\d+)?|0x[\da-f]+|-?[\da-f]+)(?!\w)", re.I)
_MOST_NUMBERS = 8
_FIRST_DIFFERENCE = Path(__file__).with_name("first_difference.h")
_PRINTS = frozenset(["printf", "fprintf", "cout", "cerr"])
_BESIDE_A_COMPARISON = frozenset([*"(),;?:={}", "&&", "||", "return", "+=", "|=", "&="])


def pin(search: Search) -> None:
    numbers = numbers_in(f"{search.oracle.said(search.text)} {_first_differences(search)}")
    while _take_one(search, _loops(Outline(search.text), numbers)):
        pass
    outline = Outline(search.text)
    wanted = {
        outline.edited(replacement(side, number)): (side, number, rest)
        for rest, *sides in _comparisons(outline)
        for side, number in itertools.product(sides, numbers)
    }
    if pinned := _take_one(search, wanted):
        _take_one(search, _in_the_message_too(outline, *wanted[pinned]))
        search.confirm()
        search.oracle.hold_values(search.text)


def _take_one(search: Search, texts: Iterable[str]) -> str | None:
    by_size = sorted(set(texts), key=size_of)
    search.test(by_size)
    return next(filter(search.accept, by_size), None)


def _first_differences(search: Search) -> str:
    """Not every program says which element is wrong, so each comparison is made to tell."""
    outline, texts = Outline(search.text), []
    for _, left, right in _comparisons(outline):
        whole, is_equality = range(left.start, right.stop), outline.words[left.stop] == "=="
        sides = f"{outline.text(left)}, {outline.text(right)}"
        noted = f"reduce_note({outline.text(whole)}, {int(is_equality)}, {sides})"
        texts.append(_FIRST_DIFFERENCE.read_text() + outline.edited(replacement(whole, noted)))
    printed = dict(in_parallel(search.oracle.printed, texts, search.jobs))
    return " ".join(
        re.findall(r"REDUCE_DIFFERENCE (.*)", "\n".join(map(printed.__getitem__, texts)))
    )


def numbers_in(line: str) -> list[str]:
    """As C++ literals. Digits that can only be hexadecimal are taken for that."""
    literals = []
    for word in _NUMBER.findall(line):
        if re.fullmatch(r"-?(0|[1-9]\d*)|0[xX]\w+|.*\..*", word):
            literals.append(word)
        elif re.search(r"\d", word) or len(word) >= 4:
            literals.append(f"0x{word.removeprefix('-')}")
    return list(dict.fromkeys(literals))[:_MOST_NUMBERS]


def _reporting(outline: Outline) -> list[Unit]:
    """The host's functions that print, themselves or through others."""
    functions = [
        unit
        for unit in outline.walk()
        if unit.place != "block"
        and any(child.place == "block" for child in unit.children)
        and not {"__global__", "__device__"} & _words(outline, unit.span)
    ]
    names, found = set(_PRINTS), list[Unit]()
    while more := [f for f in functions if f not in found and names & _words(outline, f.span)]:
        found += more
        names.update(outline.words[at] for function in more for at in function.declared)
    return found


def _words(outline: Outline, span: range) -> set[str]:
    return set(outline.words[span.start : span.stop])


def _loops(outline: Outline, numbers: Sequence[str]) -> Iterator[str]:
    functions = _reporting(outline)
    reports = _PRINTS | {outline.words[at] for function in functions for at in function.declared}
    for function in functions:
        for unit in outline.walk(function.children):
            checks = (reports | {"==", "!="}) & _words(outline, unit.span)
            if outline.words[unit.span.start] == "for" and checks:
                indices = (number for number in numbers if number.isdigit())
                edits = (one_iteration(outline, unit, index) for index in indices)
                yield from map(outline.edited, filter(None, edits))


def _comparisons(outline: Outline) -> Iterator[tuple[range, range, range]]:
    """The rest of the function, and the two sides, of each == and != that could be the check."""
    for function in _reporting(outline):
        body = outline.inside(function.bodies[-1])
        for at in (at for at in body if outline.words[at] in ("==", "!=")):
            left, right = _operand(outline, at, -1), _operand(outline, at, 1)
            if all(_varies(_words(outline, side)) for side in (left, right)):
                yield range(left.start, body.stop), left, right


def _varies(words: set[str]) -> bool:
    return any(map(str.isidentifier, words - {"cudaSuccess", "nullptr", "NULL"}))


def _in_the_message_too(outline: Outline, side: range, number: str, rest: range) -> Iterator[str]:
    """Under each suffix, as the constant has to fit the message's format."""
    for suffix in ("", "L", "LL"):
        edit: dict[int, str] = {}
        for place in _occurrences(outline, side, rest):
            edit |= replacement(place, number + suffix)
        yield outline.edited(edit | replacement(side, number))


def _operand(outline: Outline, operator: int, direction: int) -> range:
    at = operator + direction
    while at in outline.everything:
        partner = outline.partner.get(at, at)
        encloses = (partner - at) * direction > 0
        if not encloses and outline.words[at] in _BESIDE_A_COMPARISON:
            break
        at = (partner if encloses else at) + direction
    return range(operator + 1, at) if direction > 0 else range(at + 1, operator)


def _occurrences(outline: Outline, expression: range, within: range) -> list[range]:
    words = outline.words[expression.start : expression.stop]
    return [
        range(at, at + len(words))
        for at in within
        if outline.words[at : at + len(words)] == words
        and not outline.is_member(at)
        and outline.word(at + len(words)) not in (".", "->", "[", "(")
    ]
