"""The names that one declaration or statement declares, as tree-sitter reads it.

It is given one at a time, without bodies and attributes, so what it cannot parse spoils no other.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

import tree_sitter
import tree_sitter_cuda

from cuda_repros.source.tokens import Token

Place = Literal["file", "class", "block"]

_LANGUAGE = tree_sitter.Language(tree_sitter_cuda.language())
_OPENINGS: dict[Place, bytes] = {"file": b"", "class": b"struct _ {", "block": b"void _() {"}
_NAMES = (
    "identifier",
    "field_identifier",
    "type_identifier",
    "namespace_identifier",
    "primitive_type",  # Such as size_t.
)
_WRAPPERS = ("template_declaration", "friend_declaration", "linkage_specification", "ERROR")
_DECLARATIONS = ("declaration", "field_declaration", "function_definition", "type_definition")
_RECORDS = ("struct_specifier", "class_specifier", "union_specifier", "enum_specifier")
_ALIASES = ("alias_declaration", "concept_definition", "namespace_alias_definition")


def declared_among(tokens: Sequence[Token], place: Place) -> list[int]:
    """Their positions. A constructor and an operator have no name."""
    pieces = [f"{gap[:1]}{word}".encode(errors="replace") for word, gap in tokens]
    ends = _ends_of_names(b"".join(pieces), place)
    return [at for at, end in enumerate(itertools.accumulate(map(len, pieces))) if end in ends]


@functools.lru_cache(1 << 16)
def _ends_of_names(source: bytes, place: Place) -> frozenset[int]:
    opening = _OPENINGS[place]
    tree = tree_sitter.Parser(_LANGUAGE).parse(opening + source + (b"};" if opening else b""))
    holder: tree_sitter.Node | None = tree.root_node
    if opening:
        holder = tree.root_node.children[0].child_by_field_name("body")
    names = (name for node in holder.named_children for name in _declared(node)) if holder else ()
    return frozenset(name.end_byte - len(opening) for name in names)


def _declared(node: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    if node.type in _WRAPPERS:
        for child in node.named_children:
            yield from _declared(child)
    elif node.type in _ALIASES:
        yield from _name_in(node.child_by_field_name("name"))
    elif node.type in _RECORDS:
        yield from _name_in(node.child_by_field_name("name"))
        body, is_scoped = node.child_by_field_name("body"), node.children[1].type == "class"
        for item in body.named_children if body and not is_scoped else ():
            yield from _name_in(item.child_by_field_name("name"))
    elif node.type in _DECLARATIONS and (kind := node.child_by_field_name("type")):
        declarators = node.children_by_field_name("declarator")
        if kind.child_by_field_name("body") or not declarators:
            yield from _declared(kind)
        for declarator in declarators:
            yield from _name_in(declarator)


def _name_in(node: tree_sitter.Node | None) -> list[tree_sitter.Node]:
    """Past pointers, parameters, initialisers, scopes and template arguments."""
    while node and node.type not in _NAMES:
        if node.type == "structured_binding_declarator":
            return node.named_children
        if node.type in ("reference_declarator", "parenthesized_declarator"):
            node = next(reversed(node.named_children), None)
        else:
            node = node.child_by_field_name("declarator") or node.child_by_field_name("name")
    return [node] if node and not node.is_missing else []
