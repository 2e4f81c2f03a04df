"""The text at the start of a pass, and the edits that have been kept since."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from cuda_repros.reduce.outline import Edit, Outline, Unit, deletion
from cuda_repros.reduce.search import Search, size_of
from cuda_repros.source.tokens import words_in

_CONTEXT = 2
_PROBES_OF_A_JOIN = 4


class Draft:
    def __init__(self, search: Search, *, drops_orphans: bool = False) -> None:
        """If it `drops_orphans`, an edit also deletes declarations whose last use it removes."""
        self.search, self.outline = search, Outline(search.text)
        self.done: dict[int, str] = {}
        self._declarations: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.outline.walk() if drops_orphans else ():
            # A data member can be used by its position alone.
            is_field = unit.place == "class" and not unit.bodies
            for at in () if is_field else unit.declared:
                self._declarations[self.outline.name(at)].append(unit)

    def plus(self, *edits: Edit) -> dict[int, str]:
        outline = self.outline
        merged = self.done | {at: new for edit in edits for at, new in edit.items()}
        if not self._declarations:
            return merged
        pasted = {word for new in set(merged.values()) for word in words_in(new)}
        removed = [at for edit in edits for at in edit]
        for at in removed:
            for unit in self._declarations.get(outline.words[at], ()):
                needed = any(outline.name(one) in pasted for one in unit.declared)
                if (
                    not needed
                    and unit.span.start not in merged
                    and not outline.is_used(unit, merged)
                ):
                    merged |= deletion(unit.span)
                    removed += unit.span
        return merged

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
