"""Works out each repro's new expectation, and has the harness confirm it."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from cuda_repros.engine import native
from cuda_repros.expect.drivers import differing_lanes, driver_bound_lanes, lane_of, superseded
from cuda_repros.expect.evidence import Evidence, Sightings
from cuda_repros.expect.folder import Change, Record, draft_folder
from cuda_repros.expect.interpreted import settled_by_gpus, split, with_interpreted
from cuda_repros.expect.measurements import (
    Measurements,
    Point,
    box_of,
    measured_boxes,
    narrowed,
    read_measurements,
)
from cuda_repros.expect.rules import fit_rules
from cuda_repros.expect.signatures import Unexplained, with_new_signatures
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.conditions import Conditions, parse_driver
from cuda_repros.model.expectations import Expectation, load_expectation
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.results import CellResult, Observation
from cuda_repros.model.versions import Range, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.words import counted


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Update:
    repro: Repro
    path: Path
    sightings: Sightings
    unsteady: Collection[str]
    old: Expectation
    measured: Measurements = field(default_factory=dict)  # Earlier and fresh together.
    notes: list[str] = field(default_factory=list)


def plan_updates(
    evidence: Evidence,
    repros: Sequence[Repro],
    *,
    into: Path | None = None,
    afresh: bool = False,
    forget: Sequence[Range] = (),
) -> Plan:
    """The files that would change. Forgotten toolkits go from the results too."""
    by_folder: dict[Path, list[_Update]] = defaultdict(list)
    for repro in repros:
        path = into / f"{repro.id}.toml" if into else repro.expected_file
        seen = evidence.trusted.get(repro.id, {})
        sightings = {point: seen[point] for point in seen if not _forgotten(point, forget)}
        if sightings or (forget and path.exists()):
            old = load_expectation(path)
            old = _cleared(old, sightings) if afresh and sightings else old
            update = _Update(repro, path, sightings, evidence.unsteady[repro.id], old)
            by_folder[path.parent].append(update)
    plan = Plan()
    for folder, updates in by_folder.items():
        for update in updates:
            with _naming_the_file(update):
                update.measured = _merged(update, forget)
            _drop_what_gpus_settled(update)
        unexplained = _unexplained(updates)
        records = {}
        for update in updates:
            with _naming_the_file(update):
                records[update.path] = _refitted(update, unexplained[update.repro.id])
            plan.notes += (f"{update.repro.id}: {note}" for note in update.notes)
        changes = draft_folder(folder, records)
        _confirm(updates, records, changes)
        plan.changes += (change for change in changes if change.new_text != change.old_text)
    return plan


@contextlib.contextmanager
def _naming_the_file(update: _Update) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(f"{update.path}: {error}; --afresh drops earlier results") from error


def _forgotten(point: Point, forget: Sequence[Range]) -> bool:
    return any(parse_version(point.toolkit) in versions for versions in forget)


def _cleared(old: Expectation, sightings: Sightings) -> Expectation:
    """What no results could give back: signatures that are not literal, and if no GPU took part
    in them, all that was measured."""
    if all(point.interpreted for point in sightings):
        return Expectation(
            [signature for signature in old.signature if not signature.interpreted],
            [rule for rule in old.fails if not rule.only_interpreted],
            [box for box in old.measured if not box.only_interpreted],
        )
    return Expectation([signature for signature in old.signature if signature.got is None])


def _drop_what_gpus_settled(update: _Update) -> None:
    bound = driver_bound_lanes(update.measured, update.repro.about.stage)
    contradicted = 0
    for point, failed in settled_by_gpus(update.measured, bound).items():
        contradicted += update.measured.pop(point, failed) != failed
        update.sightings.pop(point, None)
    if contradicted:
        update.notes.append(
            f"the interpreter contradicts a GPU in {counted(contradicted, 'cell')}, "
            "and only the GPU's result is kept"
        )


def _unexplained(updates: Sequence[_Update]) -> dict[str, Unexplained]:
    distinct = {
        (cell.repro, cell.interpreted, cell.observation.failures): cell
        for update in updates
        for cells in update.sightings.values()
        for cell in cells
        if cell.observation.failures
    }
    # The harness consults a layer only if it knows of a failure.
    layers = {u.repro.id: [u.old.plain() | {"fails": [{}], "measured": []}] for u in updates}
    cells = list(distinct.values())
    unexplained: dict[str, Unexplained] = defaultdict(set)
    for cell, judgement in zip(cells, native.judge(layers, cells), strict=True):
        for at in judgement.unexplained:
            failure = cell.observation.failures[at]
            unexplained[cell.repro].add((cell.interpreted, failure.check, failure.got))
    return unexplained


def _refitted(update: _Update, unexplained: Unexplained) -> Record:
    stage = update.repro.about.stage
    measured, interpreted = split(update.measured)
    signatures = with_new_signatures(update.old.signature, unexplained, update.unsteady)
    update.notes += (
        f"'{signature.check}' has unsteady values, so any failure of it will count as known; "
        "a `matches` pattern would be safer"
        for signature in signatures
        if signature.got is None and signature not in update.old.signature
    )
    bound = driver_bound_lanes(measured, stage)
    to_fit = {
        point if lane_of(point) in bound else point._replace(driver=""): failed
        for point, failed in measured.items()
    }
    rules = fit_rules(to_fit, stage) + _rules_about_other_machines(update, interpreted=False)
    rules = with_interpreted(rules, measured, interpreted, stage)
    rules += _rules_about_other_machines(update, interpreted=True)
    return Record(signatures, rules, update.measured, bound)


def _merged(update: _Update, forget: Sequence[Range]) -> Measurements:
    earlier = read_measurements(update.old)
    current = {p: failed for p, failed in earlier.items() if p.shape in update.repro.shapes}
    if outdated := len(earlier) - len(current):
        update.notes.append(f"dropped {outdated} measurements of a former shape")
    fresh = {p: cells[0].observation.status == "fail" for p, cells in update.sightings.items()}
    replaced = superseded(current, fresh)
    for failed, move in ((True, "pass to fail"), (False, "fail to pass")):
        if moved := sum(now == failed != current[point] for point, now in replaced.items()):
            update.notes.append(f"{counted(moved, 'cell')} moved from {move}")
    kept = {p: was for p, was in current.items() if p not in replaced and not _forgotten(p, forget)}
    if differing_lanes(kept | fresh) - differing_lanes(current):
        update.notes.append("cells now differ between drivers")
    return kept | fresh


def _rules_about_other_machines(update: _Update, *, interpreted: bool) -> list[Conditions]:
    """A rule that holds no measurement is somebody's own knowledge. No interpreter undoes it."""
    rules = [rule for rule in update.old.fails if rule.only_interpreted == interpreted]
    earlier = [b for b in measured_boxes(update.old) if (INTERPRETED in b["route"]) == interpreted]
    unheld = [rule for rule in rules if not any(narrowed(box, rule) for box in earlier)]
    if not unheld:
        return []
    fresh = [box_of(point) for point in update.sightings if point.interpreted == interpreted]
    return [rule for rule in unheld if not any(narrowed(box, rule) for box in fresh)]


