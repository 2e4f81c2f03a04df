"""Most errors need no more than the lines that they point at, and what those lines name."""

from collections.abc import Iterator

from cuda_repros.reduce.clues import INCLUDE, blamed_tokens
from cuda_repros.reduce.outline import Outline, Unit
from cuda_repros.reduce.search import Search
from cuda_repros.source.tokens import words_in


def keep_blamed(search: Search) -> None:
    outline = Outline(search.text)
    if blamed := blamed_tokens(outline, search.oracle.said(search.text)):
        hollow, whole = (slice_of(outline, blamed, hollow=hollow) for hollow in (True, False))
        smallest_first = [INCLUDE.sub("", hollow), hollow, whole]
        search.test(smallest_first[: search.jobs])
        any(map(search.accept, smallest_first))


def slice_of(outline: Outline, blamed: set[int], *, hollow: bool) -> str:
    """If `hollow`, a function or class keeps only those parts that are themselves needed."""
    names: set[str] = set()

    def is_implicit(unit: Unit) -> bool:
        """Device code can use an operator, a constructor or a `using` without naming it."""
        words = outline.words[unit.span.start : unit.span.stop]
        return not (hollow or unit.declared) and (words[0] == "using" or "__device__" in words)

    def needless(units: list[Unit]) -> Iterator[Unit]:
        for unit in units:
            is_directive = outline.words[unit.span.start][0] == "#" and not unit.declared
            is_named = not names.isdisjoint(map(outline.name, unit.declared))
            is_kept = unit.is_namespace or is_directive or is_named or is_implicit(unit)
            if not is_kept and blamed.isdisjoint(unit.span):
                yield unit
            elif hollow or unit.is_namespace:
                yield from needless(unit.children)

    while True:
        edit = {at: new for unit in needless(outline.units) for at, new in unit.removal.items()}
        text = outline.edited(edit)
        if names.issuperset(words := words_in(text)):
            return text
        names.update(words)
