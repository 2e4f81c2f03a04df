"""A draft in which an edit also deletes the declarations whose last use it removes."""

from collections import defaultdict

from cuda_repros.reduce.draft import Draft, Edit, deletion
from cuda_repros.reduce.outline import Outline, Unit
from cuda_repros.reduce.search import Search
from cuda_repros.source.tokens import words_in


class DraftWithoutOrphans(Draft[Outline]):
    def __init__(self, search: Search) -> None:
        super().__init__(search, Outline(search.text))
        self._declarations: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.outline.walk():
            # A data member can be used by its position alone.
            is_field = unit.place == "class" and not unit.bodies
            for at in () if is_field else unit.declared:
                self._declarations[self.outline.name(at)].append(unit)

    def plus(self, *edits: Edit) -> dict[int, str]:
        outline, merged = self.outline, super().plus(*edits)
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
