"""Gives each measured set of a folder one name, which it keeps as it grows."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from cuda_repros.expect.cover import exact_cover
from cuda_repros.expect.measurements import Box, Point, exact_axes, points_in
from cuda_repros.model.compilers import NVCC, family_of
from cuda_repros.model.measured_sets import LIST_MARK, MeasuredSets, NamedList, NamedSet, SetsFile

_LONGEST_UNNAMED_LIST = 24  # In characters.


class Cells(NamedTuple):
    """What a set holds: points of one route and family of compilers, with no shape."""

    points: frozenset[Point]
    any_driver: bool

    @property
    def stem(self) -> str:
        point = next(iter(self.points))
        family = family_of(point.compiler)
        return point.route if family == NVCC else f"{family}-{point.route}"


class Use(NamedTuple):
    """One shape of one repro needs a name for these cells."""

    cells: Cells
    former_names: Sequence[str]


def name_sets(
    old: MeasuredSets, uses: Sequence[Use], pinned: Collection[str]
) -> tuple[SetsFile, list[str]]:
    """The new file, and each use's name. Other files refer to the sets that are `pinned`."""
    held = {one.name: _cells_in(old, one.name) for one in old.file.sets}
    names = [_name_with_same_cells(use, held) for use in uses]
    kept = {*pinned, *names}
    unnamed = [use for use, name in zip(uses, names, strict=True) if not name]
    changed = _inherited_names(unnamed, {n: c for n, c in held.items() if n not in kept})
    for cells, _ in unnamed:
        if cells not in changed:
            changed[cells] = _unused_name(cells.stem, {*held, *pinned, *changed.values()})

    covers = {name: exact_cover(cells.points) for cells, name in changed.items()}
    sets = {one.name: one for one in old.file.sets if one.name in kept or one.name in covers}
    lists = _Lists(old.file.lists, [one for one in sets.values() if one.name in kept], covers)
    for cells, name in changed.items():
        sets[name] = _named_set(name, cells.any_driver, [*map(lists.shortened, covers[name])])
    names = [name or changed[use.cells] for use, name in zip(uses, names, strict=True)]
    return SetsFile(lists.used(), list(sets.values())), names


def _cells_in(sets: MeasuredSets, name: str) -> Cells | None:
    blocks = sets.blocks(name)
    boxes = [box for block in blocks if (box := exact_axes(block))]
    if len(boxes) < len(blocks):
        return None
    return Cells(frozenset(p for box in boxes for p in points_in(box)), blocks[0].any_driver)


def _name_with_same_cells(use: Use, held: Mapping[str, Cells | None]) -> str:
    return next((name for name in (*use.former_names, *held) if held.get(name) == use.cells), "")


def _inherited_names(uses: Sequence[Use], free: Mapping[str, Cells | None]) -> dict[Cells, str]:
    """A name that nobody needs for its old cells follows most of those who used it."""
    votes = Counter(
        (use.cells, name)
        for use in uses
        for name in use.former_names
        if (before := free.get(name)) and before.stem == use.cells.stem
    )
    names: dict[Cells, str] = {}
    for (cells, name), _ in votes.most_common():
        if cells not in names and name not in names.values():
            names[cells] = name
    return names


def _unused_name(stem: str, taken: Collection[str]) -> str:
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)


def _named_set(name: str, any_driver: bool, blocks: Sequence[Mapping[str, object]]) -> NamedSet:
    common = {
        axis: values
        for axis, values in blocks[0].items()
        if all(block.get(axis) == values for block in blocks)
    }
    parts = [{axis: block[axis] for axis in block if axis not in common} for block in blocks]
    table = {"name": name, "any_driver": any_driver, "parts": parts if len(parts) > 1 else []}
    return msgspec.convert(common | table, NamedSet)


def _lists_in(sets: Iterable[NamedSet]) -> set[str]:
    return {
        value.removeprefix(LIST_MARK)
        for named in sets
        for part in (named, *named.parts)
        for values in part.axes().values()
        for value in values
        if value.startswith(LIST_MARK)
    }


class _Lists:
    """The names of long lists of values. One that grows at its end keeps its name."""

    def __init__(
        self, old: Sequence[NamedList], kept: Sequence[NamedSet], covers: Mapping[str, list[Box]]
    ) -> None:
        self._values = {one.name: one.values for one in old}
        wanted = [values for cover in covers.values() for box in cover for values in box.values()]
        self._used = _lists_in(kept) | {one.name for one in old if one.values in wanted}

    def shortened(self, block: Box) -> dict[str, str | list[str]]:
        written: dict[str, str | list[str]] = {}
        for axis, values in block.items():
            if len(values) == 1:
                written[axis] = values[0]
            elif len(" ".join(values)) > _LONGEST_UNNAMED_LIST:
                written[axis] = LIST_MARK + self._name(axis, values)
            else:
                written[axis] = values
        return written

    def _name(self, axis: str, values: list[str]) -> str:
        for name, known in self._values.items():
            if known == values:
                self._used.add(name)
                return name
        shared = {
            name: len({*known} & {*values})
            for name, known in self._values.items()
            if name not in self._used and known[:1] == values[:1]
        }
        stem = f"{axis}-from-{'.'.join(values[0].split('.')[:2])}"
        name = max(shared, key=shared.__getitem__, default=_unused_name(stem, self._values))
        self._values[name] = values
        self._used.add(name)
        return name

    def used(self) -> list[NamedList]:
        return [NamedList(n, values) for n, values in self._values.items() if n in self._used]
