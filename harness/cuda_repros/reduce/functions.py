"""Edits that change a function and its calls together."""

import itertools
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

from cuda_repros.reduce.draft import Edit, deletion, replacement
from cuda_repros.reduce.edits import as_operand, without_item
from cuda_repros.reduce.outline import Outline, Unit


@dataclass(frozen=True)
class Call:
    span: range  # From the function's name to the closing parenthesis.
    arguments: list[range]


@dataclass(frozen=True)
class Function:
    unit: Unit
    parameters: list[range]
    calls: list[Call]

    @property
    def rest(self) -> range:
        """What follows the parameters."""
        return range(self.parameters[-1].stop, self.unit.span.stop)


def _functions(outline: Outline) -> Iterator[Function]:
    for unit in outline.walk():
        if unit.place == "block" or not unit.declared:
            continue
        name = unit.declared[0]
        if outline.word(name + 1) != "(" or name + 1 not in outline.partner:
            continue
        calls = []
        for at in outline.uses(outline.words[name], outline.everything):
            opener = outline.after_arguments(at)
            opener = outline.after(opener) if outline.word(opener) == "<<<" else opener
            if outline.word(opener) == "(" and opener in outline.partner:
                arguments = outline.split(outline.inside(opener))
                calls.append(Call(range(at, outline.after(opener)), arguments))
        yield Function(unit, outline.split(outline.inside(name + 1)), calls)


def _uses_of_parameter(outline: Outline, function: Function, number: int) -> list[int]:
    declarator = next(iter(outline.split(function.parameters[number], "=")), range(0))
    names = [at for at in outline.level(declarator) if outline.words[at].isidentifier()]
    uses = outline.uses(outline.words[names[-1]], function.rest) if names[1:] else []
    return [at for at in uses if not outline.is_member(at)]


def parameters(outline: Outline) -> Iterator[Edit]:
    """Drops those that are unused, or that every call gives the same constant."""
    for function in _functions(outline):
        each = {}
        for number in reversed(range(len(function.parameters))):
            given = [call.arguments[number] for call in function.calls if call.arguments[number:]]
            values = {outline.text(argument) for argument in given}
            constant = len(values) == 1 and len(given[0]) == 1 and not min(values).isidentifier()
            uses = _uses_of_parameter(outline, function, number)
            if constant or not uses:
                each[number] = {at: min(values) for at in uses}
        singly = [[number] for number in each]
        for numbers in [list(each), *singly] if len(each) > 1 else singly:
            edit = {at: value for number in numbers for at, value in each[number].items()}
            for items in (function.parameters, *(call.arguments for call in function.calls)):
                edit |= _without_items(items, numbers)
            yield edit


def _without_items(items: list[range], numbers: list[int]) -> dict[int, str]:
    edit: dict[int, str] = {}
    for number in (number for number in numbers if number < len(items)):
        leads = all(earlier in numbers for earlier in range(number))
        edit |= without_item(items[number:], 0) if leads else without_item(items, number)
    return edit


def inlined_calls(outline: Outline) -> Iterator[Edit]:
    """Puts a function's body where it is called."""
    statements = [unit for unit in outline.walk() if unit.place == "block"]
    for function in _functions(outline):
        unit = function.unit
        if len(unit.bodies) != 1 or not function.calls:
            continue
        edit = deletion(unit.span)
        for call in function.calls:
            around = [statement for statement in statements if call.span.start in statement.span]
            pasted = _pasted(outline, function, call, around[-1] if around else None)
            if not pasted:
                break
            edit |= pasted
        else:
            yield edit


def _pasted(outline: Outline, function: Function, call: Call, statement: Unit | None) -> Edit:
    unit = function.unit
    launched = any(outline.words[at] == "<<<" for at in outline.level(call.span))
    if launched or call.span.start in unit.span or len(call.arguments) != len(function.parameters):
        return {}
    span, bound = call.span, _renamed_locals(outline, function)
    prologue = _bind_arguments(outline, function, call, bound)
    if outline.is_member(span.start):
        start = _start_of_object(outline, span.start - 1)
        bound |= _members_of(outline, unit, outline.text(range(start, span.start)))
        span = range(start, span.stop)
    body = outline.inside(unit.bodies[0])
    returns = outline.uses("return", body)
    last = unit.children[-1] if unit.children else None
    guards = [child for child in unit.children if _is_guard(outline, child)]
    if len(returns) == len(guards):
        for guard in guards:
            condition = outline.text(outline.inside(guard.span.start + 1), bound)
            bound |= replacement(guard.span, f"if (!({condition})) {{")
        alone = statement and statement.span == range(span.start, span.stop + 1)
        text = prologue + outline.text(body, bound) + "}" * len(guards)
        return replacement(statement.span, text) if statement and alone else {}
    if last is None or returns != [last.span.start] or not outline.returns_value(last):
        return {}
    value = as_operand(outline, range(last.span.start + 1, last.span.stop - 1), bound)
    edit = replacement(span, value)
    if before := prologue + outline.text(range(body.start, last.span.start), bound):
        if statement is None:
            return {}
        first = statement.span.start
        edit[first] = f"{before}\n{edit.get(first, outline.words[first])}"
    return edit


def _is_guard(outline: Outline, statement: Unit) -> bool:
    """`if (...) return;`"""
    words = [outline.words[at] for at in outline.level(statement.span)]
    return words == ["if", "(", "return", ";"] and statement.span.start + 1 in outline.partner


def _unused_name(outline: Outline, name: str) -> str:
    names = (f"{name.rstrip(string.digits)}{number}" for number in itertools.count(2))
    return next(name for name in names if name not in outline.words)


def _renamed_locals(outline: Outline, function: Function) -> dict[int, str]:
    """Those whose name is in use elsewhere, and so perhaps in the caller."""
    renamed: dict[int, str] = {}
    span = function.unit.span
    for at in (at for local in function.unit.children for at in local.declared):
        name = outline.words[at]
        if any(use not in span for use in outline.uses(name, outline.everything)):
            places = [use for use in outline.uses(name, span) if not outline.is_member(use)]
            renamed |= dict.fromkeys([at, *places], _unused_name(outline, name))
    return renamed


def _bind_arguments(outline: Outline, function: Function, call: Call, bound: dict[int, str]) -> str:
    """Adds them to `bound`. Returns declarations for those that must be evaluated only once."""
    prologue = ""
    loops = any(outline.uses(word, function.unit.span) for word in ("for", "while"))
    for number, argument in enumerate(call.arguments):
        uses, value = _uses_of_parameter(outline, function, number), as_operand(outline, argument)
        if uses and re.search(r"\w\(", value) and (loops or uses[1:]):
            name = _unused_name(outline, outline.words[uses[0]])
            prologue, value = f"{prologue}auto&& {name} = {outline.text(argument)};\n", name
        bound |= dict.fromkeys(uses, value)
    return prologue


def _start_of_object(outline: Outline, dot: int) -> int:
    at = dot
    while outline.word(at) in (".", "->"):
        at -= 1
        while outline.word(at) in (")", "]") and at in outline.partner:
            at = outline.partner[at] - 1
        at -= 1
    return max(at + 1, 0)


def _members_of(outline: Outline, method: Unit, prefix: str) -> dict[int, str]:
    """Spells out the object in a method's body."""
    siblings = next((unit.children for unit in outline.walk() if method in unit.children), [])
    names = {outline.name(at) for sibling in siblings for at in sibling.declared}
    return {
        at: prefix + name
        for name in names
        for at in outline.uses(name, outline.inside(method.bodies[0]))
        if not outline.is_member(at)
    }
