"""Edits that do away with a class or a template, and change its uses to match."""

import itertools
from collections.abc import Iterator

from cuda_repros.reduce.draft import Edit, deletion, replacement
from cuda_repros.reduce.edits import as_operand
from cuda_repros.reduce.outline import Outline, Unit


def instantiated_templates(outline: Outline) -> Iterator[Edit]:
    """Where every use spells out the same arguments."""
    for unit in outline.walk():
        opener = unit.span.start + 1
        if outline.words[opener - 1] != "template" or opener not in outline.partner:
            continue
        uses = [
            at for one in unit.declared[:1] for at in outline.uses(outline.name(one), unit.scope)
        ]
        lists = [at + 1 for at in uses if outline.word(at + 1) == "<" and at + 1 in outline.partner]
        outside = [at for at in lists if at not in unit.span]
        if len({outline.text(outline.inside(at)) for at in outside}) != 1:
            continue
        edit = deletion(range(opener - 1, outline.after(opener)))
        parameters = outline.split(outline.inside(opener))
        for parameter, given in zip(
            parameters, outline.split(outline.inside(outside[0])), strict=False
        ):
            name = outline.words[next(iter(outline.split(parameter, "=")), parameter)[-1]]
            places = outline.uses(name, range(outline.after(opener), unit.span.stop))
            edit |= dict.fromkeys(places, outline.text(given))
        edit |= deletion(*(range(at, outline.after(at)) for at in lists))
        naming = (one for one in outline.walk() if any(at in one.span for at in outside))
        yield edit | deletion(*(one.span for one in naming if _is_instantiation(outline, one)))


def _is_instantiation(outline: Outline, unit: Unit) -> bool:
    return outline.words[unit.span.start] == "template" and outline.word(unit.span.start + 1) != "<"


def split_objects(outline: Outline) -> Iterator[Edit]:
    """Turns each object of a class that has no methods left into a variable for each member."""
    locals_at = {
        unit.declared[0] - 1: unit
        for unit in outline.walk()
        if unit.place == "block" and len(unit.declared) == 1
    }
    for unit in outline.walk():
        members = unit.children
        if len(unit.declared) != 1 or not members or members[0].place != "class":
            continue
        name = outline.name(unit.declared[0])
        fields = [member for member in members if _is_field(outline, member)]
        others = [member for member in members if member not in fields]
        uses = [at for at in outline.uses(name, unit.scope) if at not in unit.span]
        if others[1:] or not uses or not all(at in locals_at for at in uses):
            continue
        record = _Record(outline, name, fields, others[0] if others else None)
        edits = [record.split(locals_at[at]) for at in uses]
        if all(edits):
            yield deletion(unit.span) | {at: new for edit in edits for at, new in edit.items()}


def joined_fields(outline: Outline) -> Iterator[Edit]:
    """`int a; int b;` becomes `int a, b;`, for members that are there only for the layout."""
    edit: dict[int, str] = {}
    for unit in outline.walk():
        fields = [one for one in unit.children if one.place == "class" and _is_field(outline, one)]
        for first, second in itertools.pairwise(fields):
            types = [outline.words[one.span.start : one.declared[0]] for one in (first, second)]
            is_plain = all(word.isidentifier() or word == "::" for word in types[0])
            adjacent = first.span.stop == second.span.start
            if adjacent and types[0] == types[1] and is_plain and not first.bodies + second.bodies:
                edit |= replacement(range(first.span[-1], second.declared[0]), ",")
    yield edit


def _is_field(outline: Outline, member: Unit) -> bool:
    return bool(member.declared) and outline.word(member.declared[0] + 1) != "("


class _Record:
    def __init__(
        self, outline: Outline, name: str, fields: list[Unit], constructor: Unit | None
    ) -> None:
        self._outline, self._name, self._constructor = outline, name, constructor
        self._fields = {at: field for field in fields for at in field.declared}

    def split(self, variable: Unit) -> Edit:
        outline, at = self._outline, variable.declared[0]
        names = {
            outline.words[one]: f"{outline.words[at]}_{outline.words[one]}" for one in self._fields
        }
        edit: dict[int, str] = {}
        for use in outline.uses(outline.words[at], range(variable.span.stop, variable.scope.stop)):
            if outline.word(use + 1) != "." or outline.word(use + 2) not in names:
                return {}
            edit |= replacement(range(use, use + 3), names[outline.words[use + 2]])
        opener = at + 1 + (outline.word(at + 1) == "=")
        given = outline.split(outline.inside(opener)) if opener in outline.partner else []
        values, body = self._construction([as_operand(outline, one) for one in given], names)
        declarations = (self._declaration(one, names, values) for one in self._fields)
        return edit | replacement(variable.span, "\n".join([*declarations, body]).strip())

    def _construction(self, given: list[str], names: dict[str, str]) -> tuple[dict[str, str], str]:
        """The first value of each member that gets one, and the statements that follow."""
        outline, constructor = self._outline, self._constructor
        level = list(outline.level(constructor.span)) if constructor else []
        groups = [at for at in level if outline.words[at] in "({" and at in outline.partner]
        if not constructor or not groups[1:]:
            return dict(zip(names, given, strict=False)), ""
        parameters = (outline.words[one[-1]] for one in outline.split(outline.inside(groups[0])))
        meanings = names | dict(zip(parameters, given, strict=False))
        bound = {
            at: meanings[outline.words[at]]
            for at in constructor.span
            if outline.words[at] in meanings and not outline.is_member(at)
        }
        texts = {
            outline.words[at - 1]: outline.text(outline.inside(at), bound) for at in groups[1:-1]
        }
        return texts, outline.text(outline.inside(groups[-1]), bound)

    def _declaration(self, at: int, names: dict[str, str], values: dict[str, str]) -> str:
        outline, field = self._outline, self._fields[at]
        name = outline.words[at]
        kind = outline.text(range(field.span.start, field.declared[0]))
        rest = next(iter(outline.split(range(at, field.span.stop - 1))), range(0))[1:]
        if name in values:
            return f"{kind} {names[name]}({values[name]});"
        return f"{kind} {names[name]} {outline.text(rest)};"
