"""Adds signatures for the failures that none explains."""

from collections.abc import Collection, Sequence

from cuda_repros.model.expectations import Signature
from cuda_repros.model.results import Failure


def new_signatures(unexplained: Sequence[Failure], unsteady: Collection[str]) -> list[Signature]:
    """Literal values; or the check alone, where its values are unsteady."""
    added = []
    for check, got in sorted({(failure.check, failure.got) for failure in unexplained}):
        signature = Signature(check) if check in unsteady else Signature(check, got)
        if signature not in added:
            added.append(signature)
    return added
