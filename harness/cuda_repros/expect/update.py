"""Works out each repro's new expectation, and has the harness confirm it."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from cuda_repros.engine import native
from cuda_repros.expect.document import rewrite
from cuda_repros.expect.evidence import Evidence, Sightings
from cuda_repros.expect.measurements import (
    Measurements,
    Point,
    driver_matters,
    exact_cover,
    membership,
    read_measurements,
)
from cuda_repros.expect.rules import fit_rules
from cuda_repros.expect.signatures import new_signatures
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.expectations import Expectation, load_expectation
from cuda_repros.model.results import CellResult, Failure, Observation
from cuda_repros.model.versions import Range, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.words import counted


@dataclass
class Update:
    repro: Repro
    path: Path
    sightings: Sightings
    old_text: str = ""
    new_text: str = ""
    measured: Measurements = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def diff(self) -> str:
        old, new = self.old_text.splitlines(), self.new_text.splitlines()
        name = str(self.path)
        return "\n".join(difflib.unified_diff(old, new, name, name, lineterm=""))


def plan_updates(
    evidence: Evidence,
    repros: Sequence[Repro],
    *,
    into: Path | None = None,
    afresh: bool = False,
    forget: Sequence[Range] = (),
) -> list[Update]:
    """The files that would change. Forgotten toolkits go from the results too."""
    updates, olds = [], {}
    for repro in repros:
        path = into / f"{repro.id}.toml" if into else repro.expected_file
        seen = evidence.trusted.get(repro.id, {})
        sightings = {point: seen[point] for point in seen if not _forgotten(point, forget)}
        if sightings or (forget and path.exists()):
            olds[repro.id] = load_expectation(path)
            text = path.read_text("utf-8-sig") if path.exists() else ""
            updates.append(Update(repro, path, sightings, text))
    bases = {
        u.repro.id: _cleared(olds[u.repro.id]) if afresh and u.sightings else olds[u.repro.id]
        for u in updates
    }
    unexplained = _unexplained(updates, bases)
    for update in updates:
        name = update.repro.id
        try:
            new = _refitted(update, bases[name], unexplained[name], forget)
        except ValueError as error:
            raise UserError(f"{update.path}: {error}; --afresh drops earlier results") from error
        same = new == olds[name]
        update.new_text = update.old_text if same else rewrite(update.old_text, olds[name], new)
    _confirm(updates)
    return [update for update in updates if update.new_text != update.old_text]


def _forgotten(point: Point, forget: Sequence[Range]) -> bool:
    return any(parse_version(point.toolkit) in versions for versions in forget)


def _cleared(old: Expectation) -> Expectation:
    """Only what no results could give back: signatures that are not literal."""
    return Expectation([signature for signature in old.signature if signature.got is None])


def _unexplained(
    updates: Sequence[Update], expectations: Mapping[str, Expectation]
) -> dict[str, list[Failure]]:
    distinct = {
        (cell.repro, cell.observation.failures): cell
        for update in updates
        for cells in update.sightings.values()
        for cell in cells
        if cell.observation.failures
    }
    # The harness consults a layer only if it knows of a failure.
    layers = {
        name: [expectation.plain() | {"fails": [{}], "measured": []}]
        for name, expectation in expectations.items()
    }
    cells = list(distinct.values())
    unexplained: dict[str, list[Failure]] = defaultdict(list)
    for cell, judgement in zip(cells, native.judge(layers, cells), strict=True):
        unexplained[cell.repro] += (cell.observation.failures[at] for at in judgement.unexplained)
    return unexplained


def _refitted(
    update: Update, old: Expectation, unexplained: Sequence[Failure], forget: Sequence[Range]
) -> Expectation:
    stage, earlier = update.repro.about.stage, read_measurements(old)
    current = {
        point: failed
        for point, failed in earlier.items()
        if point.shape in update.repro.shapes
        and bool(point.driver) == driver_matters(stage, point.route, point.target)
    }
    if outdated := len(earlier) - len(current):
        update.notes.append(f"dropped {outdated} measurements of a former shape or stage")
    fresh = {p: cells[0].observation.status == "fail" for p, cells in update.sightings.items()}
    for failed, move in ((True, "pass to fail"), (False, "fail to pass")):
        if moved := sum(fresh.get(p) is failed and was != failed for p, was in current.items()):
            update.notes.append(f"{counted(moved, 'cell')} moved from {move}")
    update.measured = {p: was for p, was in current.items() if not _forgotten(p, forget)} | fresh

    added = new_signatures(unexplained, update.sightings, old.signature)
    update.notes += (
        f"'{signature.check}' has unsteady or many values, so any failure of it will count as "
        "known; a `matches` pattern would be safer"
        for signature in added
        if signature.got is None
    )
    # A rule that holds no measurement is somebody's knowledge of another machine.
    by_hand = [rule for rule in old.fails if not any(map(membership(rule), earlier | fresh))]
    rules = fit_rules(update.measured, stage) + by_hand
    return Expectation(old.signature + added, rules, exact_cover(update.measured))


def _confirm(updates: Sequence[Update]) -> None:
    """Reads the new text back, and judges every measurement by it, old and new."""
    layers = {}
    with scratch_folder() as folder:
        for update in updates:
            draft = Path(folder, update.path.name)
            draft.write_text(update.new_text, "utf-8")
            layers[update.repro.id] = [load_expectation(draft).plain()]
    cases = [case for update in updates for case in _cases(update)]
    judgements = native.judge(layers, [cell for cell, _ in cases])
    for (cell, failed), judgement in zip(cases, judgements, strict=True):
        explained = judgement.verdict in ("pass", "known", "skipped")
        if not (explained and judgement.measured and judgement.expected_to_fail == failed):
            raise UserError(
                f"the new expectation would not explain {cell.id}, which would be "
                f"`{judgement.verdict}` ({judgement.reason}); nothing was written"
            )


def _cases(update: Update) -> Iterator[tuple[CellResult, bool]]:
    unobserved = Observation("skipped")
    for point, failed in update.measured.items():
        if point in update.sightings:
            for cell in {cell.observation: cell for cell in update.sightings[point]}.values():
                yield msgspec.structs.replace(cell, command=""), failed
        else:
            name, axes = update.repro.id, point._asdict()
            label = "/".join(filter(None, (name, *point)))
            cell = CellResult(
                id=label, repro=name, observation=unobserved, verdict="skipped", **axes
            )
            yield cell, failed
