"""The report as GitHub's Markdown, for a job summary or a comment."""

import re
from collections.abc import Iterable, Sequence

from cuda_repros.model.compilers import NVCC
from cuda_repros.report.overview import Overview, describe_failure, describe_machine
from cuda_repros.system.words import counted, one_line

_FINDINGS_SHOWN = 200
# All that could start markup, a mention, a formula or an automatic link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], centred: int = 0) -> str:
    """The entries are Markdown already; the last `centred` columns are centred."""
    rule = ["---"] * (len(heading) - centred) + [":-:"] * centred
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *rows))


def markdown_report(overview: Overview) -> str:
    hide = overview.redactor.without_homes

    def text(raw: str) -> str:
        return escaped(hide(raw))

    machines = (describe_machine(results.run) for results in overview.runs)
    parts = [
        "# CUDA toolchain report",
        f"**{text(overview.conclusion)}**",
        "\n".join(f"- {text(line)}" for line in (*overview.problems, overview.totals, *machines)),
    ]
    if overview.findings:
        rows = (
            [
                cells[0].verdict,
                cells[0].id,
                str(len(cells)),
                cells[0].reason,
                describe_failure(cells[0]),
            ]
            for cells, _ in overview.findings[:_FINDINGS_SHOWN]
        )
        heading = ["Verdict", "First cell", "Cells", "Why", "Checks"]
        parts += ["## Findings", table(heading, (list(map(text, row)) for row in rows))]
        if (hidden := len(overview.findings) - _FINDINGS_SHOWN) > 0:
            parts.append(f"And {counted(hidden, 'more finding')}.")
    grid = (
        [
            text(f"{about.component}/{name}"),
            about.effect,
            *(mark.symbol if mark else "" for mark in overview.marks_of(name)),
        ]
        for name, about in overview.repros.items()
    )
    by = "toolkit" if overview.compiler == NVCC else text(f"{overview.compiler} release")
    parts += [
        f"## Repros by {by}",
        "\n".join(f"- `{mark.symbol}` {mark.name}: {mark.meaning}" for mark in overview.legend),
        table(["Repro", "Effect", *map(text, overview.labels)], grid, len(overview.labels)),
    ]
    for title, columns, marked in overview.side_grids:
        rows = ([text(name), *(m.symbol if m else "" for m in row)] for name, row in marked.items())
        heading = ["Repro", *map(text, columns)]
        parts += [f"## Repros by {text(title)}", table(heading, rows, len(columns))]
    return "\n\n".join(filter(None, parts)) + "\n"
