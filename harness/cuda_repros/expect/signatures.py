"""Adds signatures for the failures that none explains."""

from collections.abc import Collection, Sequence

import msgspec

from cuda_repros.model.expectations import Signature

Unexplained = set[tuple[bool, str, str]]  # Whether it was interpreted, the check, and what it got.


def with_new_signatures(
    old: Sequence[Signature], unexplained: Unexplained, unsteady: Collection[str]
) -> list[Signature]:
    """Literal values; or the check alone, where its values are unsteady."""
    signatures = list(old)
    for interpreted, check, got in sorted(unexplained):
        plain = Signature(check) if check in unsteady and not interpreted else Signature(check, got)
        marked = msgspec.structs.replace(plain, interpreted=True)
        if plain in signatures or Signature(check) in signatures:
            continue
        if marked in signatures:  # A GPU has now shown it too.
            signatures.remove(marked)
        signatures.append(marked if interpreted else plain)
    return signatures
