"""Edits that need no knowledge of functions: branches, wrappers, variables, operands and lists."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from cuda_repros.reduce.draft import Edit, deletion, replacement
from cuda_repros.reduce.outline import CONDITIONAL, CONTROL, Outline, Unit

# Weakest first.
_PRECEDENCE = (
    ("||",),
    ("&&",),
    ("|", "^", "&"),
    ("==", "!=", "<", ">", "<=", ">="),
    ("<<", ">>"),
    ("+", "-"),
    ("*", "/", "%"),
)
_ASSIGNS = re.compile(r"([-+*/%&|^]|<<|>>)?=")
_SPECIFIERS = ("inline", "static", "explicit", "const", "constexpr", "override", "__restrict__")
# A message without its values, or a copy of one byte of an int, only puzzles the reader.
_KEEPS_ITS_ARGUMENTS = re.compile(r"f?printf|memcpy|cudaM(alloc|emcpy|emset)\w*")
_WIDEST_SLICE = 20
_LONGEST_LIST = 8  # A longer one is data, and costs a test for each item.
_OBJECT_MACRO = re.compile(r"#\s*define\s+\w+\s+(.*)", re.DOTALL)


def include_guards(outline: Outline) -> Iterator[Edit]:
    """All at once, as inlined headers bring many."""
    guards: dict[str, tuple[int, ...]] = {}
    for group in sorted(conditionals(outline)):
        name = re.fullmatch(r"#\s*ifndef\s+(\w+)", outline.words[group[0]])
        defined = name and re.match(rf"#\s*define\s+{name[1]}\b", outline.word(group[0] + 1))
        if name and defined and len(group) == 2:
            guards.setdefault(name[1], tuple(group))
    yield deletion(*guards.values())


def branches(outline: Outline) -> Iterator[Edit]:
    """Keeps one branch of an #if, or none."""
    for group in sorted(conditionals(outline)):
        yield deletion(range(group[0], group[-1] + 1))
        for opener, closer in itertools.pairwise(group):
            yield deletion(range(group[0], opener + 1), range(closer, group[-1] + 1))


def conditionals(outline: Outline) -> Iterator[list[int]]:
    opened: list[list[int]] = []
    for at, word in enumerate(outline.words):
        kind = CONDITIONAL.match(word)
        if kind and kind[1] == "if":
            opened.append([at])
        elif kind and opened:
            opened[-1].append(at)
            if kind[1] == "endif":
                yield opened.pop()


def macros(outline: Outline) -> Iterator[Edit]:
    """Expands a constant everywhere, or replaces every CHECK(call) by the call."""
    for unit in outline.walk():
        if unit.declared and outline.words[unit.span.start][0] == "#":
            uses = outline.uses(outline.name(unit.span.start), outline.everything)
            uses = [at for at in uses if at not in unit.span]
            if any(outline.words[at][0] == "#" for at in uses):
                continue
            if body := _OBJECT_MACRO.fullmatch(outline.words[unit.span.start]):
                yield deletion(unit.span) | dict.fromkeys(uses, body[1].replace("\\\n", " "))
            elif all(at + 1 in outline.partner for at in uses):
                yield deletion(unit.span, *((at, at + 1, outline.partner[at + 1]) for at in uses))


def namespaces(outline: Outline) -> Iterator[Edit]:
    for unit in outline.walk():
        if unit.is_namespace and unit.bodies:
            yield _keeping(unit.span, outline.inside(unit.bodies[0])) | _unqualified(outline, unit)


def wrappers(outline: Outline) -> Iterator[Edit]:
    """Replaces a block, loop or `if` by what is in it."""
    for unit in outline.walk():
        first = outline.words[unit.span.start]
        if first == "{" and unit.bodies:
            yield _keeping(unit.span, outline.inside(unit.bodies[0]))
        elif first in ("if", "for", "while", "do", "switch", "try"):
            yield from _bodies(outline, unit)


def _keeping(span: range, kept: range) -> dict[int, str]:
    return deletion(range(span.start, kept.start), range(kept.stop, span.stop))


def _unqualified(outline: Outline, namespace: Unit) -> dict[int, str]:
    edit: dict[int, str] = {}
    for at in outline.uses(outline.word(namespace.bodies[0] - 1), outline.everything):
        if outline.word(at + 1) == "::":
            edit |= deletion((at, at + 1))
        elif outline.word(at - 2) == "using":
            edit |= deletion(range(at - 2, at + 2))
    return edit


def _bodies(outline: Outline, unit: Unit) -> Iterator[Edit]:
    if outline.words[unit.span.start] == "for":
        yield _first_iteration(outline, unit)
        return
    level = list(outline.level(unit.span))
    header = next((at for at in level[1:3] if outline.words[at] == "("), None)
    start = outline.after(header) if header in outline.partner else unit.span.start + 1
    other = next((at for at in level if outline.words[at] == "else"), unit.span.stop)
    for body in filter(None, (range(start, other), range(other + 1, unit.span.stop))):
        yield _keeping(unit.span, _unbraced(outline, body))
    yield deletion(range(other, unit.span.stop))


