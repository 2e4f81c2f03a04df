"""The report as a table for a terminal."""

import itertools

import typer

from cuda_repros.model.compilers import NVCC
from cuda_repros.report.overview import Mark, Overview, describe_failure, describe_machine
from cuda_repros.system.words import counted, one_line

_FINDINGS_SHOWN = 30
_COLOURS = {
    **dict.fromkeys(("known", "known-jit", "known-interpreted"), "yellow"),
    **dict.fromkeys(("pass", "pass-interpreted"), "green"),
    "fixed": "cyan",
}


def _symbol(mark: Mark | None, width: int) -> str:
    text = (mark.symbol if mark else "").center(width)
    if mark is None or mark.name == "skipped":
        return text
    return typer.style(text, fg=_COLOURS.get(mark.name, "red"), bold=mark.name not in _COLOURS)


def grid_lines(overview: Overview) -> list[str]:
    labels = list(map(one_line, overview.labels))
    width = max(map(len, overview.repros), default=0) + 2
    lines = [] if overview.compiler == NVCC else [one_line(f"By {overview.compiler} release:")]
    for component, repros in itertools.groupby(overview.repros.items(), lambda e: e[1].component):
        lines.append(typer.style(" ".join([one_line(component).ljust(width), *labels]), bold=True))
        for name, _ in repros:
            symbols = map(_symbol, overview.marks_of(name), map(len, labels))
            lines.append(" ".join([f"  {one_line(name)}".ljust(width), *symbols]))
        lines.append("")
    for title, columns, rows in overview.side_grids:
        labels = list(map(one_line, columns))
        heading = one_line(f"{title}s")
        width = max(width, len(heading))
        lines.append(typer.style(" ".join([heading.ljust(width), *labels]), bold=True))
        for name, marks in rows.items():
            symbols = map(_symbol, marks, map(len, labels))
            lines.append(" ".join([f"  {one_line(name)}".ljust(width), *symbols]))
        lines.append("")
    lines += (f"{_symbol(mark, 1)} {mark.name}: {mark.meaning}" for mark in overview.legend)
    return [*lines, ""]


def finding_lines(overview: Overview) -> list[str]:
    lines = []
    for (first, *others), _ in overview.findings[:_FINDINGS_SHOWN]:
        more = f" and {counted(len(others), 'more cell')}" if others else ""
        lines.append(one_line(f"{first.verdict} {first.id}{more}: {first.reason}"))
        if first.observation.failures:
            lines.append(f"  {one_line(describe_failure(first), 160)}")
    if (hidden := len(overview.findings) - _FINDINGS_SHOWN) > 0:
        lines.append(f"and {counted(hidden, 'more finding')}: --html shows them all")
    return [*lines, ""] if lines else []


def conclusion_lines(overview: Overview) -> list[str]:
    machines = (describe_machine(results.run) for results in overview.runs)
    return list(
        map(one_line, [*machines, overview.totals, *overview.problems, overview.conclusion])
    )
