"""A cache of a function's results, in which a second thread waits for the first."""

import functools
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Answers:
    def __init__(self) -> None:
        self._known: dict[Hashable, Future[Any]] = {}

    def to(self, question: Hashable, answer: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        known: Future[T] = self._known.setdefault(question, mine)
        if known is mine:
            try:
                mine.set_result(answer())
            except BaseException as error:
                mine.set_exception(error)
        return known.result()


def once(function: Callable[P, T]) -> Callable[P, T]:
    answers = Answers()

    @functools.wraps(function)
    def ask(*arguments: P.args, **named: P.kwargs) -> T:
        return answers.to((arguments, *named.items()), lambda: function(*arguments, **named))

    return ask
