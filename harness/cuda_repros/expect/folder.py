"""The new text of a folder of expectations: its repros' files, and the sets that they share."""

import difflib
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.expect.document import rewrite_expectation, rewrite_sets
from cuda_repros.expect.drivers import Lane, lane_of
from cuda_repros.expect.measurements import Measurements, Point, in_order
from cuda_repros.expect.naming import Cells, Use, name_sets
from cuda_repros.model.compilers import FAMILIES, family_of
from cuda_repros.model.conditions import Conditions
from cuda_repros.model.expectations import (
    ExpectationFile,
    SetNames,
    Signature,
    expectation_files,
    read_expectation_file,
)
from cuda_repros.model.measured_sets import load_sets
from cuda_repros.system.errors import UserError


@dataclass
class Record:
    """What one repro's file is to say."""

    signatures: list[Signature]
    rules: list[Conditions]
    measured: Measurements
    driver_bound: Collection[Lane]


@dataclass
class Change:
    path: Path
    old_text: str
    new_text: str

    def diff(self) -> str:
        old, new = self.old_text.splitlines(), self.new_text.splitlines()
        name = str(self.path)
        return "\n".join(difflib.unified_diff(old, new, name, name, lineterm=""))


def draft_folder(folder: Path, records: Mapping[Path, Record]) -> list[Change]:
    """The file of sets and each record's file, changed or not."""
    olds = {path: read_expectation_file(path) for path in (*expectation_files(folder), *records)}
    pinned = {
        name
        for path in olds.keys() - records.keys()
        for names in olds[path].set_names().values()
        for name in names
    }
    uses = [
        (path, lane.shape, Use(cells, olds[path].set_names().get(lane.shape, [])))
        for path, record in records.items()
        for lane, cells in _cells_by_lane(record)
    ]
    sets = load_sets(folder)
    new_sets, chosen = name_sets(sets, [use for *_, use in uses], pinned)
    names: dict[Path, SetNames] = {path: {} for path in records}
    for (path, shape, _), name in zip(uses, chosen, strict=True):
        names[path].setdefault(shape, []).append(name)

    text = _text(sets.path)
    new_text = text if new_sets == sets.file else rewrite_sets(text, sets.file, new_sets)
    changes = [Change(sets.path, text, new_text)]
    for path, record in records.items():
        old, text = olds[path], _text(path)
        new = ExpectationFile(record.signatures, record.rules, names[path])
        same = (old.signature, old.fails, old.set_names()) == (
            new.signature,
            new.fails,
            names[path],
        )
        new_text = text if same and not old.own_blocks() else rewrite_expectation(text, old, new)
        changes.append(Change(path, text, new_text))
    return changes


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig") if path.exists() else ""


def _cells_by_lane(record: Record) -> list[tuple[Lane, Cells]]:
    """Each compiler has sets of its own, so that recording one leaves the others' as they are."""
    points: dict[tuple[Lane, str], set[Point]] = defaultdict(set)
    for point in record.measured:
        points[lane_of(point), family_of(point.compiler)].add(point._replace(shape=""))
    routes = in_order("route", {lane.route for lane, _ in points})

    def place(key: tuple[Lane, str]) -> tuple[str, int, int]:
        lane, family = key
        return lane.shape, FAMILIES.index(family), routes.index(lane.route)

    sets = []
    for lane, family in sorted(points, key=place):
        held = frozenset(points[lane, family])
        any_driver = lane not in record.driver_bound and any(point.driver for point in held)
        sets.append((lane, Cells(held, any_driver)))
    return sets


def write_together(changes: Sequence[Change]) -> None:
    """The files refer to each other, so none is replaced until all are on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for change in changes:
            if _text(change.path) != change.old_text:
                raise UserError(f"{change.path} has changed meanwhile; nothing was written")
            path = change.path.resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{uuid.uuid4().hex}.draft")
            drafts[draft] = path
            draft.write_text(change.new_text, "utf-8")
        for draft, path in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
