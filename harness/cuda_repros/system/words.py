"""Small helpers for the text that commands print."""

import re
from collections.abc import Iterable

# Control characters could drive a terminal, and XML cannot hold most of them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_order(text: str) -> list[tuple[str, int]]:
    return [(word, int(number or 0)) for word, number in re.findall(r"(\D*)(\d{0,9})", text)]


def some_of(names: Iterable[str], most: int = 5) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= limit else line[: limit - 1] + "…")


def columns(rows: list[list[str]], indent: str = "") -> list[str]:
    """Left-aligned columns; a row's last entry may be of any length."""
    widths: dict[int, int] = {}
    for row in rows:
        for at, entry in enumerate(row[:-1]):
            widths[at] = max(widths.get(at, 0), len(entry))
    return [
        (indent + "  ".join(text.ljust(widths.get(at, 0)) for at, text in enumerate(row))).rstrip()
        for row in rows
    ]
