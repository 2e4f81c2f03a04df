"""What a move from one toolkit to another fixes, adds and keeps."""

from collections.abc import Sequence

import msgspec

from cuda_repros.lookup.history import History, releases
from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import columns, counted, one_line


class Item(msgspec.Struct):
    id: str
    component: str
    effect: str
    title: str
    workaround: str
    measured: bool  # On both toolkits; else it is presumed from their neighbours.
    note: str


class Advice(msgspec.Struct):
    source: str = msgspec.field(name="from")
    destination: str = msgspec.field(name="to")
    adds: list[Item] = []
    fixes: list[Item] = []
    keeps: list[Item] = []
    unknown: list[Item] = []
    independent: list[str] = []  # Bugs of the driver or a tool, which no toolkit changes.
    warnings: list[str] = []


def advise(histories: Sequence[History], source: str, destination: str) -> Advice:
    ends = [_release("--from", source), _release("--to", destination)]
    names = list(map(format_version, ends))
    advice = Advice(names[0], names[1])
    for end, name in dict(zip(ends, names, strict=True)).items():
        if not any(history.presence(end).measured for history in histories):
            if not releases()[0] <= end[:2] <= releases()[-1]:
                span = f"{format_version(releases()[0])} to {format_version(releases()[-1])}"
                raise UserError(f"nothing was measured on or around {name}; the range is {span}")
            advice.warnings.append(f"{name} was not measured: its neighbours speak for it.")
    moves = {(False, True): advice.adds, (True, False): advice.fixes, (True, True): advice.keeps}
    for history in sorted(histories, key=lambda one: (one.severity, one.repro.id)):
        if not history.fails_on("toolkit"):
            advice.independent += [history.repro.id] * history.is_bug
            continue
        before, after = map(history.presence, ends)
        if before.affected is None or after.affected is None:
            group = advice.unknown
            words = {True: "fails on", False: "passes on", None: "untested on"}
            note = f"{words[before.affected]} {names[0]}, {words[after.affected]} {names[1]}"
        elif before.affected or after.affected:
            group = moves[before.affected, after.affected]
            in_driver = not after.affected and history.fails_on("driver")
            note = "the driver's JIT has it too" * in_driver
        else:
            continue
        name, about = history.repro.id, history.repro.about
        measured = before.measured and after.measured
        group.append(
            Item(name, about.component, about.effect, about.title, about.workaround, measured, note)
        )
    return advice


def _release(option: str, text: str) -> Version:
    try:
        version = parse_version(text)
    except ValueError as error:
        raise UserError(f"{option}: {error}") from error
    if len(version) < 2:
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
    if advice.independent:
        lines.append(f"Only in the driver or a tool: {', '.join(advice.independent)}.")
    lines.append(
        f"From {advice.source} to {advice.destination}: adds {_count(advice.adds)}, "
        f"fixes {_count(advice.fixes)}, keeps {_count(advice.keeps)}."
    )
    lines.append("`cuda-repros show ID` gives a bug's versions and workaround.")
    return "\n".join(lines)


def _count(items: Sequence[Item]) -> str:
    silent = sum(item.effect == "wrong-answer" for item in items)
    return counted(len(items), "bug") + f" ({counted(silent, 'wrong answer')})" * bool(silent)


def _row(item: Item) -> list[str]:
    note = item.note or "presumed" * (not item.measured)
    return [item.id, item.effect, one_line(item.title) + f" [{note}]" * bool(note)]
