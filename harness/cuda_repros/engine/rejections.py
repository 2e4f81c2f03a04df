"""Tells a bug from a repro that was written for one compiler, and that another cannot take."""

from collections.abc import Iterable

from cuda_repros.engine.plan import PlannedCell
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.versions import parse_version
from cuda_repros.toolchain.diagnostics import refuses_flags, rejects_source


def excuse_rejections(cells: Iterable[PlannedCell]) -> None:
    """A crash is never excused, nor is a rejection by a compiler that used to take the repro."""
    for planned in cells:
        cell, build = planned.cell, planned.cell.build
        if build.status in ("ok", "skipped") or cell.compiler == NVCC or planned.is_native:
            continue
        since = planned.case.taken_since.get((cell.shape, cell.compiler))
        used_to = since is not None and since <= parse_version(cell.toolkit)
        if not used_to and (rejects_source(build) or refuses_flags(build)):
            summary = f"{planned.compiler.title} does not take this repro: {build.summary}"
            cell.build = BuildOutcome("skipped", summary=summary)
