"""The operands of the probes: every pair of 16 edges, then rarer edges and pseudo-random values."""

import functools
import hashlib
import struct

CASES = 384
_PAIRED = 16

_INTS = """0 1 2 7 ff 8000 ffff 800000 7fffffff 80000000 80000001 fffffffe ffffffff 12345678
    9abcdef0 ffff0000 1000001 1000003 7fffff80 ffffff80 ffffff7f 7f 80 7fff 10000 ffe0 fff0"""
_LONGS = """0 1 3e8 7fffffff 80000000 ffffffff 100000000 100000001 7fffffffffffffff 8000000000000000
    8000000000000001 ffffffff00000000 ffffffff80000000 ffffffffffffffff 123456789abcdef0
    fedcba9876543210 20000000000001 20000000000003 1000001 1000003 ffffff8000000001 9c40 ffff
    fff0"""
_SHORTS = """0 1 10000 ffff ffff0000 7fff7fff 80008000 7fff8000 80007fff 640064 630065 ffffffff
    12348765 87651234 10001 ff00ff"""
_COUNTS = "0 1 2 5 8 f 10 1f 20 21 3f 40 41 ff 100 ffffffff 18 1e 3e 80000000 120"
_FLOATS = """0 80000000 1 807fffff 800000 3f000000 3f7fffff 3f800000 bf800000 3f800001 33800000
    7f7fffff 7f800000 ff800000 7fc12345 c0490fdb ff812345 3fc00000 40200000 c0200000 bf000000
    4effffff 4f000000 cf000000 cf000001 4f7fffff 4f800000 5f000000 df000000 5f800000 477fe000
    477ff000 477fefff 33000000 33000001 387fc000 387fe000 3f801000 3f803000 3f808000 3f818000
    47000000 c7000100 47800000 4b000001 4affffff 80800001 ffffff"""
# One NaN only: of two, the result takes the payload of whichever the compiler puts first.
_DOUBLES = """0 8000000000000000 1 800fffffffffffff 10000000000000 3fe0000000000000 3fefffffffffffff
    3ff0000000000000 bff0000000000000 3ff0000000000001 3ca0000000000000 7fefffffffffffff
    7ff0000000000000 fff0000000000000 fff4567812345678 c00921fb54442d18 3ff8000000000000
    4004000000000000 c004000000000000 bfe0000000000000 41dfffffffe00000 41e0000000000000
    c1e0000000100000 41effffffff00000 41f0000000000000 43e0000000000000 c3e0000000000000
    43f0000000000000 47efffffefffffff 47effffff0000000 3690000000000000 3690000000000001
    380fffffffffffff 3ff0000010000000 3ff0000030000000 432fffffffffffff"""
_HALVES = (
    "0 8000 1 83ff 400 3800 3bff 3c00 bc00 3c01 1000 7bff 7c00 fc00 7e12 c248 7f80 ff80 3f80 7f"
)


def _numbers(text):
    return [int(word, 16) for word in text.split()]


def _in_pairs(halves):
    return [low | halves[(5 * at + 3) % len(halves)] << 16 for at, low in enumerate(halves)]


def _near_one(noise, fraction_bits, exponent_bits):
    """Close enough to one another to cancel, and often short enough to tie."""
    exponent = (1 << exponent_bits - 1) - 4 + (noise >> 64 & 15)
    fraction = noise % (1 << fraction_bits) >> (noise >> 68 & 1) * fraction_bits // 2
    fraction <<= (noise >> 68 & 1) * fraction_bits // 2
    return ((noise >> 69 & 1) << exponent_bits | exponent) << fraction_bits | fraction


_SETS = {
    "int": (_numbers(_INTS), lambda noise: noise % (1 << 32)),
    "long": (_numbers(_LONGS), lambda noise: noise % (1 << 64) >> (noise >> 64 & 1) * 20),
    "shorts": (_numbers(_SHORTS), lambda noise: noise % (1 << 32)),
    "count": (_numbers(_COUNTS), lambda noise: noise % 70),
    "float": (_numbers(_FLOATS), lambda noise: _near_one(noise, 23, 8)),
    "double": (_numbers(_DOUBLES), lambda noise: _near_one(noise, 52, 11)),
    "halves": (
        _in_pairs(_numbers(_HALVES)),
        lambda noise: _near_one(noise, 10, 5) | _near_one(noise >> 128, 10, 5) << 16,
    ),
}


def _value(name, column, case):
    edges, random = _SETS[name]
    noise = int.from_bytes(hashlib.sha256(f"{name} {column} {case}".encode()).digest(), "little")
    if case < _PAIRED**2:
        return edges[(case % _PAIRED, case // _PAIRED, noise % len(edges))[column]]
    rarer, later = edges[_PAIRED:], case - _PAIRED**2
    if later < len(rarer):
        return rarer[later] if column == 0 else edges[noise % len(edges)]
    return random(noise)


@functools.cache
def cases(values):
    """Three 64-bit operands for each case, from the three sets that `values` names."""
    columns = list(enumerate(values.split()))
    numbers = [_value(name, column, case) for case in range(CASES) for column, name in columns]
    return struct.pack(f"<{len(numbers)}Q", *numbers)
