"""What `show` prints."""

from cuda_repros.lookup.history import History
from cuda_repros.lookup.listing import labelled
from cuda_repros.lookup.timelines import Timeline, by_outcome, spans
from cuda_repros.lookup.version_guard import version_guard
from cuda_repros.model.compilers import CLANG, NVCC, family_of
from cuda_repros.model.conditions import parse_driver
from cuda_repros.system.words import one_line, printable

_STATUSES = {
    "live": "live: it fails on the newest version",
    "fixed": "fixed: it passes on the newest version measured",
    "not-retested": "it fails on the newest toolkit measured, and later ones are untested",
    "unconfirmed": "unconfirmed: no failure has been measured",
    "guard": "a guard: it has never failed",
}
_PRESUMED = {True: "presumed affected", None: "unknown", False: "presumed unaffected"}


def details(history: History) -> dict[str, object]:
    # The newest release speaks for its CUDA version.
    by_cuda = {
        parse_driver(name).cuda: fails for name, fails in history.timelines["driver"].items()
    }
    timelines = history.timelines | {"driver": by_cuda, "driver_release": history.driver_releases}
    return history.entry.summary() | {
        "folder": str(history.repro.folder),
        "measured": {axis: _in_words(timeline) for axis, timeline in timelines.items()},
        "by_compiler": {name: _in_words(one) for name, one in history.compilers.items()},
        "by_host": _in_words(history.hosts),
        "architectures": {
            arch: {"measured": _in_words(one.measured), "interpreted": _in_words(one.interpreted)}
            for arch, one in history.architectures.items()
        },
        "untested": {name: _PRESUMED[state] for name, state in history.untested().items()},
        "fails": [rule.axes() for rule in history.expectation.fails],
        "signatures": history.expectation.signature,
        "guard": _guard(history),
    }


def _in_words(timeline: Timeline) -> dict[str, str]:
    return {version: "fail" if failed else "pass" for version, failed in timeline.items()}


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
    parts = [
        f"{repro.id}: {one_line(about.title)}",
        labelled(facts),
        labelled(_version_facts(history)),
        _guard_text(history),
        f"{repro.sources[0]}:\n{printable(history.source).rstrip()}",
    ]
    return "\n\n".join(filter(None, parts))


def _version_facts(history: History) -> list[tuple[str, str]]:
    facts = [
        ("Affected", spans(history.toolkits, failing=True)),
        ("Passes on", spans(history.toolkits, failing=False)),
    ]
    facts += _verdicts("Driver", history.timelines["driver"])
    facts += _verdicts(
        "Library" if history.repro.about.stage == "library" else "Tool",
        history.timelines["tool_version"],
    )
    if not any(history.timelines.values()):
        facts.append(("Untested", "nothing has been measured"))
    elif history.toolkits:
        untested, measured = history.untested(), [*history.toolkits]
        for state, presumed in _PRESUMED.items():
            if names := [name for name in untested if untested[name] is state]:
                facts.append(("Untested", f"{', '.join(names)}: {presumed}"))
        outside = f"all before {measured[0]} or after {measured[-1]}, and other patch levels"
        facts.append(("Untested", outside))
    if history.compilers.keys() - {NVCC}:
        facts += (("Compiler", _of_compiler(*pair)) for pair in history.compilers.items())
    if len(history.hosts) > 1:
        facts += _verdicts("Host", history.hosts)
    facts += (("Architecture", ": ".join(fact)) for fact in history.architecture_facts().items())
    for rule in history.expectation.fails:
        where = "; ".join(f"{axis} {' or '.join(values)}" for axis, values in rule.axes().items())
        facts.append(("Fails where", where or "always"))
    return facts


def _of_compiler(name: str, timeline: Timeline) -> str:
    versions = ", by the toolkit behind it" if family_of(name) == CLANG else ""
    return f"{name}{versions}: {by_outcome(timeline)}"


def _verdicts(label: str, timeline: Timeline) -> list[tuple[str, str]]:
    facts = []
    for failing, verb in ((True, "fails"), (False, "passes")):
        versions = [version for version, failed in timeline.items() if failed == failing]
        if label == "Driver":
            versions = [v if parse_driver(v).release else f"CUDA {v}" for v in versions]
        if versions:
            facts.append((label, f"{verb} with {', '.join(versions)}"))
    return facts


def _guard(history: History) -> str:
    return "" if history.is_in_clang else version_guard(history.toolkits, history.repro.id)


def _guard_text(history: History) -> str:
    parts = []
    if guard := _guard(history):
        parts += ["This holds for the affected toolkits and their untested neighbours:", guard]
    if history.fails_on("driver"):
        parts.append("No #if can see the driver, which has this bug: ask cudaDriverGetVersion().")
    return "\n\n".join(parts)
