"""Sorts results into cells that may become expectations, and cells that may not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cuda_repros.expect.measurements import Point, point_of
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.conditions import parse_driver
from cuda_repros.model.results import CellResult, Results

Sightings = dict[Point, list[CellResult]]

_FLAKY = "flaky"
_NO_CONTROL = "it fails, and has no control"
_CONTROL_FAILS = "its control fails too"
_DISAGREES = "it passes in one run or on one GPU, and fails in another under the same driver"
# These speak against a point, however well it did elsewhere.
_VETOES = (_FLAKY, _CONTROL_FAILS)


@dataclass
class Evidence:
    trusted: dict[str, Sightings] = field(default_factory=lambda: defaultdict(dict))
    # The ids of the cells, by the reason why they are left out.
    left_out: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # By repro, the checks of which one cell gave two values on one GPU under one driver.
    unsteady: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


def weigh(runs: Sequence[Results], repros: Mapping[str, Repro], *, ignore_others: bool) -> Evidence:
    evidence = Evidence()
    seen: dict[tuple[str, Point], list[tuple[CellResult, str]]] = defaultdict(list)
    values: dict[tuple[str, str, Point, str, int], set[str]] = {}
    # Where a repro has no control, a release that passes the same test stands in for one.
    passing = {
        _setting_of(cell)
        for results in runs
        for cell in results.cells
        if not (cell.control or cell.is_control) and cell.verdict in ("pass", "fixed")
    }
    for results in runs:
        controls = {(cell.id, cell.gpu): cell for cell in results.cells if cell.is_control}
        finished = results.complete
        for cell in results.cells:
            repro = repros.get(cell.repro)
            if "skipped" in (cell.observation.status, cell.verdict) or (
                ignore_others and repro is None
            ):
                continue
            if cell.verdict == "error" or cell.observation.status == "error":
                evidence.left_out["error"].add(cell.id)
            elif repro is None or cell.shape not in repro.shapes:
                evidence.left_out["not in the catalogue (see --catalogue)"].add(cell.id)
            elif cell.flags.endswith("+user"):
                evidence.left_out["built with extra nvcc flags"].add(cell.id)
            elif not cell.is_control:
                vouched = not cell.control and _setting_of(cell) in passing
                doubt = _doubt(cell, controls.get((cell.control, cell.gpu)), finished, vouched)
                point = point_of(cell)
                seen[repro.id, point].append((cell, doubt))
                if doubt or cell.interpreted:
                    continue  # Two interpreters that differ must not loosen a GPU's signature.
                for check, gots in _values_by_check(cell).items():
                    key = (repro.id, check, point, results.run.node, cell.gpu)
                    if values.setdefault(key, gots) != gots:
                        evidence.unsteady[repro.id].add(check)
            elif cell.verdict != "pass":
                evidence.left_out["a control that fails"].add(cell.id)
    # A point with no release is compared with every release of its CUDA version.
    statuses: dict[tuple[str, Point], set[str]] = defaultdict(set)
    for (name, point), sightings in seen.items():
        for alias in (point, point._replace(driver=parse_driver(point.driver).cuda)):
            statuses[name, alias].update(cell.observation.status for cell, _ in sightings)
    for (name, point), sightings in seen.items():
        veto = next((doubt for _, doubt in sightings if doubt in _VETOES), "")
        if not veto and len(statuses[name, point]) > 1:
            veto = _DISAGREES
        if not veto and (sound := [cell for cell, doubt in sightings if not doubt]):
            evidence.trusted[name][point] = sound
        else:
            for cell, doubt in sightings:
                evidence.left_out[veto or doubt].add(cell.id)
    return evidence


def _setting_of(cell: CellResult) -> tuple[str, ...]:
    """All but the releases."""
    return cell.repro, cell.shape, cell.compiler, cell.route, cell.target, cell.arch, cell.flags


def _values_by_check(cell: CellResult) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for failure in cell.observation.failures:
        values[failure.check].add(failure.got)
    return values


def _doubt(cell: CellResult, control: CellResult | None, finished: bool, vouched: bool) -> str:
    if cell.verdict == "flaky":
        return _FLAKY
    if (
        cell.observation.status == "fail"
        and not vouched
        and (doubt := _control_doubt(cell, control))
    ):
        return doubt
    if not finished and (cell.newly_seen or cell.verdict not in ("pass", "known")):
        return "a surprise in an incomplete run, which may not have repeated it"
    return ""


def _control_doubt(cell: CellResult, control: CellResult | None) -> str:
    unbuilt = any(failure.check.startswith("build/") for failure in cell.observation.failures)
    if control is None:
        return "" if unbuilt and not cell.control else _NO_CONTROL
    if control.observation.status == "fail" or control.verdict == "flaky":
        return _CONTROL_FAILS
    # The control of a failed build need only build, as one that was skipped has.
    if control.verdict == "pass" or (unbuilt and control.verdict == "skipped"):
        return ""
    return "it fails, and its control did not run"
