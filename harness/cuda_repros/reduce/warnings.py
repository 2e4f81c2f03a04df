"""Turns nvcc's warnings of undefined behaviour into errors, so that no edit can bring one in."""

import re
from collections.abc import Callable, Iterable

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


def _as_errors(numbers: Iterable[str]) -> tuple[str, ...]:
    return (f"--diag-error={','.join(numbers)}",)


STRICT_FLAGS = _as_errors(_SIGNS_OF_UNDEFINED_BEHAVIOUR)


def strict_flags(
    build: Callable[[tuple[str, ...]], Trial], fits: Callable[[Trial], bool]
) -> tuple[str, ...]:
    """As many as the whole file can bear: `build` it with more flags, and the result `fits`."""
    numbers = list(_SIGNS_OF_UNDEFINED_BEHAVIOUR)
    while numbers:
        flags = _as_errors(numbers)
        trial = build(flags)
        raised = set(re.findall(r"error #(\d+)", trial.output)).intersection(numbers)
        if not raised:
            return flags if fits(trial) else ()
        numbers = [number for number in numbers if number not in raised]
    return ()
