"""What a move from one toolkit or driver to another fixes, adds and keeps."""

from collections.abc import Sequence

import msgspec

from cuda_repros.lookup.history import History, Presence, presence_in, releases
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import columns, counted, one_line

_OLDEST_DRIVER = 100  # A driver's number has three digits, and a toolkit's two.


class Item(msgspec.Struct):
    id: str
    component: str
    effect: str
    title: str
    workaround: str
    measured: bool  # On both versions; else it is presumed from their neighbours.
    note: str
    interpreted: bool = False  # The interpreter speaks for one of the versions, and no GPU.


class Advice(msgspec.Struct):
    source: str = msgspec.field(name="from")
    destination: str = msgspec.field(name="to")
    axis: str = "toolkit"  # Or "driver".
    arch: str | None = None
    adds: list[Item] = []
    fixes: list[Item] = []
    keeps: list[Item] = []
    unknown: list[Item] = []
    independent: list[str] = []  # Bugs that no version on this axis was seen to have.
    warnings: list[str] = []


def advise(
    histories: Sequence[History], source: str, destination: str, arch: Architecture | None = None
) -> Advice:
    ends = [_release("--from", source), _release("--to", destination)]
    names = [source.strip().lstrip("vV"), destination.strip().lstrip("vV")]
    axis = _axis_of(ends[0])
    if axis != _axis_of(ends[1]):
        raise UserError(
            f"--from {source} is a {axis} and --to {destination} is a {_axis_of(ends[1])}: "
            "name two toolkits, or two drivers"
        )
    if arch and axis == "driver":
        raise UserError("--arch compares toolkits: the interpreter can say nothing of a driver")
    advice = Advice(names[0], names[1], axis, arch and str(arch))
    for end, name in dict(zip(ends, names, strict=True)).items():
        if not any(_presence(history, end).measured for history in histories):
            _require_neighbours(histories, end, name)
            advice.warnings.append(f"{name} was not measured: its neighbours speak for it.")
    moves = {(False, True): advice.adds, (True, False): advice.fixes, (True, True): advice.keeps}
    for history in sorted(histories, key=lambda one: (one.severity, one.repro.id)):
        found = history.architectures.get(str(arch))
        if not history.fails_on(axis) and not (found and any(found.both.values())):
            if history.is_bug:
                advice.independent.append(history.repro.id)
            continue
        if arch and not any(_builds_for(arch, shape) for shape in history.repro.shapes.values()):
            continue
        before, after = (
            history.presence(end, str(arch)) if found else _presence(history, end) for end in ends
        )
        if before.affected is None or after.affected is None:
            group = advice.unknown
            words = {True: "fails on", False: "passes on", None: "untested on"}
            note = f"{words[before.affected]} {names[0]}, {words[after.affected]} {names[1]}"
        elif before.affected or after.affected:
            group = moves[before.affected, after.affected]
            note = "" if after.affected else _where_it_remains(history, axis)
        else:
            continue
        name, about = history.repro.id, history.repro.about
        measured = before.measured and after.measured
        item = Item(
            name, about.component, about.effect, about.title, about.workaround, measured, note
        )
        group.append(_on_architecture(item, history, str(arch), ends) if arch else item)
    return advice


def _builds_for(arch: Architecture, recipe: Recipe) -> bool:
    return arch.capability >= parse_architecture(recipe.requires.capability).capability


def _on_architecture(item: Item, history: History, arch: str, ends: Sequence[Version]) -> Item:
    """Says where the answer is from, if not from that architecture's GPU."""
    if found := history.architectures.get(arch):
        if not found.interpreted or all(presence_in(found.measured, end).measured for end in ends):
            return item
        source, interpreted = "interpreted" if item.measured else "interpreted and presumed", True
    elif history.architectures:
        source, interpreted = f"not tried on {arch}", False
    else:
        return item
    note = "; ".join(filter(None, (source, item.note)))
    return msgspec.structs.replace(item, measured=False, interpreted=interpreted, note=note)


def _axis_of(version: Version) -> str:
    return "driver" if version[0] >= _OLDEST_DRIVER else "toolkit"


def _presence(history: History, version: Version) -> Presence:
    if _axis_of(version) == "driver":
        return presence_in(history.driver_releases, version)
    return history.presence(version)


def _require_neighbours(histories: Sequence[History], version: Version, name: str) -> None:
    known = releases()
    if _axis_of(version) == "driver":
        known = sorted({parse_version(one)[:1] for h in histories for one in h.driver_releases})
        if not known:
            raise UserError("these repros were measured under no driver whose release is known")
    if not known[0] <= version[: len(known[0])] <= known[-1]:
        span = f"{format_version(known[0])} to {format_version(known[-1])}"
        raise UserError(f"nothing was measured on or around {name}; the range is {span}")


def _where_it_remains(history: History, axis: str) -> str:
    if history.repro.about.stage != "ptxas":
        return ""
    if axis == "toolkit" and history.fails_on("driver"):
        return "the driver's JIT has it too"
    if axis == "driver" and history.fails_on("toolkit"):
        return "some toolkits' ptxas has it too"
    return ""


def _release(option: str, text: str) -> Version:
    try:
        version = parse_version(text)
    except ValueError as error:
        raise UserError(f"{option}: {error}") from error
    if len(version) < 2 and _axis_of(version) == "toolkit":
        raise UserError(f"{option}: name a release, such as {version[0]}.0")
    return version


def advice_text(advice: Advice) -> str:
    groups = {
        "Adds": advice.adds,
        "Fixes": advice.fixes,
        "Keeps": advice.keeps,
        "Cannot tell for": advice.unknown,
    }
    lines = []
    for verb, items in groups.items():
        if items:
            lines += [f"{verb} {_count(items)}:", *columns(list(map(_row, items)), "  "), ""]
    lines += advice.warnings
    if advice.independent and advice.axis == "driver":
        lines.append(f"Only in a toolkit or a tool: {counted(len(advice.independent), 'bug')}.")
    elif advice.independent:
        lines.append(f"Only in the driver or a tool: {', '.join(advice.independent)}.")
    if any(item.interpreted for items in groups.values() for item in items):
        lines.append(
            f"[interpreted]: the code for {advice.arch} ran in the interpreter, on no GPU."
        )
    where = f" on {advice.arch}" if advice.arch else ""
    lines.append(
        f"From {advice.source} to {advice.destination}{where}: adds {_count(advice.adds)}, "
        f"fixes {_count(advice.fixes)}, keeps {_count(advice.keeps)}."
    )
    lines.append("`cuda-repros show ID` gives a bug's versions and workaround.")
    return "\n".join(lines)


def _count(items: Sequence[Item]) -> str:
    silent = sum(item.effect == "wrong-answer" for item in items)
    bugs = counted(len(items), "bug")
    return f"{bugs} ({counted(silent, 'wrong answer')})" if silent else bugs


def _row(item: Item) -> list[str]:
    title = one_line(item.title)
    if item.note or not item.measured:
        title += f" [{item.note or 'presumed'}]"
    return [item.id, item.effect, title]