def _unbraced(outline: Outline, body: range) -> range:
    braced = outline.word(body.start) == "{" and body.start in outline.partner
    return outline.inside(body.start) if braced else body


def _first_iteration(outline: Outline, loop: Unit) -> Edit:
    """A `for` loop's body, with its counter at its first value."""
    opener = loop.span.start + 1
    if outline.word(opener) != "(" or opener not in outline.partner:
        return {}
    header = outline.inside(opener)
    body = _unbraced(outline, range(outline.after(opener), loop.span.stop))
    edit = _keeping(loop.span, body)
    sides = outline.split(next(iter(outline.split(header, ";")), header), "=")
    if len(sides) != 2:
        return edit
    edit |= dict.fromkeys(
        (at for at in outline.uses(outline.words[sides[0][-1]], body) if not outline.is_member(at)),
        as_operand(outline, sides[1]),
    )
    if {"break", "continue"} & set(outline.words[body.start : body.stop]):
        last = loop.span.stop - 1
        edit[last] = f"{edit.get(last, outline.words[last])} }} while (0);"
        edit[loop.span.start] = "do {"
    return edit


def as_operand(outline: Outline, span: range, edit: Edit | None = None) -> str:
    """Its text, in parentheses where an operator beside it could pull it apart."""
    words = [outline.words[at] for at in outline.level(span) if at not in outline.partner]
    tight = all(re.match(r"[\w\"'.]|::|->", word) for word in words)
    return outline.text(span, edit) if tight else f"({outline.text(span, edit)})"


def unused_declarations(outline: Outline) -> Iterator[Edit]:
    for unit in outline.walk():
        declares = unit.declared or (unit.place != "block" and not unit.is_namespace)
        if declares and not is_main(outline, unit) and not outline.is_used(unit):
            yield unit.removal


def statements(outline: Outline) -> Iterator[Edit]:
    return (unit.removal for unit in outline.walk() if unit.place == "block" and not unit.declared)


def is_main(outline: Outline, unit: Unit) -> bool:
    return any(outline.words[at] == "main" for at in unit.declared)


def slices(outline: Outline) -> Iterator[Edit]:
    """Deletes a name's declarations together with every statement that depends on them."""
    innermost = {at: unit for unit in outline.walk() for at in unit.span}
    declared: dict[str, list[Unit]] = defaultdict(list)
    for unit in outline.walk():
        for at in unit.declared[:1]:
            declared[outline.name(at)].append(unit)
    for units in declared.values():
        going = list(units)
        for unit in going:
            if unit.stub or unit.is_namespace or is_main(outline, unit) or going[_WIDEST_SLICE:]:
                break
            uses = (
                at for one in unit.declared for at in outline.uses(outline.name(one), unit.scope)
            )
            users = dict.fromkeys(innermost[at] for at in uses if at in innermost)
            going += [user for user in users if user not in going]
        else:
            if len(going) > len(units):
                yield deletion(*(unit.span for unit in going))


def variables(outline: Outline) -> Iterator[Edit]:
    """Puts a constant's or an alias's definition where it is used."""
    functions = {
        outline.words[at] for unit in outline.walk() if unit.bodies for at in unit.declared
    }
    for unit in outline.walk():
        if len(unit.declared) != 1 or unit.children:
            continue
        name = unit.declared[0]
        value = range(name + 2, unit.span.stop - 1)
        uses = outline.uses(outline.name(name), range(unit.span.stop, unit.scope.stop))
        uses = [at for at in uses if not outline.is_member(at)]
        changed = any(
            _ASSIGNS.fullmatch(outline.word(at + 1))
            or {"++", "--"} & {outline.word(at - 1), outline.word(at + 1)}
            or outline.words[at][0] == "#"
            for at in uses
        )
        # A call must not move into a loop, or be repeated.
        calls = any(outline.words[at] in functions for at in value)
        moves = len(uses) > 1 or any(
            outline.words[at] in CONTROL for at in range(name, max(uses, default=0))
        )
        if (
            outline.word(name + 1) == "="
            and value
            and uses
            and not changed
            and not (calls and moves)
        ):
            is_alias = outline.words[unit.span.start] == "using"
            text = outline.text(value) if is_alias else as_operand(outline, value)
            yield deletion(unit.span) | dict.fromkeys(uses, text)


def operands(outline: Outline) -> Iterator[Edit]:
    """Replaces an expression by a part of it, or by a constant where that frees a declaration."""
    declared = {outline.name(at) for unit in outline.walk() for at in unit.declared}
    for span in _expressions(outline):
        named = any(outline.words[at] in declared for at in span)
        if named and outline.words[span.start] != "{":
            yield replacement(span, "1")
        yield from _parts(outline, span)


