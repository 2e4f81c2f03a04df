"""The report as one self-contained HTML page."""

import base64
import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from cuda_repros.model.results import Failure
from cuda_repros.report.overview import (
    MARKS,
    Overview,
    describe_machine,
    rank_of,
    run_labels,
)
from cuda_repros.system.words import natural_order

_TEMPLATES = Path(__file__).with_name("templates")
_AXES = ("shape", "compiler", "host", "arch", "flags", "route")
_MOST_CHARACTERS = 20_000  # Of one source file or one compiler's output.
_MOST_FAILURES = 20


def html_report(overview: Overview, folders: Mapping[str, Path]) -> str:
    """`folders` are those of the catalogue's repros, whose sources the page shows."""
    hide = overview.redactor.without_homes
    script = (_TEMPLATES / "page.js").read_text("utf-8")
    data = {
        "marks": [mark._asdict() for mark in MARKS],
        "labels": overview.labels,
        "compiler": overview.compiler,
        "newest": len(overview.toolkits) - 1,
        "repros": [
            {"id": name, **msgspec.structs.asdict(about), "files": _files(folders.get(name), hide)}
            | {key: hide(getattr(about, key)) for key in ("title", "mechanism", "workaround")}
            for name, about in overview.repros.items()
        ],
        "columns": _columns(overview, hide),
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("page.html").render(
        overview=overview,
        problems=map(hide, overview.problems),
        machines=[describe_machine(results.run) for results in overview.runs],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Only "<" can end a script element or open a comment in it.
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
    )


def _files(folder: Path | None, hide: Callable[[str], str]) -> dict[str, str]:
    if folder is None:
        return {}
    paths = [
        *sorted(
            [*folder.glob("*.cu"), *folder.glob("*.ptx")], key=lambda p: (p.stem != "repro", p)
        ),
        folder / "test.cpp",
    ]
    return {
        path.name: _cut(hide(path.read_text("utf-8-sig", errors="replace")))
        for path in paths
        if path.is_file()
    }


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "\n[cut]"


def _column(
    values: Iterable[Hashable],
    known: Iterable[Hashable] = (),
    shown: Callable[[Any], object] = lambda value: value,
) -> dict[str, object]:
    """Each distinct value once, and for each cell the position of its own."""
    positions = {value: position for position, value in enumerate(known)}
    cells = [positions.setdefault(value, len(positions)) for value in values]
    return {"values": list(map(shown, positions)), "cells": cells}


def _columns(overview: Overview, hide: Callable[[str], str]) -> dict[str, object]:
    def failures(given: tuple[Failure, ...]) -> object:
        listed = [
            {key: _cut(hide(getattr(failure, key))) for key in ("check", "got", "want", "detail")}
            for failure in given[:_MOST_FAILURES]
        ]
        return {"listed": listed, "more": len(given) - len(listed)}

    cells = [cell for results in overview.runs for cell in results.cells]
    releases = {release for some in overview.releases.values() for release in some}
    columns: dict[str, object] = {
        "repro": _column((cell.repro for cell in cells), overview.repros),
        "toolkit": _column(
            map(overview.column_of, cells), overview.toolkits + overview.other_compilers
        ),
        "release": _column((cell.toolkit for cell in cells), sorted(releases, key=natural_order)),
        "machine": _column(_machines(overview)),
        "rank": _column(rank_of(cell, overview.repros[cell.repro]) for cell in cells),
        "inGrid": _column(map(overview.shows_in_grid, cells)),
        "finding": _column(cell.fails_run for cell in cells),
        "verdict": _column(cell.verdict for cell in cells),
        "tool": _column(cell.tool_version and f"{cell.tool} {cell.tool_version}" for cell in cells),
        "reason": _column((cell.reason for cell in cells), shown=hide),
        "command": _column((cell.command for cell in cells), shown=hide),
        "failures": _column((cell.observation.failures for cell in cells), shown=failures),
    }
    for axis in _AXES:
        values = [getattr(cell, axis) for cell in cells]
        in_order = sorted(set(values), key=_axis_order)
        columns[axis] = _column(values, in_order)
    return columns


def _axis_order(value: str) -> tuple[int, list[tuple[str, int]]]:
    return {"default": -1, "sass": -1, "control": 1}.get(value, 0), natural_order(value.lower())


def _machines(overview: Overview) -> Iterable[str]:
    """Where each cell ran."""
    for results, node in zip(overview.runs, run_labels(overview.runs), strict=True):
        run = results.run
        # With a single GPU, cells that need none belong to the same machine in the filter.
        names = {gpu.index: f"{node}, GPU {gpu.index}" for gpu in run.gpus if len(run.gpus) > 1}
        yield from (names.get(cell.gpu, node) for cell in results.cells)
