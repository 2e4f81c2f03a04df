"""Which declarations of a file need which, judged by their names alone.

A mention is `name`, or `.name` where it may be a member's. `name::` says that a namespace is in
play: something in it is kept, or is named through it. Until then its declarations are not seen.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cuda_repros.reduce.clues import INCLUDE
from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.edits import conditionals
from cuda_repros.reduce.outline import Outline, Unit
from cuda_repros.source.tokens import words_in

_CALLED_UNNAMED = (".begin", ".end", ".get")
_STAYS_IN_ITS_CLASS = frozenset(["virtual", "override", "final", "friend"])
_ONLY_IF_USED = frozenset(["template", "inline", "__forceinline__", "static", "constexpr"])
_TYPES = frozenset(["struct", "class", "union", "enum", "typedef", "using"])
_BEFORE_A_RETURN_TYPE = (")", "const", "noexcept", "mutable", "&", "&&")
_MACRO = re.compile(r"#\s*(?:define|undef)\s+(\w+)")
_FOR_HEADERS = re.compile("_|NDEBUG")
_ALWAYS: list[set[str]] = [set()]


@dataclass(eq=False)
class Part:
    """A namespace, a declaration or directive in one, or a member function."""

    unit: Unit
    parent: "Part | None"
    head: list[str]  # Up to its body or value, without what brackets hold.
    is_function: bool
    needed_with: list[set[str]] = field(default_factory=list)  # All the names of any one set.
    mentions: set[str] = field(default_factory=set)

    @property
    def namespaces(self) -> tuple[str, ...]:
        """Those that it is in or opens, but for inline and unnamed ones."""
        outer = self.parent.namespaces if self.parent else ()
        if not self.unit.is_namespace or self.head[0] != "namespace":
            return outer
        return (*outer, *(word for word in self.head[1:] if re.match(r"(?!__attribute)\w", word)))

    @property
    def is_code(self) -> bool:
        return not self.unit.is_namespace and self.head[0][0] != "#"

    @property
    def is_type(self) -> bool:
        return not self.is_function and not _TYPES.isdisjoint(self.head)

    @property
    def makes_code(self) -> bool:
        """Whether or not anything uses it."""
        if not self.is_code or self.unit.place == "class":
            return False
        if self.head[0] == "template":
            return self.head[1:2] != ["<"]
        if self.is_type or (self.is_function and not self.unit.bodies):
            return False
        return "__global__" in self.head or _ONLY_IF_USED.isdisjoint(self.head)


class Dependencies:
    def __init__(self, text: str) -> None:
        self.outline = outline = Outline(text)
        self.parts = list(self._parts_among(outline.units, None))
        self.used_parts = [part for part in self.parts if part.makes_code]
        self._conditionals = list(conditionals(outline))
        self._types = {
            outline.name(at) for part in self.parts if part.is_type for at in part.unit.declared
        }
        self._given = set(_CALLED_UNNAMED)
        owners = {at: part for part in self.parts for at in part.unit.span}
        for at in (at for group in self._conditionals for at in group):
            self._given |= self._mentioned_at(at)
        for at, part in owners.items():
            is_own_name = part.is_code and at in part.unit.declared and outline.word(at + 1) != "<"
            if not (part.unit.is_namespace or is_own_name):
                part.mentions |= self._mentioned_at(at)
        self._describe_code()
        self._describe_directives()
        self._describe_namespaces()

    def needed_by(self, roots: Iterable[Part], named: Iterable[str] = ()) -> set[Part]:
        kept: set[Part] = set()
        names = self._given.union(*map(_as_mentioned, named))

        def keep(part: Part | None) -> None:
            while part and part not in kept:
                kept.add(part)
                names.update(part.mentions)
                part = part.parent

        for root in roots:
            keep(root)
        count = -1
        while count < len(kept):
            count = len(kept)
            for part in reversed(self.parts):
                is_visible = part.unit.place != "class" or part.parent in kept
                if is_visible and any(map(names.issuperset, part.needed_with)):
                    keep(part)
        return kept

    def text_of(self, roots: Iterable[Part], named: Iterable[str] = ()) -> str:
        """With all that they and these names need."""
        kept = self.needed_by(roots, named)
        edit = deletion(*(part.unit.span for part in self.parts if part not in kept))
        for group in self._conditionals:
            if all(at in edit or at in group for at in range(group[0], group[-1])):
                edit |= deletion(group)
            else:
                for at in group:
                    edit.pop(at, None)
        return self.outline.edited(edit)

    def _parts_among(self, units: list[Unit], parent: Part | None) -> Iterator[Part]:
        outline = self.outline
        for unit in units:
            head = []
            for at in outline.level(unit.span):
                head.append(outline.words[at])
                if head[-1] in ("{", "=") and head[-2:-1] != ["operator"]:
                    break
            after_name = [outline.word(outline.after_arguments(at)) for at in unit.declared[:1]]
            is_function = after_name == ["("] and head[0] != "typedef"
            is_method = unit.place == "class" and is_function
            if unit.place == "file" or (is_method and _STAYS_IN_ITS_CLASS.isdisjoint(head)):
                yield (part := Part(unit, parent, head, is_function))
                yield from self._parts_among(unit.children, part)

    def _mentioned_at(self, at: int) -> set[str]:
        outline, word = self.outline, self.outline.words[at]
        if word[0] == "#":
            names = () if re.match(r"#\s*include\s*[<\"]", word) else words_in(word)[2:]
            return set().union(*map(_as_mentioned, names))
        joint, owner = outline.word(at - 1), outline.word(at - 2)
        if (
            joint == "."
            or (joint == "->" and owner not in _BEFORE_A_RETURN_TYPE)
            or (joint == "::" and owner == ">")
        ):
            return {f".{word}"}
        may_be_a_namespace = joint in ("namespace", "::") or outline.word(at + 1) == "::"
        return set(_as_mentioned(word)) if may_be_a_namespace else {word, f".{word}"}

    def _describe_code(self) -> None:
        code = [part for part in self.parts if part.is_code]
        # What `using namespace` or an alias names can be used without saying so.
        borrowing = [part for part in code if "namespace" in part.head]
        borrowed: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for part in borrowing:
            words = self.outline.words[part.unit.span.start : part.unit.span.stop]
            borrowed[tuple(words[-2:-1])].update(words)
            part.mentions = {name for name in part.mentions if not name.endswith("::")}
        for part in code:
            part.mentions.update(f"{name}::" for name in part.namespaces)
            waived = borrowed[part.namespaces[-1:]]
            scopes = {f"{name}::" for name in part.namespaces if name not in waived}
            part.needed_with = [names | scopes for names in self._needed_with(part)]

    def _needed_with(self, part: Part) -> list[set[str]]:
        outline, unit, head = self.outline, part.unit, part.head
        if unit.place == "class":
            return [{f".{outline.name(unit.declared[0])}"}]
        if head[0] == "using" and not unit.declared:
            return _ALWAYS if "namespace" in head else [set(head[-2:-1])]
        if not unit.declared:
            # An operator, a constructor or a deduction guide goes with the types that it names.
            stop = unit.bodies[0] if unit.bodies else unit.span.stop
            types = self._types.intersection(outline.words[unit.span.start : stop])
            is_implicit = "operator" in head or "->" in head or (unit.bodies and "::" in head)
            return [types] if is_implicit else []
        name = unit.declared[0]
        if outline.word(name + 1) == "<" and name + 1 in outline.partner:
            # So does a specialization, as its template may be a header's.
            types = self._types.intersection(outline.words[name : outline.partner[name + 1]])
            return [types if part.is_type else types | {outline.name(name)}]
        if outline.word(name - 1) == "::":
            scopes = self._types.intersection(outline.words[unit.span.start : name])
            return [scopes | {f".{outline.name(name)}"}]
        return [{outline.name(at)} for at in unit.declared]

    def _describe_directives(self) -> None:
        directives = {part.unit.span.start: part for part in self.parts if part.head[0][0] == "#"}
        includes = [at for at, part in directives.items() if INCLUDE.match(part.head[0])]
        included: set[str] = set()
        for at, part in directives.items():
            line = part.head[0]
            macro = _MACRO.match(line)
            if macro and not (_FOR_HEADERS.match(macro[1]) and at < max(includes, default=0)):
                part.needed_with = [{macro[1]}]
            elif line not in included:
                part.needed_with = _ALWAYS
            if at in includes and not any(one[0] < at < one[-1] for one in self._conditionals):
                included.add(line)

    def _describe_namespaces(self) -> None:
        """The first opening of one stays while it is named, even with nothing in it."""
        opened: set[tuple[str, ...]] = set()
        for part in self.parts:
            if part.unit.is_namespace and "namespace" in part.head:
                name = part.head[part.head.index("namespace") + 1]
                path = (*part.namespaces, name)
                part.needed_with = [] if path in opened else [{name, *part.namespaces}]
                opened.add(path)


def _as_mentioned(word: str) -> tuple[str, ...]:
    """In every way."""
    return (word, f".{word}", f"{word}::") if word.isidentifier() else ()
