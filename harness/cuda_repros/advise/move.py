"""What a move from one toolkit or driver to another fixes, adds and keeps."""

from collections.abc import Sequence

import msgspec

from cuda_repros.advise.items import (
    Item,
    by_importance,
    count,
    follows,
    group_lines,
    item_of,
    legend_lines,
    presence,
)
from cuda_repros.advise.scope import Scope, ruled_out_lines
from cuda_repros.advise.support import axis_of, can_build, name_of
from cuda_repros.lookup.history import History, presence_in, releases
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError

_STOPS_THE_BUILD = ("crash", "rejects-valid")
_ON = {True: "fails on", False: "passes on", None: "untested on"}


class Advice(msgspec.Struct):
    source: str = msgspec.field(name="from")
    destination: str = msgspec.field(name="to")
    axis: str = "toolkit"  # Or "driver".
    arch: str | None = None
    adds: list[Item] = []
    fixes: list[Item] = []
    keeps: list[Item] = []
    unknown: list[Item] = []
    new_code: list[Item] = []  # Added too, but in a feature that the old toolkit lacks.
    independent: list[str] = []  # Bugs that no version on this axis was seen to have.
    ruled_out: dict[str, str] = {}  # By the project, and why.
    warnings: list[str] = []


def advise(scope: Scope, source: Version, destination: Version) -> Advice:
    ends = (source, destination)
    names, axis = list(map(name_of, ends)), axis_of(source)
    if axis != axis_of(destination):
        raise UserError(
            f"--from {names[0]} is a {axis} and --to {names[1]} is a {axis_of(destination)}: "
            "name two toolkits, or two drivers"
        )
    archs = scope.architectures_on(axis)
    advice = Advice(names[0], names[1], axis, ", ".join(map(str, archs)) or None)
    advice.ruled_out, advice.warnings = scope.ruled_out_on(axis), list(scope.warnings)
    for end in dict.fromkeys(ends):
        advice.warnings += unmeasured(scope.catalogue, end)
        if lacking := [str(arch) for arch in archs if not can_build(end, arch)]:
            advice.warnings.append(f"{name_of(end)} cannot build for {', '.join(lacking)}.")
    moves = {(False, True): advice.adds, (True, False): advice.fixes, (True, True): advice.keeps}
    for history in by_importance(scope.histories_on(axis)):
        if not follows(history, axis, archs):
            if history.is_bug:
                advice.independent.append(history.repro.id)
            continue
        before, after = (presence(history, end, archs).affected for end in ends)
        if before is None or after is None:
            group, note = advice.unknown, f"{_ON[before]} {names[0]}, {_ON[after]} {names[1]}"
        elif before or after:
            group, note = moves[before, after], "" if after else _where_it_remains(history, axis)
        else:
            continue
        if axis == "toolkit" and not before and history.lacks_feature(source):
            group = advice.new_code
        group.append(item_of(history, ends, archs, note))
    return advice


def unmeasured(histories: Sequence[History], version: Version) -> list[str]:
    """A warning for a version between measured ones, and an error for any other."""
    known, name = releases(), name_of(version)
    whole = (
        history.driver_releases if axis_of(version) == "driver" else history.compilers.get(NVCC, {})
        for history in histories
    )
    if any(presence_in(timeline, version).measured for timeline in whole):
        return []
    if any(presence(history, version).measured for history in histories):
        return [f"Of {name}, only ptxas or NVRTC was measured: its neighbours speak for the rest."]
    if axis_of(version) == "driver":
        known = sorted({parse_version(one)[:1] for h in histories for one in h.driver_releases})
        if not known:
            raise UserError("these repros were measured under no driver whose release is known")
    if not known[0] <= version[: len(known[0])] <= known[-1]:
        span = f"{name_of(known[0])} to {name_of(known[-1])}"
        raise UserError(f"nothing was measured on or around {name}; the range is {span}")
    return [f"{name} was not measured: its neighbours speak for it."]


def _where_it_remains(history: History, axis: str) -> str:
    if history.repro.about.stage != "ptxas":
        return ""
    if axis == "toolkit" and history.fails_on("driver"):
        return "the driver's JIT has it too"
    if axis == "driver" and history.fails_on("toolkit"):
        return "some toolkits' ptxas has it too"
    return ""


def advice_text(advice: Advice, *, everything: bool = False) -> str:
    # Code that builds today has none of the bugs that stop today's build.
    unbuilt = [i for i in advice.fixes if advice.axis == "toolkit" and i.effect in _STOPS_THE_BUILD]
    fixes = [item for item in advice.fixes if item not in unbuilt]
    old = advice.source
    groups = {f"Adds {count(advice.adds)}": advice.adds, f"Fixes {count(fixes)}": fixes}
    others = {
        f"Adds {count(advice.new_code)} in features that {old} lacks": advice.new_code,
        f"Fixes {count(unbuilt)} in code that {old} cannot build": unbuilt,
        f"Keeps {count(advice.keeps)}": advice.keeps,
        f"Cannot tell for {count(advice.unknown)}": advice.unknown,
    }
    if everything:
        groups |= others
    lines = [line for heading, items in groups.items() for line in group_lines(heading, items)]
    if everything and advice.independent:
        elsewhere = "a toolkit" if advice.axis == "driver" else "the driver, clang"
        lines.append(f"Only in {elsewhere} or a tool: {', '.join(advice.independent)}.")
    elif hidden := [heading for heading, items in others.items() if items and not everything]:
        lines += ["--all lists these too:", *(f"  {heading}" for heading in hidden), ""]
    lines += ruled_out_lines(advice.ruled_out, everything=everything)
    lines += legend_lines([item for items in groups.values() for item in items])
    where = f" on {advice.arch}" if advice.arch else ""
    untold = f"; cannot tell for {len(advice.unknown)}" if advice.unknown else ""
    lines.append(
        f"From {old} to {advice.destination}{where}: adds {count(advice.adds)}, "
        f"fixes {count(advice.fixes)}, keeps {count(advice.keeps)}{untold}."
    )
    return "\n".join([*lines, *advice.warnings])