def _confirm(
    updates: Sequence[_Update], records: Mapping[Path, Record], changes: Sequence[Change]
) -> None:
    """Reads the new text back, and judges every measurement by it, old and new."""
    with scratch_folder() as folder:
        for change in changes:
            if change.new_text:
                Path(folder, change.path.name).write_text(change.new_text, "utf-8")
        layers = {
            u.repro.id: [load_expectation(Path(folder, u.path.name)).plain()] for u in updates
        }
    cases = [case for update in updates for case in _cases(update, records[update.path].measured)]
    judgements = native.judge(layers, [cell for cell, _ in cases])
    for (cell, failed), judgement in zip(cases, judgements, strict=True):
        explained = judgement.verdict in ("pass", "known", "skipped")
        if not (explained and judgement.measured and judgement.expected_to_fail == failed):
            raise UserError(
                f"the new expectation would not explain {cell.id}, which would be "
                f"`{judgement.verdict}` ({judgement.reason}); nothing was written"
            )


def _cases(update: _Update, measured: Measurements) -> Iterator[tuple[CellResult, bool]]:
    name = update.repro.id
    for point, failed in measured.items():
        if point in update.sightings:
            for cell in {cell.observation: cell for cell in update.sightings[point]}.values():
                yield msgspec.structs.replace(cell, command=""), failed
        else:
            driver = parse_driver(point.driver)
            cell = CellResult(
                id="/".join(filter(None, (name, *point))),
                repro=name,
                driver_release=driver.release,
                observation=Observation("skipped"),
                verdict="skipped",
                **point._replace(driver=driver.cuda)._asdict(),
            )
            yield cell, failed
