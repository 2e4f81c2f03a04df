"""Finds the repros whose message is in a text. `search` and `sweep` both ask here."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cuda_repros.lookup.entries import Entry
from cuda_repros.lookup.listing import match_text
from cuda_repros.lookup.logs import Line, Log, Origin
from cuda_repros.lookup.messages import SILENT_END, Message, Need, outline, wording
from cuda_repros.toolchain.diagnostics import masked

_ENOUGH: dict[Need, tuple[Origin, ...]] = {
    "nothing": ("generated-code", "nvcc", "unknown", "plain-c++"),
    "not-plain-c++": ("generated-code", "nvcc", "unknown"),
    "nvcc": ("generated-code", "nvcc"),
    "generated-code": ("generated-code",),
    "same-code": (),
}
_NO_ERROR = re.compile(r"\b(?:warning|note|remark)(?: #[\w-]+)? ?: ")
_TOOL = re.compile(r"\b(ptxas|nvlink) (?:error|fatal) :")
_CRASH = ("Segmentation fault", "died due to signal", "core dumped", "crashed with SIG")
_TELLING_FRAGMENT = re.compile(r"(\S+ ){3}\S|__\w{4}|\bC\d{4}\b")


class Match(NamedTuple):
    entry: Entry
    line: str  # Of the text.
    message: Message  # Of the repro.
    same_code: bool  # Even the names, or the quoted line of source, are the repro's.


def matches_in(log: Log, entries: Sequence[Entry]) -> list[Match]:
    """In the order of the log; for one line, the closest first."""
    found = sorted(
        _sightings(log, entries, log.origin),
        key=lambda one: (one[0], not one[1].same_code, -len(one[1].message.parts)),
    )
    matches: dict[str, Match] = {}
    for _, match in found:
        matches.setdefault(match.entry.id, match)
    return list(matches.values()) or _holding(log.text, entries)


def with_message(stage: str, output: str, summary: str, entries: Sequence[Entry]) -> list[Match]:
    """For a build that nvcc failed in a known stage: only its first error counts."""
    log, first = Log(f"{output}\n{summary}"), wording(Log(summary).text)
    if SILENT_END.search(summary):
        first = "internal error"  # A failed assertion may have said why.

    def origin(line: Line) -> Origin:
        return "generated-code" if log.origin(line) == "generated-code" else "nvcc"

    found = _sightings(log, entries, origin, lambda said: first in said)
    return list({one.entry.id: one for _, one in found if one.message.stage == stage}.values())


def findings_text(log: Log, matches: Sequence[Match]) -> str:
    parts = [match_text(match.entry, match.line) for match in matches]
    if matches:
        parts.append(
            "Other causes can give the same message: `cuda-repros show ID` has the code to compare."
        )
    else:
        parts.append("No repro has this message.")
    if any(words in log.text for words in _CRASH):
        parts.append("A crash names no cause: `cuda-repros sweep FILE` finds its stage and range.")
    return "\n\n".join(parts)


def _sightings(
    log: Log,
    entries: Sequence[Entry],
    origin: Callable[[Line], Origin],
    counts: Callable[[str], bool] = bool,
) -> Iterator[tuple[int, Match]]:
    by_key: dict[str, dict[Message, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        for message in entry.messages:
            by_key[message.key][message].append(entry)
    for key, waiting in by_key.items():
        wrapped = (line for line in log.unwrapped_errors if key in line.text)
        for line in itertools.chain(log.lines_with(key), wrapped):
            said = masked(line.text)
            if _NO_ERROR.search(said, 0, said.find(key)) or not counts(said):
                continue
            tool = _TOOL.search(said)
            fitting = (one for one in waiting if not tool or tool[1] == one.stage)
            for message in [one for one in fitting if one.fits(said)]:
                same = _is_same_code(message, said, log.echo(line))
                if same or (origin(line) in _ENOUGH[message.need] and not log.follows_error(line)):
                    for entry in waiting.pop(message):
                        yield line.start, Match(entry, " ".join(line.text.split()), message, same)
            if not waiting:
                break


def _is_same_code(message: Message, said: str, echo: str) -> bool:
    has_names = any(re.search(r"\w", quoted) for quoted in message.text.split("'")[1::2])
    if has_names and message.is_everyday and message.text in said:
        return True
    return outline(echo).endswith(message.lines)  # A line's number or a CI's prefix may come first.


def _is_telling(fragment: str, message: Message) -> bool:
    """Of an everyday message, it must hold a name that the toolchain gave, not the repro."""
    if "__" in fragment or not message.is_everyday:
        return True
    names = re.findall(r"'(\w+)'", fragment)
    pattern = "".join(message.parts)
    return any(rf"\b{name}\b" in pattern or f"'{name}'" in pattern for name in names)


def _holding(fragment: str, entries: Sequence[Entry]) -> list[Match]:
    """For a few words of a message, typed by hand."""
    if len(fragment) > 300 or not _TELLING_FRAGMENT.search(words := masked(wording(fragment))):
        return []
    found = {
        entry.id: Match(entry, fragment.strip(), message, same_code=False)
        for entry in entries
        for message in entry.messages
        if words.lower() in message.text.lower() and _is_telling(words, message)
    }
    return list(found.values())