def _expressions(outline: Outline) -> Iterator[range]:
    """Outermost first: initialisers, returned values, conditions, arguments and subscripts."""
    for unit in outline.walk():
        level = list(outline.level(unit.span))
        starts = [
            at + 1
            for at in level
            if outline.words[at] == "return"
            or (_ASSIGNS.fullmatch(outline.words[at]) and outline.word(at - 1) != "operator")
        ]
        if starts and starts[0] < level[-1] and not unit.bodies and outline.words[level[-1]] == ";":
            yield range(starts[0], level[-1])
        own = range(unit.span.start, unit.bodies[0] if unit.bodies else unit.span.stop)
        words = outline.words[own.start : own.stop]
        if unit.place == "block" and not any(map(_KEEPS_ITS_ARGUMENTS.fullmatch, words)):
            for at in own:
                if outline.words[at] in ("(", "[", "{") and at in outline.partner:
                    is_header = outline.word(at - 1) == "for"
                    yield from () if is_header else outline.split(outline.inside(at))
                elif outline.words[at] == "<<<" and at in outline.partner:
                    yield from outline.split(range(at + 1, outline.partner[at] - 2))


def _parts(outline: Outline, span: range) -> Iterator[Edit]:
    level = list(outline.level(span))
    words = [outline.words[at] for at in level]
    if "?" in words and ":" in words[words.index("?") :]:
        question = words.index("?")
        colon = level[words.index(":", question)]
        parts = [range(level[question] + 1, colon), range(colon + 1, span.stop)]
        parts.append(range(span.start, level[question]))
    else:
        parts = _around_weakest_operator(outline, span)
    if not parts and words[-1] == "(" and level[-1] in outline.partner:
        parts = outline.split(outline.inside(level[-1]))
        yield from (_keeping(span, part) for part in parts)
        return
    for part in filter(None, parts):
        yield _keeping(span, part)
    for part in filter(None, parts):
        yield from _parts(outline, part)


def _around_weakest_operator(outline: Outline, span: range) -> list[range]:
    found: dict[str, range] = {}
    for at in list(outline.level(span))[1:-1]:
        word, before = outline.words[at], outline.words[at - 1]
        if at not in outline.partner and re.search(r"[\w)\]}\"']$", before):
            shifts = word == outline.words[at + 1] == ">"
            found[">>" if shifts else word] = range(at, at + 2 if shifts else at + 1)
    for operators in _PRECEDENCE:
        if places := [found[operator] for operator in operators if operator in found]:
            last = max(places, key=lambda place: place.start)
            return [range(span.start, last.start), range(last.stop, span.stop)]
    return []


def list_items(outline: Outline) -> Iterator[Edit]:
    """Drops a base class, a member's initialiser, a declarator, or an element between braces."""
    for unit in outline.walk():
        level = list(outline.level(unit.span))
        words = [outline.words[at] for at in level]
        if words[-1] in ("{", ";") and ":" in words and "?" not in words and unit.place != "block":
            colon = level[words.index(":")]
            end = level[-2] if words[-2:] == ["{", ";"] else level[-1]
            yield deletion(range(colon, end))
            yield from _each_dropped(outline.split(range(colon + 1, end)))
        elif len(unit.declared) > 1 and "," in words:
            yield from _each_dropped(outline.split(range(unit.declared[0], level[-1])))
        if not unit.children:
            for at in unit.span:
                if outline.words[at] == "{" and at in outline.partner:
                    yield deletion(outline.inside(at))
                    yield from _each_dropped(outline.split(outline.inside(at)))


def _each_dropped(items: list[range]) -> Iterator[Edit]:
    if 1 < len(items) <= _LONGEST_LIST:
        yield from (without_item(items, number) for number in reversed(range(len(items))))


def without_item(items: list[range], number: int) -> dict[int, str]:
    """With one of the commas beside it."""
    if number:
        return deletion(range(items[number - 1].stop, items[number].stop))
    return deletion(range(items[0].start, items[1].start if items[1:] else items[0].stop))


def specifiers(outline: Outline) -> Iterator[Edit]:
    """But for a local variable's `static`, without which it would be unset."""
    local = {at for unit in outline.walk() if unit.place == "block" for at in unit.span}
    for specifier in _SPECIFIERS:
        places = {at for at, word in enumerate(outline.words) if word == specifier}
        yield deletion(places - local if specifier == "static" else places)


def access_labels(outline: Outline) -> Iterator[Edit]:
    """Makes every class a struct."""
    labels = [unit.span for unit in outline.walk() if outline.words[unit.span[-1]] == ":"]
    access = [span for span in labels if outline.words[span.start] not in ("case", "default")]
    heads = (unit.span.start for unit in outline.walk())
    heads = (outline.after(at + 1) if outline.words[at] == "template" else at for at in heads)
    yield deletion(*access) | {at: "struct" for at in heads if outline.word(at) == "class"}
