"""C++'s types of numbers, and how their values are spelt."""

import math
import re
import struct

# As the `struct` module knows each type.
CODES = {
    "bool": "B",
    "char": "b",
    "signed char": "b",
    "unsigned char": "B",
    "short": "h",
    "unsigned short": "H",
    "int": "i",
    "unsigned": "I",
    "unsigned int": "I",
    "long": "l",
    "unsigned long": "L",
    "long long": "q",
    "unsigned long long": "Q",
    "float": "f",
    "double": "d",
}
FLOATS = ("float", "double")
_SUFFIXES = {"I": "u", "l": "ll", "q": "ll", "L": "ull", "Q": "ull", "f": "f"}

_FORMATS = {"I": "u", "l": "ld", "L": "lu", "q": "lld", "Q": "llu", "f": ".9g", "d": ".17g"}


def format_of(number_type: str) -> str:
    """For printf, after the %."""
    return _FORMATS.get(CODES[number_type], "d")


def shown(number_type: str, value: float) -> str:
    """As printf does under that format."""
    return f"{value:{format_of(number_type)}}" if number_type in FLOATS else str(value)


def width_of(number_type: str) -> int:
    return struct.calcsize(CODES[number_type])


def as_pattern(text: str) -> str:
    """For the harness's regular expressions, which give some of Python's escapes a meaning."""
    return re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", text)


def literal(number_type: str, text: str) -> str:
    suffix = _SUFFIXES.get(CODES[number_type], "")
    if number_type in FLOATS:
        if not math.isfinite(float(text)):
            return text.replace("inf", "INFINITY").replace("nan", "NAN")
        return f"{text}{suffix}" if re.search("[.e]", text) else f"{text}.0{suffix}"
    value = int(text, 0)
    if value in (-(2**31), -(2**63)):
        return f"{value + 1}{suffix} - 1"  # No literal has this value.
    return text if abs(value) < 2**31 else text + suffix
