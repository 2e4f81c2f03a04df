"""What a compiler's messages say about a text: where it fails, and which name it lacks."""

import itertools
import re
from dataclasses import dataclass

from cuda_repros.reduce.outline import Outline
from cuda_repros.source.tokens import words_in
from cuda_repros.triage.trial import SOURCE

_ERROR = re.compile(r"^\S.*\b(?:error|fatal)\b.*(?:\n .*)?", re.MULTILINE | re.IGNORECASE)
_WARNING = re.compile(r"^\S.*\bwarning\b.*(?:\n .*)*", re.MULTILINE)
_LINE = re.compile(rf"{re.escape(SOURCE)}[(:](\d+)|\bline (\d+)(?: of {re.escape(SOURCE)}|\))")
INCLUDE = re.compile(r"^[ \t]*#\s*include\b.*", re.MULTILINE)
_MANGLED = re.compile(r"\b_Z\w+")
_LACKS = re.compile(r"(?:identifier [\"']|has no member \"|(?:error:|named?) '|std::)(\w+)")


def blamed_tokens(outline: Outline, messages: str) -> set[int]:
    """Those on the lines of the first error and its notes, and the symbols that it names."""
    messages = _WARNING.sub("", messages)
    errors = list(_ERROR.finditer(messages))
    first = messages[: errors[1].start()] if errors[1:] else messages
    wanted = {int(here or there) for here, there in _LINE.findall(first)}
    breaks = itertools.accumulate((gap + word).count("\n") for word, gap in outline.tokens)
    blamed = {at for at, count in enumerate(breaks) if count + 1 in wanted}
    symbols = " ".join(_MANGLED.findall(first))
    declared = (at for unit in outline.walk() if unit.place != "block" for at in unit.declared)
    return blamed | {
        at for at in declared if f"{len(outline.name(at))}{outline.name(at)}" in symbols
    }


@dataclass(frozen=True)
class Obstacle:
    """Why a text could not do without a header, so that this is not tried again in vain."""

    name: str  # The first that was missing. Where none is known, any large change may help.
    extent: tuple[int, int]

    @staticmethod
    def of(text: str, messages: str) -> "Obstacle":
        words, first = words_in(text), _ERROR.search(_WARNING.sub("", messages))
        lacking = _LACKS.search(first[0]) if first else None
        name = lacking[1] if lacking else ""
        return Obstacle(name if name in words else "", _extent(words))

    def stands_in(self, text: str) -> bool:
        if self.name:
            return self.name in words_in(INCLUDE.sub("", text))
        return _extent(words_in(text)) == self.extent


def _extent(words: list[str]) -> tuple[int, int]:
    return words.count("include"), len(words).bit_length()
