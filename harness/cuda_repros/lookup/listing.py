"""What `list` and `show` print."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from cuda_repros.lookup.history import History, Timeline, spans
from cuda_repros.lookup.version_guard import version_guard
from cuda_repros.model.conditions import parse_driver
from cuda_repros.system.words import columns, one_line, printable

_WIDTH = 100
_LABEL_WIDTH = 13
_STATUSES = {
    "live": "live: it fails on the newest version",
    "fixed": "fixed: it passes on the newest version measured",
    "not-retested": "it fails on the newest toolkit measured, and later ones are untested",
    "unconfirmed": "unconfirmed: no failure has been measured",
    "guard": "a guard: it has never failed",
}
_PRESUMED = {True: "presumed affected", None: "unknown", False: "presumed unaffected"}


def summary(history: History) -> dict[str, object]:
    repro = history.repro
    return {
        "id": repro.id,
        **msgspec.structs.asdict(repro.about),
        "status": history.status,
        "unreported": history.unreported,
        "affected": history.affected(),
    }


def details(history: History) -> dict[str, object]:
    # The newest release speaks for its CUDA version.
    by_cuda = {
        parse_driver(name).cuda: fails for name, fails in history.timelines["driver"].items()
    }
    timelines = history.timelines | {"driver": by_cuda, "driver_release": history.driver_releases}
    return summary(history) | {
        "folder": str(history.repro.folder),
        "measured": {axis: _in_words(timeline) for axis, timeline in timelines.items()},
        "architectures": {
            arch: {"measured": _in_words(one.measured), "interpreted": _in_words(one.interpreted)}
            for arch, one in history.architectures.items()
        },
        "untested": {name: _PRESUMED[state] for name, state in history.untested().items()},
        "fails": [rule.axes() for rule in history.expectation.fails],
        "signatures": history.expectation.signature,
        "guard": version_guard(history.toolkits, history.repro.id),
    }


def _in_words(timeline: Timeline) -> dict[str, str]:
    return {version: "fail" if failed else "pass" for version, failed in timeline.items()}


def tally(histories: Sequence[History]) -> list[list[str]]:
    """A table of counts by component, with a heading and a total."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for history in histories:
        applies = {
            "Bugs": history.is_bug,
            "Live": history.status == "live",
            "Live, unreported": history.unreported,
            "Guards": history.status == "guard",
            "Unconfirmed": history.status == "unconfirmed",
        }
        counts[history.repro.about.component].update(filter(applies.get, applies))
    total = sum(counts.values(), Counter[str]())
    headings = ["Bugs", "Live", "Live, unreported", "Guards"]
    if total["Unconfirmed"]:
        headings.append("Unconfirmed")
    rows = [*sorted(counts.items()), ("total", total)]
    return [["Component", *headings], *([name, *(str(n[h]) for h in headings)] for name, n in rows)]


def catalogue_text(histories: Sequence[History]) -> str:
    groups: dict[tuple[bool, str], list[list[str]]] = defaultdict(list)
    for history in sorted(histories, key=lambda one: (one.severity, one.repro.id)):
        about, guard = history.repro.about, history.status == "guard"
        status = f"{history.status}*" if history.unreported else history.status
        state = [] if guard else [about.effect, status]
        row = [history.repro.id, *state, one_line(about.title)]
        groups[guard, "guards, which have never failed" if guard else about.component].append(row)
    lines = []
    for (_, heading), rows in sorted(groups.items()):
        lines += [heading, *columns(rows, "  "), ""]
    lines += columns(tally(histories))
    if any(history.unreported for history in histories):
        lines.append("\n* Live, with no public report: `cuda-repros export ID` prepares one.")
    return "\n".join(lines)


def repro_text(history: History) -> str:
    repro, about = history.repro, history.repro.about
    status = _STATUSES[history.status]
    facts = [
        ("Kind", f"{about.effect}; stage {about.stage}; component {about.component}"),
        ("Status", f"{status}, and has no public report" if history.unreported else status),
        ("Source", about.source),
        ("NVIDIA bug", about.vendor_bug),
        ("Mechanism", about.mechanism),
        ("Workaround", about.workaround),
        ("Folder", str(repro.folder)),
    ]
    code = (repro.folder / "repro.cu").read_text("utf-8-sig", errors="replace")
    parts = [
        f"{repro.id}: {one_line(about.title)}",
        _labelled(facts),
        _labelled(_version_facts(history)),
        _guard_text(history),
        f"repro.cu:\n{printable(code).rstrip()}",
    ]
    return "\n\n".join(filter(None, parts))


def _version_facts(history: History) -> list[tuple[str, str]]:
    facts = [
        ("Affected", spans(history.toolkits, failing=True)),
        ("Passes on", spans(history.toolkits, failing=False)),
    ]
    facts += _verdicts("Driver", history.timelines["driver"])
    facts += _verdicts("Tool", history.timelines["tool_version"])
    if not any(history.timelines.values()):
        facts.append(("Untested", "nothing has been measured"))
    elif history.toolkits:
        untested, measured = history.untested(), [*history.toolkits]
        for state, presumed in _PRESUMED.items():
            if names := [name for name in untested if untested[name] is state]:
                facts.append(("Untested", f"{', '.join(names)}: {presumed}"))
        outside = f"all before {measured[0]} or after {measured[-1]}, and other patch levels"
        facts.append(("Untested", outside))
    facts += (("Architecture", ": ".join(fact)) for fact in history.architecture_facts().items())
    for rule in history.expectation.fails:
        where = "; ".join(f"{axis} {' or '.join(values)}" for axis, values in rule.axes().items())
        facts.append(("Fails where", where or "always"))
    return facts


def _verdicts(label: str, timeline: Timeline) -> list[tuple[str, str]]:
    facts = []
    for failing, verb in ((True, "fails"), (False, "passes")):
        versions = [version for version, failed in timeline.items() if failed == failing]
        if label == "Driver":
            versions = [v if parse_driver(v).release else f"CUDA {v}" for v in versions]
        if versions:
            facts.append((label, f"{verb} with {', '.join(versions)}"))
    return facts


def _guard_text(history: History) -> str:
    parts = []
    if guard := version_guard(history.toolkits, history.repro.id):
        parts += ["This holds for the affected toolkits and their untested neighbours:", guard]
    if history.fails_on("driver"):
        parts.append("No #if can see the driver, which has this bug: ask cudaDriverGetVersion().")
    return "\n\n".join(parts)


def _labelled(facts: Sequence[tuple[str, str]]) -> str:
    lines, previous = [], ""
    for label, text in facts:
        if text:
            start = (label if label != previous else "").ljust(_LABEL_WIDTH)
            lines += textwrap.wrap(
                printable(text),
                _WIDTH,
                initial_indent=start,
                subsequent_indent=" " * _LABEL_WIDTH,
                break_long_words=False,
                break_on_hyphens=False,
            )
            previous = label
    return "\n".join(lines)
