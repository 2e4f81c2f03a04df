"""PTX spells strings and paths as lists of bytes, which hides them from a reader and from us."""

import re
from collections.abc import Callable

_STRING = re.compile(r"(\.b8 \S+)\[\d+\] = \{(\d+(?:, \d+)*)\}")
_DEBUG_SECTION = re.compile(r"^[ \t]*\.section\s+\.debug[^}]*\}.*\n?", re.MULTILINE)
_DEBUG_LINE = re.compile(r"^[ \t]*\.(file|loc)\b.*\n?|(?<=\w),\s*debug\b", re.MULTILINE)


def without_debug_data(ptx: str) -> str:
    return _DEBUG_LINE.sub("", _DEBUG_SECTION.sub("", ptx))


def has_debug_data(ptx: str) -> bool:
    """Any that could hold the folder of the build."""
    return any(".b8" in section for section in _DEBUG_SECTION.findall(ptx))


def with_strings_changed(ptx: str, change: Callable[[str], str]) -> str:
    """Such as the __FILE__ of an assertion."""

    def changed(array: re.Match[str]) -> str:
        values = [int(value) & 0xFF for value in array[2].split(",")]
        text = bytes(values).decode(errors="surrogateescape")
        if (new := change(text)) == text:
            return array[0]
        values = [*new.encode(errors="surrogateescape").rstrip(b"\0"), 0]
        return f"{array[1]}[{len(values)}] = {{{', '.join(map(str, values))}}}"

    return _STRING.sub(changed, ptx)
