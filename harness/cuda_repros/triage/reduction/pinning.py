"""Ties a program's check to the one wrong value that it reports.

A kernel and the host code that checks it can only shrink together, which no single edit does. Once
the check compares one element with a constant, the host's copy of the computation is dead code.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from cuda_repros.triage.reduction.edits import one_iteration
from cuda_repros.triage.reduction.outline import Edit, Outline, Unit, replacement
from cuda_repros.triage.reduction.search import Search, size_of

_NUMBER = re.compile(r"(?<![\w.])(-?\d+\.\d+(?:e[-+]?\d+)?|0x[\da-f]+|-?[\da-f]+)(?!\w)", re.I)
_MOST_NUMBERS = 6
_PRINTS = frozenset(["printf", "fprintf", "cout", "cerr"])
_BESIDE_A_COMPARISON = frozenset([*"(),;?:={}", "&&", "||", "return", "+=", "|=", "&="])


def pin(search: Search) -> None:
    while _take_one(search, _loops):
        pass
    if _take_one(search, _wanted_values):
        search.oracle.hold_values(search.text)


def _take_one(search: Search, propose: Callable[[Outline, list[str]], Iterator[Edit]]) -> bool:
    outline = Outline(search.text)
    numbers = numbers_in(search.oracle.said(search.text))
    texts = sorted({outline.edited(edit) for edit in propose(outline, numbers)}, key=size_of)
    search.test(texts)
    return any(map(search.accept, texts))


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


def _loops(outline: Outline, numbers: Sequence[str]) -> Iterator[Edit]:
    functions = _reporting(outline)
    reports = _PRINTS | {outline.words[at] for function in functions for at in function.declared}
    for function in functions:
        for unit in outline.walk(function.children):
            checks = (reports | {"==", "!="}) & _words(outline, unit.span)
            if outline.words[unit.span.start] == "for" and checks:
                indices = (number for number in numbers if number.isdigit())
                yield from filter(None, (one_iteration(outline, unit, at) for at in indices))


def _wanted_values(outline: Outline, numbers: Sequence[str]) -> Iterator[Edit]:
    for function in _reporting(outline):
        body = outline.inside(function.bodies[-1])
        for at in (at for at in body if outline.words[at] in ("==", "!=")):
            sides = (_operand(outline, at, -1), _operand(outline, at, 1))
            if all(any(map(str.isidentifier, _words(outline, side))) for side in sides):
                for side in sides:
                    places = _occurrences(outline, side, range(at - len(sides[0]), body.stop))
                    for number in numbers:
                        edits = (replacement(place, number) for place in places)
                        yield {at: new for edit in edits for at, new in edit.items()}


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
