"""A project's sweep as text."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from cuda_repros.project.sweep import Cause, ProjectSweep
from cuda_repros.system.words import columns, counted, printable, some_of
from cuda_repros.triage.summary import excerpt, section


def describe_project(result: ProjectSweep) -> str:
    return printable("\n".join(_lines(result)))


def _lines(result: ProjectSweep) -> Iterator[str]:
    yield f"{result.database}: {counted(len(result.files), 'CUDA file')}, by whether they build:"
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for file in result.files:
        for tried in file.toolkits:
            counts[tried.version][tried.outcome] += 1
    words = {"pass": "built", "fail": "failed", "skipped": "not built"}
    rows = [
        [version, ", ".join(f"{count[key]:,} {word}" for key, word in words.items() if count[key])]
        for version, count in counts.items()
    ]
    yield from columns(rows, "  ")
    root = os.path.commonpath([Path(file.file).parent for file in result.files])
    for cause in result.causes:
        yield ""
        yield from _cause(cause, root)
    yield "\nNothing was linked or run, so a wrong result would not show: `bisect` finds those."


def _cause(cause: Cause, root: str) -> Iterator[str]:
    title = f"Fails in {cause.stage}" if cause.outcome == "fail" else "Cannot be built"
    yield f"{title}: {cause.signature}"
    yield from section("  Toolkits", [", ".join(cause.toolkits)])
    yield from section("  Files", [some_of(os.path.relpath(file, root) for file in cause.files)])
    if cause.output.strip() != cause.signature:
        yield from section("  It says", excerpt(cause.output.splitlines()))
    for similar in cause.similar:
        yield from section("  Like", [f"{similar.id}: {similar.title}"])
        yield from section("  Workaround", [similar.workaround] if similar.workaround else [])
    if cause.reduce:
        yield f"  {cause.reduce}"
