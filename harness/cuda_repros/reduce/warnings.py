"""Turns warnings of undefined behaviour into errors, so that no edit can bring one in."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cuda_repros.model.compilers import CLANG, NVCC, NVRTC, family_of
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.trial import Trial

_SIGNS_OF_UNDEFINED_BEHAVIOUR = {
    "39": "division by zero",
    "61": "an integer result out of range",
    "62": "a negative shift count",
    "63": "too large a shift count",
    "117": "a return with no value",
    "175": "a subscript out of range",
    "179": "a remainder by zero",
    "181": "an argument that does not fit its format",
    "224": "too few arguments for a format",
    "549": "a variable used before it is set",
    "940": "a missing return",
    "1056": "a pointer to a local variable returned",
}
_CLANGS_SIGNS = (
    *("division-by-zero", "integer-overflow", "shift-count-negative", "shift-count-overflow"),
    *("array-bounds", "format", "uninitialized", "return-type", "return-stack-address"),
)


class _Warnings(NamedTuple):
    names: Iterable[str]
    as_error: str  # The flag, and below the message, with a place for the name.
    raised: str

    def flags(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.as_error.format, names))


_NVIDIAS = _Warnings(_SIGNS_OF_UNDEFINED_BEHAVIOUR, "--diag-error={}", r"error #{}\b")
_CLANGS = _Warnings(_CLANGS_SIGNS, "-Werror={}", r"\[-Werror,-W(\w+-)?{}")
_BY_FAMILY = {NVCC: _NVIDIAS, NVRTC: _NVIDIAS, CLANG: _CLANGS}


def all_strict_flags(compiler: Compiler) -> tuple[str, ...]:
    warnings = _BY_FAMILY[family_of(compiler.name)]
    return warnings.flags(warnings.names)


def strict_flags(
    compiler: Compiler, build: Callable[[tuple[str, ...]], Trial], fits: Callable[[Trial], bool]
) -> tuple[str, ...]:
    """As many as the whole file can bear: `build` it with more flags, and the result `fits`."""
    warnings = _BY_FAMILY.get(family_of(compiler.name))
    names = list(warnings.names) if warnings else []
    while warnings and names:
        trial = build(flags := warnings.flags(names))
        borne = [one for one in names if not re.search(warnings.raised.format(one), trial.output)]
        if borne == names:
            return flags if fits(trial) else ()
        names = borne
    return ()
