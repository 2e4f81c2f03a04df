"""The measured toolkits, or drivers, with the fewest known bugs first."""

from collections.abc import Sequence

import msgspec

from cuda_repros.advise.items import follows, hit_a_project, presence
from cuda_repros.advise.move import advise, unmeasured
from cuda_repros.advise.scope import Scope, ruled_out_lines
from cuda_repros.advise.support import axis_of, can_build, name_of
from cuda_repros.lookup.history import History
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import columns, counted


class Rank(msgspec.Struct):
    """A bug that cannot be told counts as present."""

    version: str
    wrong_answers_in_projects: int
    bugs_in_projects: int
    wrong_answers: int
    bugs: int
    unknown: int
    adds: int | None = None
    fixes: int | None = None


class Ranking(msgspec.Struct):
    source: str | None = msgspec.field(name="from")
    axis: str
    arch: str | None
    ranking: list[Rank]
    cannot_build: dict[str, list[str]]  # The architectures that each toolkit left out lacks.
    new_code: list[str]  # Not counted: they are in features that the oldest toolkit lacks.
    ruled_out: dict[str, str]
    warnings: list[str]


def rank(scope: Scope, source: Version | None) -> Ranking:
    axis = axis_of(source) if source else "toolkit"
    archs = scope.architectures_on(axis)
    warnings = [*scope.warnings, *(unmeasured(scope.catalogue, source) if source else ())]
    lacking = {
        version: [str(arch) for arch in archs if not can_build(version, arch)]
        for version in _measured(scope.catalogue, axis)
    }
    versions = [version for version in lacking if not lacking[version]]
    if not versions:
        built_for = f" builds for all of {', '.join(map(str, archs))}" if archs else " is recorded"
        raise UserError(f"no measured {axis}{built_for}")
    # Or a toolkit would lose for each feature that it brings.
    oldest = source or versions[0]
    bugs = [history for history in scope.histories_on(axis) if follows(history, axis, archs)]
    new_code = {h.repro.id for h in bugs if axis == "toolkit" and h.lacks_feature(oldest)}
    bugs = [history for history in bugs if history.repro.id not in new_code]
    ranks = [_rank(version, bugs, scope) for version in reversed(versions)]
    ranks.sort(key=lambda one: msgspec.structs.astuple(one)[1:5])
    for one in ranks if source else ():
        move = advise(scope, oldest, parse_version(one.version))
        one.adds, one.fixes = len(move.adds), len(move.fixes)
    return Ranking(
        name_of(source) if source else None,
        axis,
        ", ".join(map(str, archs)) or None,
        ranks,
        {name_of(version): names for version, names in lacking.items() if names},
        sorted(new_code),
        scope.ruled_out_on(axis),
        warnings,
    )


def _measured(histories: Sequence[History], axis: str) -> list[Version]:
    timelines = (
        h.driver_releases if axis == "driver" else h.compilers.get(NVCC, {}) for h in histories
    )
    return sorted({parse_version(name) for timeline in timelines for name in timeline})


def _rank(version: Version, bugs: Sequence[History], scope: Scope) -> Rank:
    archs = scope.architectures_on(axis_of(version))
    states = [(history.repro.about, presence(history, version, archs).affected) for history in bugs]
    present = [about for about, affected in states if affected is not False]
    silent = [about for about in present if about.effect == "wrong-answer"]
    return Rank(
        name_of(version),
        sum(map(hit_a_project, silent)),
        sum(map(hit_a_project, present)),
        len(silent),
        len(present),
        sum(affected is None for _, affected in states),
    )


def ranking_text(ranking: Ranking, *, everything: bool = False) -> str:
    heading = [ranking.axis.title(), "Hit real projects", "All known bugs", "Of those, untested"]
    rows = [[*heading, "Adds", "Fixes"] if ranking.source else heading]
    for one in ranking.ranking:
        real = f"{one.bugs_in_projects} ({one.wrong_answers_in_projects})"
        row = [one.version, real, f"{one.bugs} ({one.wrong_answers})", str(one.unknown)]
        rows.append([*row, str(one.adds), str(one.fixes)] if ranking.source else row)
    lines = [*columns(rows), "", *ruled_out_lines(ranking.ruled_out, everything=everything)]
    lines.append("Wrong answers are in brackets. Those that hit real projects decide the order.")
    if ranking.new_code:
        oldest = ranking.source or "the oldest of these"
        bugs = counted(len(ranking.new_code), "bug")
        lines.append(f"Not counted: {bugs} in features that {oldest} lacks.")
    for names in dict.fromkeys(map(tuple, ranking.cannot_build.values())):
        toolkits = [name for name, lacks in ranking.cannot_build.items() if tuple(lacks) == names]
        lines.append(f"Cannot build for {', '.join(names)}: {', '.join(toolkits)}.")
    best, where = ranking.ranking[0].version, f" on {ranking.arch}" if ranking.arch else ""
    options = f"--to {best}" if ranking.source else f"--from YOURS --to {best}"
    lines.append(f"By its known bugs, {best} is the best{where}. `{options}` names what changes.")
    return "\n".join([*lines, *ranking.warnings])
