"""Patterns by which run.sh tells the reported failure of a build from any other."""

import re
from collections.abc import Iterable, Sequence

from cuda_repros.model.expectations import Signature
from cuda_repros.source.literals import as_pattern

# The script adds a last line with the exit status.
CRASH = "signal|Segmentation|Abort|[Mm]emory|bad_alloc|status 1[3-5][0-9]$"
_LEAD = re.compile(r"^.*?\b(error|fatal)( #[\w-]+)? ?: ", re.IGNORECASE)
# Types, paths and numbers differ between machines, or were masked.
_VARYING = re.compile(
    r""""[^"]*(?:"|$)|(?<!\w)'[^']*(?:'|$)|\((?:declared|aka) .*"""
    r"|\S*(?:[#/]|\w\.\w|_UNNAMED_)\S*|\b\d\w*"
)
_SIGNAL = re.compile(r"\bSIG[A-Z]+$")
_WORD_IN_QUOTES = re.compile(r"""(["'])(\w+)\1""")


def patterns_of(summaries: Iterable[str]) -> list[str]:
    """Extended regular expressions, each for the message that a summary came from."""
    return list(dict.fromkeys(filter(None, map(_pattern_of, summaries))))


def patterns_of_signatures(signatures: Sequence[Signature], effect: str) -> list[str]:
    """None where one of them takes any failure, or where the compiler is only stopped."""
    if effect == "hang" or any(one.got is None and not one.matches for one in signatures):
        return []
    matches = [_LEAD.sub("", one.matches.removeprefix("^")) for one in signatures if one.matches]
    said = patterns_of(one.got for one in signatures if one.got and not _SIGNAL.search(one.got))
    by_signal = any("SIG" in (one.got or one.matches or "") for one in signatures)
    crash = [CRASH] if by_signal or (signatures and effect == "crash") else []
    return [*crash, *said, *matches]


def _pattern_of(summary: str) -> str:
    message = _LEAD.sub("", summary, count=1)
    # With its quotes gone, the text between two quoted words cannot be taken for a quote.
    message = _WORD_IN_QUOTES.sub("\0\\2\0", message)
    pieces = (piece.strip() for piece in _VARYING.split(message))
    pattern = ".*".join(as_pattern(piece) for piece in pieces if re.search(r"\w", piece))
    return pattern.replace("\0", ".").replace(" ", " +")
