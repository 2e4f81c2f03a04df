"""A rough parse of CUDA source: brackets, statements, and the names that they declare.

It only proposes edits, and a compiler checks each one, so a wrong guess costs a test and no more.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from cuda_repros.reduce.declarators import Place, declared_among
from cuda_repros.reduce.draft import Edit, replacement
from cuda_repros.source.tokens import tokenize, words_in

CONTROL = frozenset(["if", "for", "while", "do", "switch", "try"])
CONDITIONAL = re.compile(r"#\s*(if|el|endif)")
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_RECORD = ("struct", "class", "union", "enum")
_ATTRIBUTE = re.compile(r"__\w+__|__declspec|alignas|decltype|explicit|noexcept|requires")
_DECORATION = re.compile(r"__(?!asm|typeof|volatile)\w+__|__declspec|alignas|__restrict")
_SPACES = ("__host__", "__device__", "__restrict__")  # Parentheses after these are not theirs.
_STARTS_DECORATION = re.compile(rf"{_DECORATION.pattern}|inline|static|extern|\[\[|")
_MACRO = re.compile(r"#\s*define\s+(?P<name>\w+)(\([^)]*\))?[\s\\]*(?P<first>\[\[|\w+|\S?)")
_NEVER_IN_ANGLES = frozenset([";", "{", "}", ")", "]", "||", "?", "<<<"])
_DEEPEST = 100


@dataclass(eq=False)
class Unit:
    """A declaration, statement, label or directive."""

    span: range
    place: Place
    scope: range  # Where the names that it declares can be used.
    declared: list[int] = field(default_factory=list)  # Tokens.
    bodies: list[int] = field(default_factory=list)  # Opening braces that hold further units.
    children: list["Unit"] = field(default_factory=list)
    stub: str = ""  # What must stay in its place.
    is_namespace: bool = False

    @property
    def removal(self) -> dict[int, str]:
        return replacement(self.span, self.stub)


class Outline:
    def __init__(self, text: str) -> None:
        self.tokens = tokenize(text)
        self.words = [token.text for token in self.tokens]
        self.partner = self._match_brackets()
        self.everything = range(len(self.words))
        self._decorating_macros: set[str] = set()
        self.units = self._units_in(self.everything, "file", 0)
        declarations = {at for unit in self.walk() for at in unit.declared}
        self._uses: dict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self.words):
            names = words_in(word)[2 + (at in declarations) :] if word[0] == "#" else [word]
            if word[0] == "#" or at not in declarations:
                for name in filter(str.isidentifier, names):
                    self._uses[name].append(at)

    def word(self, at: int) -> str:
        return self.words[at] if at in self.everything else ""

    def name(self, at: int) -> str:
        """What the declaration at this token calls itself."""
        return words_in(self.words[at])[2] if self.words[at][0] == "#" else self.words[at]

    def text(self, span: Iterable[int], edit: Edit | None = None) -> str:
        pieces: list[str] = []
        skipped = ""
        for at in span:
            (word, gap), new = self.tokens[at], (edit or {}).get(at)
            if new == "":
                skipped = skipped or gap or " "
                continue
            if "\n" not in gap and (skipped or new):
                gap = skipped or gap or " "
            if word[0] == "#" or (pieces and pieces[-1][0] == "#"):
                gap = gap if "\n" in gap else "\n"
            pieces += (gap[max(gap.rfind("\n"), 0) :], new or word)
            skipped = ""
        return "".join(pieces).strip()

    def edited(self, edit: Edit) -> str:
        return self.text(self.everything, edit) + "\n"

    def uses(self, name: str, scope: range) -> list[int]:
        uses = self._uses.get(name, [])
        return uses[bisect.bisect_left(uses, scope.start) : bisect.bisect_left(uses, scope.stop)]

    def is_member(self, at: int) -> bool:
        return self.word(at - 1) in (".", "->")

    def is_used(self, unit: Unit, gone: Container[int] = ()) -> bool:
        """Whether anything outside it, and not `gone`, names what it declares."""
        uses = (at for one in unit.declared for at in self.uses(self.name(one), unit.scope))
        return any(at not in gone and at not in unit.span for at in uses)

    def walk(self, units: list[Unit] | None = None) -> Iterator[Unit]:
        """Last first, as what comes later depends on what came before; parents before children."""
        for unit in reversed(self.units if units is None else units):
            yield unit
            yield from self.walk(unit.children)

    def inside(self, opener: int) -> range:
        return range(opener + 1, self.partner[opener])

    def after(self, at: int) -> int:
        """Past this token or, if it opens brackets, past them."""
        return max(self.partner.get(at, at), at) + 1

    def level(self, span: range) -> Iterator[int]:
        """The tokens that no brackets within `span` enclose; an opener stands for its group."""
        at = span.start
        while at < span.stop:
            yield at
            at = self.after(at)

    def split(self, span: range, separator: str = ",") -> list[range]:
        cuts = [at for at in self.level(span) if self.words[at] == separator]
        starts, stops = [span.start, *(at + 1 for at in cuts)], [*cuts, span.stop]
        return [range(*ends) for ends in zip(starts, stops, strict=True) if ends[0] < ends[1]]

    def _match_brackets(self) -> dict[int, int]:
        partner: dict[int, int] = {}
        opened: list[int] = []
        for at, word in enumerate(self.words):
            if word in _CLOSER:
                opened.append(at)
            elif opened and word == _CLOSER[self.words[opened[-1]]]:
                partner[at] = opened.pop()
                partner[partner[at]] = at
        for at in reversed(range(1, len(self.words))):
            if self.words[at] in ("<", "<<<") and (end := self._closing_angle(at, partner)):
                partner[at], partner[end] = end, at
        return partner

    def _closing_angle(self, opener: int, partner: dict[int, int]) -> int | None:
        launch, before = self.words[opener] == "<<<", self.words[opener - 1]
        spaced = self.tokens[opener].gap and before != "template"
        if before == "operator" or (not launch and (spaced or not before.isidentifier())):
            return None
        closer, at = [">", ">", ">"] if launch else [">"], opener + 1
        while at < len(self.words) and self.words[at] not in _NEVER_IN_ANGLES:
            if self.words[at : at + len(closer)] == closer:
                return at + len(closer) - 1
            at = max(partner.get(at, at), at) + 1
        return None

    def _units_in(self, span: range, place: Place, depth: int) -> list[Unit]:
        units, start = [], span.start
        while start < span.stop and depth < _DEEPEST:
            stop = self._end_of_unit(start, span.stop)
            local = place == "block" and self.words[start][0] != "#"
            unit = Unit(range(start, stop), place, span if local else self.everything)
            if not CONDITIONAL.match(self.words[start]):
                self._describe(unit, depth)
                units.append(unit)
            start = stop
        return units

    def _end_of_unit(self, start: int, limit: int) -> int:
        first = self.words[start]
        if first[0] == "#":
            return start + 1
        is_label = first in ("public", "private", "protected", "case", "default")
        is_statement = first in CONTROL or first in ("{", "else", "namespace", "extern")
        for at in self.level(range(start, limit)):
            word, following = self.words[at], self.word(self.after(at))
            if word == ":" and is_label:
                return at + 1
            if following in ("else", "catch") or (first, following) == ("do", "while"):
                continue
            if word == ";":
                return at + 1
            if word == "{" and not self._record_keyword(range(start, at)):
                begins_another = re.match(r"[\w#~\[}]|::|$", following)
                if begins_another or (is_statement and following != ";"):
                    return self.after(at)
        return limit

    def _record_keyword(self, head: range) -> list[int]:
        """Of the class or enumeration whose definition begins like this, if it is one."""
        level = list(self.level(head))
        is_function = any(
            self.words[at] == "(" and not _ATTRIBUTE.fullmatch(self.word(at - 1)) for at in level
        )
        return [] if is_function else [at for at in level if self.words[at] in _RECORD]

    def _describe(self, unit: Unit, depth: int) -> None:
        level = list(self.level(unit.span))
        words = [self.words[at] for at in level]
        brace = level[words.index("{")] if "{" in words else None
        linkage = words[0] == "extern" and words[2:3] == ["{"] and words[1][0] == '"'
        unit.is_namespace = brace is not None and (linkage or "namespace" in words[:2])
        keywords = self._record_keyword(range(level[0], brace or level[-1]))
        if macro := _MACRO.match(words[0]):
            unit.declared = level
            first = macro["first"]
            if first in self._decorating_macros or _STARTS_DECORATION.fullmatch(first):
                self._decorating_macros.add(macro["name"])
        elif not unit.is_namespace and words[0] not in CONTROL:
            head = list(self._head(unit.span))
            names = declared_among([self.tokens[at] for at in head], unit.place)
            unit.declared = [head[number] for number in names]
        place: Place = "file" if unit.is_namespace else "class" if keywords else "block"
        at = unit.span.start
        while at < unit.span.stop:
            if self.words[at] == "{" and at in self.partner and self._holds_units(at, place):
                unit.bodies.append(at)
                children = self._units_in(self.inside(at), place, depth + 1)
                spells_type = unit.place != "block" and not {"auto", "["} & set(words)
                if children and spells_type and self.returns_value(children[-1]):
                    children[-1].stub = "return {};"
                unit.children += children
                at = self.partner[at]
            at += 1

    def returns_value(self, unit: Unit) -> bool:
        return self.words[unit.span.start] == "return" and len(unit.span) > 2

    def _holds_units(self, brace: int, place: Place) -> bool:
        inside = self.inside(brace)
        if place == "file" or self.word(brace - 1) in (")", "else"):
            return True
        return ";" in self.words[inside.start : inside.stop] or (place == "class" and "{" in [
            self.words[at] for at in self.level(inside)
        ])  # fmt: skip

    def _head(self, span: range) -> Iterator[int]:
        """Without directives, attributes, and what braces hold, unless that is enumerators."""
        at, is_enumeration = span.start, False
        while at < span.stop:
            word = self.words[at]
            is_enumeration |= word == "enum"
            if word in self._decorating_macros or _DECORATION.fullmatch(word):
                has_arguments = self.word(at + 1) == "(" and word not in _SPACES
                at = self.after(at + 1) if has_arguments else at + 1
                continue
            if word == self.word(at + 1) == "[":
                at = self.after(at)
                continue
            if word[0] != "#":
                yield at
            is_body = word == "{" and not is_enumeration
            at = self.partner.get(at, at + 1) if is_body else at + 1

    def after_arguments(self, name: int) -> int:
        """Past a name and its template arguments."""
        return self.after(name + 1) if self.word(name + 1) == "<" else name + 1
