"""The text at the start of a pass, and the edits that have been kept since."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from cuda_repros.reduce.search import Search, size_of

Edit = Mapping[int, str]  # New text by word; "" deletes it.

_CONTEXT = 2
_PROBES_OF_A_JOIN = 4


def deletion(*spans: Iterable[int]) -> dict[int, str]:
    return {at: "" for span in spans for at in span}


def replacement(span: range, text: str) -> dict[int, str]:
    return deletion(span) | {span[0]: text}


def joined(edits: Iterable[Edit]) -> dict[int, str]:
    return {at: new for edit in edits for at, new in edit.items()}


class Editable(Protocol):
    """A text in the pieces that edits replace: the tokens of CUDA, or the statements of PTX."""

    words: list[str]

    def text(self, span: Iterable[int]) -> str: ...

    def edited(self, edit: Edit) -> str: ...


Reading = TypeVar("Reading", bound=Editable)


class Draft(Generic[Reading]):
    def __init__(self, search: Search, outline: Reading) -> None:
        """`outline` is a reading of the search's text."""
        self.search, self.outline = search, outline
        self.done: dict[int, str] = {}

    def plus(self, *edits: Edit) -> dict[int, str]:
        return self.done | joined(edits)

    def text_with(self, *edits: Edit) -> str:
        return self.outline.edited(self.plus(*edits))

    def is_worth_trying(self, edit: Edit) -> bool:
        if not edit or not self.done.keys().isdisjoint(edit):
            return False
        old, new = self.outline.text(sorted(edit)), " ".join(edit.values())
        return size_of(new) < size_of(old) and self.fingerprint(edit) not in self.search.refused

    def refuse(self, edit: Edit) -> None:
        self.search.refused.add(self.fingerprint(edit))

    def fingerprint(self, edit: Edit) -> Hashable:
        words, first, last = self.outline.words, min(edit), max(edit)
        reach = 0 if words[last] in (";", "}") else _CONTEXT
        around = (*words[max(first - reach, 0) : first], *words[last + 1 : last + 1 + reach])
        return hash((around, tuple((words[at], new) for at, new in sorted(edit.items()))))

    def take_prefix(self, edits: Sequence[Edit], probes: int, *, gallop: bool = False) -> int:
        """Keeps as many of the first edits as pass together. With `gallop`, few are expected to."""
        passes, fails, kept = 0, len(edits) + 1, self.done
        while fails - passes > 1:
            if fails <= len(edits):
                width = fails - passes
                counts = {passes + max(1, width * n // (probes + 1)) for n in range(1, probes + 1)}
            elif gallop:
                counts = {min(len(edits), (2 * passes + 1) << n) for n in range(probes)}
            else:
                counts = {-(-len(edits) * n // probes) for n in range(1, probes + 1)}
            tried = {count: self.plus(*edits[:count]) for count in sorted(counts, reverse=True)}
            texts = {count: self.outline.edited(edit) for count, edit in tried.items()}
            self.search.test(list(texts.values()))
            for count, text in texts.items():
                if self.search.accept(text):
                    passes, kept = count, tried[count]
                    break
                fails = count
        self.done = kept
        return passes

    def _join(self, edits: Sequence[Edit]) -> list[Edit]:
        """Keeps edits that are likely to pass together, and returns those that do not."""
        failed = []
        probes = min(self.search.jobs, _PROBES_OF_A_JOIN)
        while edits := [edit for edit in edits if not edit.keys() <= self.done.keys()]:
            count = self.take_prefix(edits, probes)
            failed += edits[count : count + 1]
            edits, probes = edits[count + 1 :], self.search.jobs
        return failed

    def take_each(self, edits: Sequence[Edit]) -> list[Edit]:
        """Tests the edits one by one and joins those that pass. Returns the others."""
        passes = self.search.test([self.text_with(edit) for edit in edits])
        failed = [edit for edit, passed in zip(edits, passes, strict=True) if not passed]
        return failed + self._join([edit for edit in edits if edit not in failed])
