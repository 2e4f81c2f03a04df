"""What every schedule does: run a pass, and start it again when steps are taken back."""

import abc
import functools
from collections.abc import Callable, Iterable

from cuda_repros.reduce.draft import Edit, Reading
from cuda_repros.reduce.search import DriftedError, Search, size_of
from cuda_repros.reduce.simplifying import halve, simplify


class Passes(abc.ABC):
    def __init__(self, search: Search, announce: Callable[[str], None]) -> None:
        self._search, self._announce = search, announce

    @abc.abstractmethod
    def run(self) -> None: ...

    @abc.abstractmethod
    def _until_stuck(self) -> None: ...

    def _cheapen(self) -> None:
        """After a pass that changed the text, tests may be made cheaper."""
        self._search.oracle.speed_up(self._search.text)

    def _settle(self) -> None:
        while True:
            try:
                return self._search.confirm()
            except DriftedError:
                self._until_stuck()

    def _simplify(
        self,
        name: str,
        propose: Callable[[Reading], Iterable[Edit]],
        read: Callable[[str], Reading],
    ) -> bool:
        return self._step(name, functools.partial(simplify, self._search, propose, read))

    def _halve(
        self,
        name: str,
        propose: Callable[[Reading], Iterable[Edit]],
        read: Callable[[str], Reading],
    ) -> bool:
        return self._step(name, functools.partial(halve, self._search, propose, read))

    def _step(self, name: str, work: Callable[[], None]) -> bool:
        """Whether the text shrank."""
        self._announce(name)
        before = self._search.text
        while True:
            try:
                work()
                if self._search.text != before:
                    self._cheapen()
                break
            except DriftedError:
                continue
        return size_of(self._search.text) < size_of(before)
