"""Rewrites the TOML of expected/, keeping its comments and every block that does not change."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import tomlkit

from cuda_repros.model.expectations import ExpectationFile, SetNames
from cuda_repros.model.measured_sets import FORMAT, SetsFile

_LINE_LENGTH = 100
# Strings are tokens too, so that a # or [[ inside one is passed over.
_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'
        |(?P<comment>\#[^\n]*)
        |^[ \t]*\[(?:\[|(?=[ \t]*measured))[ \t]*["']?(?P<kind>\w+)["']?[ \t]*\]''',
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)

_Table = dict[str, Any]


def rewrite_expectation(text: str, old: ExpectationFile, new: ExpectationFile) -> str:
    """`old` is what `text` says, and `new` names all that it has measured."""
    return _rewrite(
        text,
        {"signature": (old.signature, new.signature), "fails": (old.fails, new.fails)},
        {"measured": _measured_lines(new.set_names())},
    )


def rewrite_sets(text: str, old: SetsFile, new: SetsFile) -> str:
    return _rewrite(text, {"list": (old.lists, new.lists), "set": (old.sets, new.sets)}, {})


def _measured_lines(names: SetNames) -> list[str]:
    return [
        tomlkit.key(["measured", shape] if shape else "measured").as_string().strip()
        + f" = {tomlkit.item(sets).as_string()}"
        for shape, sets in names.items()
    ]


def _rewrite(
    text: str,
    changes: Mapping[str, tuple[Sequence[msgspec.Struct], Sequence[msgspec.Struct]]],
    lines_by_key: Mapping[str, list[str]],
) -> str:
    """The comments of a block that goes move to the top."""
    head, blocks = _split(text)
    top = tomlkit.parse(head)
    for key in (*changes, *lines_by_key):
        top.pop(key, None)  # Written as an inline array, it would clash with the blocks.
    if "format" in top:
        top["format"] = FORMAT
    preface = top.as_string().strip().splitlines()
    if "format" not in top:
        preface.append(f"format = {FORMAT}")
    keys = [line for lines in lines_by_key.values() for line in lines]
    parts = []
    for kind, (old, new) in changes.items():
        before = list(zip(blocks[kind], map(_table, old), strict=False))
        parts += _rewrite_blocks(kind, before, list(map(_table, new)))
    orphans = _lost_comments(text, "\n".join([*preface, *parts]))
    return "\n\n".join(["\n".join([*preface, *orphans, *keys]), *parts]) + "\n"


def _table(block: msgspec.Struct) -> _Table:
    """The keys that are set, with the name first."""
    fields = msgspec.structs.asdict(block)
    if "parts" in fields:
        fields["parts"] = list(map(_table, fields["parts"]))
    keys = sorted(fields, key=lambda key: key != "name")
    return {key: fields[key] for key in keys if fields[key] not in (None, False, [])}


def _split(text: str) -> tuple[str, dict[str, list[str]]]:
    """The head, and each block with the comment lines right above it, which tomlkit would give
    to the block before."""
    headers = [token for token in _TOKEN.finditer(text) if token["kind"]]
    starts = [_above_comments(text, header.start()) for header in headers]
    blocks: dict[str, list[str]] = defaultdict(list)
    for header, (start, end) in zip(headers, itertools.pairwise([*starts, len(text)]), strict=True):
        blocks[header["kind"]].append(text[start:end].strip())
    return text[: starts[0]] if starts else text, blocks


def _above_comments(text: str, start: int) -> int:
    above = text.rfind("\n", 0, max(start - 1, 0)) + 1
    while text[above:start].lstrip(" \t").startswith("#"):
        start, above = above, text.rfind("\n", 0, max(above - 1, 0)) + 1
    return start


def _rewrite_blocks(
    kind: str, before: Sequence[tuple[str, _Table]], after: Sequence[_Table]
) -> list[str]:
    unchanged = {repr(table): text for text, table in before}
    wanted = set(map(repr, after))
    spare = [block for block in before if repr(block[1]) not in wanted and _comments(block[0])]
    blocks = []
    for table in after:
        if repr(table) in unchanged:
            blocks.append(unchanged[repr(table)])
            continue
        alike = [(_likeness(table, block[1]), -at) for at, block in enumerate(spare)]
        likeness, at = max(alike, default=(0, 0))
        text, old = spare.pop(-at) if likeness else ("", {})
        blocks.append(_edited(text or f"[[{kind}]]", kind, old, table))
    return blocks


def _likeness(first: _Table, second: _Table) -> int:
    """Zero where a comment on one would be about something else than the other."""
    if "name" in first:
        return int(first["name"] == second["name"])
    subjects = first.keys() & second.keys() & {"check", "got", "shape", "route", "target"}
    shared = _shared(first, second)
    return 1 + len(shared) if subjects <= {*shared} else 0


def _shared(first: _Table, second: _Table) -> list[str]:
    return [key for key, value in first.items() if second.get(key) == value]


def _edited(text: str, kind: str, old: _Table, new: _Table) -> str:
    document: Any = tomlkit.parse(text + "\n")
    table = document[kind][0]
    for key in old.keys() - new.keys():
        del table[key]
    same = _shared(new, old)
    for key, value in new.items():
        if key not in same:
            table[key] = _formatted(key, value)
    edited: str = document.as_string().strip()
    return "\n".join([*_lost_comments(text, edited), edited])


def _formatted(key: str, value: Any) -> object:
    if key == "parts":
        return tomlkit.array(f"[\n{''.join(map(_part_line, value))}]")
    item = tomlkit.item(value)
    if not isinstance(value, list) or len(f"{key} = {item.as_string()}") <= _LINE_LENGTH:
        return item
    wrapped = tomlkit.array()
    each = max(1, _LINE_LENGTH // (max(map(len, value)) + 5))
    for start in range(0, len(value), each):
        wrapped.add_line(*value[start : start + each], indent="  ")
    wrapped.add_line(indent="")
    return wrapped


def _part_line(part: _Table) -> str:
    pairs = (f"{key} = {tomlkit.item(value).as_string()}" for key, value in part.items())
    return f"  {{ {', '.join(pairs)} }},\n"


def _comments(text: str) -> list[str]:
    return [token["comment"].rstrip() for token in _TOKEN.finditer(text) if token["comment"]]


def _lost_comments(before: str, after: str) -> list[str]:
    return list((Counter(_comments(before)) - Counter(_comments(after))).elements())
