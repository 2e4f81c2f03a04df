"""Finds the items that make a test fail when they are bad. More bad ones never make it pass."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
Fails = Callable[[list[T]], bool]  # With these bad. It is asked the same more than once.


class NoBoundaryError(Exception):
    """It fails with none of them bad, or passes with all."""


def likely_boundary(items: Sequence[T], fails: Fails[T]) -> int:
    """The index of the item that makes it fail, when those before it are bad too. It takes on
    trust that the test passes with none bad, and fails with all."""
    return bisect.bisect_left(range(len(items) - 1), True, key=lambda n: fails([*items[: n + 1]]))


def _boundary(items: Sequence[T], fails: Fails[T]) -> int:
    """Both answers have then been seen, which costs a test only at either end."""
    at = likely_boundary(items, fails)
    if fails([*items[:at]]) or not fails([*items[: at + 1]]):
        raise NoBoundaryError
    return at


def guilty_sets(items: Sequence[T], fails: Fails[T]) -> Iterator[list[T]]:
    """Each is enough to fail, and needs all its members. Without them all, the test passes."""
    left = list(items)
    while True:
        yield (guilty := _guilty_set(left, fails))
        left = [item for item in left if item not in guilty]
        if not left or not fails(left):
            return


def _guilty_set(items: list[T], fails: Fails[T]) -> list[T]:
    guilty: list[T] = []
    while not guilty or not fails(guilty):
        at = _boundary(items, lambda some: fails([*some, *guilty]))
        guilty.insert(0, items[at])
        items = items[:at]
    return guilty
