"""The compatibility page: every bug against every measured toolkit, as Markdown."""

import itertools
from collections.abc import Sequence

from cuda_repros.expect.measurements import in_order
from cuda_repros.lookup.architectures import Findings
from cuda_repros.lookup.history import History, presence_in
from cuda_repros.lookup.listing import tally
from cuda_repros.lookup.timelines import spans
from cuda_repros.model.compilers import NVCC, NVRTC, PTXAS, compiler_order
from cuda_repros.model.conditions import parse_driver
from cuda_repros.model.versions import parse_version
from cuda_repros.report.markdown import escaped, table
from cuda_repros.report.overview import short_labels
from cuda_repros.system.files import DATA
from cuda_repros.system.words import natural_order

_SYMBOLS = {True: "●", False: "✓", None: ""}
_INTRODUCTION = """\
# Compatibility

Which toolkit has which bug, as measured. `ci/update-docs` generates this page from `repros/` and
`expected/`. `cuda-repros show ID` gives a bug's conditions and workaround, and
`cuda-repros advise --from A --to B` compares two toolkits or two drivers."""
_BY_DRIVER = "These are the bugs of the driver itself, and those of ptxas in the driver's JIT."
_BY_COMPILER = """\
The releases of each compiler that have the bug; ✓ if it passed with a release in which another
compiler fails, and a blank if it was tried with none. NVRTC compiles the kernels of CuPy and of
other libraries at run time. For clang, the release is that of the toolkit whose headers and ptxas
it used."""
_BY_PTXAS = """\
With the patch levels, and the releases that are packaged with no nvcc. For those, an older nvcc
wrote the PTX."""
_BY_HOST = """\
These bugs need one of some host compilers or C libraries. With the toolkits that have the bug, each
host shows it, ●, or does not, ✓. A blank was not tried."""
_BY_ARCHITECTURE = """\
With the toolkits that have the bug, each architecture's own code fails, ●, or passes, ✓.
**A mark in brackets was [interpreted](interpreter.md), and not measured on a GPU.** A blank was not
tried: those toolkits lack the architecture, the interpreter refused the code, or the repro needs a
newer GPU. `cuda-repros show ID` names the toolkits for each."""
_LEGEND = """\
● fails in at least one measured setting. ✓ passes in the settings that show the bug elsewhere. A
blank was not measured in such a setting. "Also in" names the drivers and
tools that have the bug, whatever the toolkit. \\* marks a live bug with no public report."""


def compatibility_page(histories: Sequence[History]) -> str:
    ordered = sorted(histories, key=lambda h: (h.repro.about.component, h.severity, h.repro.id))
    bugs = [history for history in ordered if history.is_bug]
    toolkits = in_order(
        "toolkit", {name for history in histories for name in history.compilers.get(NVCC, ())}
    )
    heading, *counts = tally([history.entry for history in histories])
    parts = [_INTRODUCTION, _measured_on(histories)]
    parts += ["## By toolkit", _by_version("Toolkit", bugs, "toolkit", toolkits)]
    if drivers := in_order("driver", {name for bug in bugs for name in bug.timelines["driver"]}):
        parts += ["## By driver", _BY_DRIVER, _by_version("Driver", bugs, "driver", drivers)]
    parts += ["## By component", "A live bug fails on the newest version.", table(heading, counts)]
    parts += ["## Bugs", _LEGEND]
    for component, members in itertools.groupby(bugs, lambda one: one.repro.about.component):
        rows = [_bug_row(history, toolkits) for history in members]
        heading = ["Bug", "Effect", "Also in", *short_labels(toolkits)]
        parts += [f"### {component}", table(heading, rows, len(toolkits))]
    parts += [*_by_compiler(bugs), *_by_ptxas_release(bugs), *_by_host(bugs)]
    if compared := [history for history in ordered if len(history.architectures) > 1]:
        parts += ["## By architecture", _BY_ARCHITECTURE, _by_architecture(compared)]
    for status, title in (
        ("guard", "Guards, which have never failed"),
        ("unconfirmed", "Unconfirmed"),
    ):
        if rows := [
            [_link(h), escaped(h.repro.about.title)] for h in ordered if h.status == status
        ]:
            parts += [f"## {title}", table(["Repro", "Checks"], rows)]
    return "\n\n".join(parts)


def _measured_on(histories: Sequence[History]) -> str:
    recorded = (block for history in histories for block in history.expectation.measured)
    blocks = [block.axes() for block in recorded if not block.only_interpreted]
    lines = []
    for axis, name in (
        ("target", "GPUs"),
        ("driver", "Drivers"),
        ("host", "Host compilers"),
    ):
        # Another compiler's host is none, or the nvcc that wrote its PTX.
        telling = (one for one in blocks if axis != "host" or NVCC in one.get("compiler", [NVCC]))
        values = {value for block in telling for value in block.get(axis, ())} - {"none"}
        lines.append(f"- {name}: {escaped(', '.join(sorted(values, key=natural_order))) or 'none'}")
    return "\n".join(lines)


def _by_version(label: str, bugs: Sequence[History], axis: str, versions: Sequence[str]) -> str:
    rows = []
    for version in versions:
        states = [(bug, _fails_with(bug, axis, version)) for bug in bugs]
        present = [bug for bug, fails in states if fails]
        silent = sum(bug.repro.about.effect == "wrong-answer" for bug in present)
        measured = sum(fails is not None for _, fails in states)
        rows.append([version, *map(str, (measured, len(present), silent))])
    return table([label, "Bugs measured", "Present", "Of those, wrong answers"], rows)


def _fails_with(history: History, axis: str, version: str) -> bool | None:
    if history.is_in_clang:
        return None
    if axis == "toolkit" and history.compiler == NVRTC:  # It has patch levels of its own.
        found = presence_in(history.toolkits, parse_version(version)[:2])
        return found.affected if found.measured else None
    return history.timelines[axis].get(version)


def _by_compiler(bugs: Sequence[History]) -> list[str]:
    tried = [bug for bug in bugs if bug.compilers.keys() - {NVCC, PTXAS}]
    others = {name for bug in tried for name in bug.compilers} - {NVCC, PTXAS}
    names = [NVCC, *sorted(others, key=compiler_order)]

    def releases(bug: History, name: str) -> str:
        if name not in bug.compilers:
            return ""
        return spans(bug.compilers[name], failing=True) or "✓"

    counts = []
    for name in names:
        present = [any(bug.compilers[name].values()) for bug in tried if name in bug.compilers]
        versions = in_order(
            "toolkit", {one for bug in tried for one in bug.compilers.get(name, ())}
        )
        labels = ", ".join(short_labels(versions))
        counts.append([name, labels, str(len(present)), str(sum(present))])
    rows = [[_link(bug), *(releases(bug, name) for name in names)] for bug in tried]
    summary = table(
        ["Compiler", "Releases tried", "Of these bugs, measured", "Present in some release"], counts
    )
    return ["## By compiler", _BY_COMPILER, summary, table(["Bug", *names], rows)] if rows else []


def _by_ptxas_release(bugs: Sequence[History]) -> list[str]:
    rows = [
        [_link(bug), spans(bug.toolkits, failing=True), spans(bug.toolkits, failing=False)]
        for bug in bugs
        if PTXAS in bug.compilers and bug.repro.about.stage == PTXAS
    ]
    heading = ["Bug", "Fails with", "Passes with"]
    return ["## By release of ptxas", _BY_PTXAS, table(heading, rows)] if rows else []


def _by_host(bugs: Sequence[History]) -> list[str]:
    tried = [bug for bug in bugs if bug.needed_hosts]
    hosts = sorted({host for bug in tried for host in bug.hosts}, key=natural_order)
    rows = [[_link(bug), *(_SYMBOLS[bug.hosts.get(host)] for host in hosts)] for bug in tried]
    heading = ["Bug", *map(escaped, hosts)]
    return ["## By host compiler", _BY_HOST, table(heading, rows, len(hosts))] if rows else []


def _by_architecture(histories: Sequence[History]) -> str:
    architectures = in_order("arch", {arch for one in histories for arch in one.architectures})
    rows = [[_link(one), *(_mark_on(arch, one) for arch in architectures)] for one in histories]
    return table(["Bug", *architectures], rows, len(architectures))


def _mark_on(arch: str, history: History) -> str:
    showing = {
        toolkit
        for found in history.architectures.values()
        for toolkit, failed in found.both.items()
        if failed
    }
    found = history.architectures.get(arch, Findings())
    measured, interpreted = (
        max((failed for toolkit, failed in timeline.items() if toolkit in showing), default=None)
        for timeline in (found.measured, found.interpreted)
    )
    if measured or interpreted is None or (measured is not None and not interpreted):
        return _SYMBOLS[measured]
    return f"({_SYMBOLS[interpreted]})"


def _link(history: History) -> str:
    repro = history.repro
    if not repro.folder.is_relative_to(DATA):
        return repro.id
    return f"[{repro.id}](../{repro.folder.relative_to(DATA)})"


def _bug_row(history: History, toolkits: Sequence[str]) -> list[str]:
    about = history.repro.about
    drivers = {
        parse_driver(name).release or name: failed
        for name, failed in history.timelines["driver"].items()
    }
    elsewhere = [
        f"{name} {spans(timeline, failing=True)}"
        for name, timeline in (("driver", drivers), ("tool", history.timelines["tool_version"]))
        if any(timeline.values())
    ]
    if history.is_in_clang or history.compiler == NVRTC:
        elsewhere.insert(0, f"{history.compiler}, and not nvcc")
    mark = "\\*" if history.unreported else ""
    return [
        f"{_link(history)}{mark}: {escaped(about.title)}",
        about.effect,
        "; ".join(elsewhere),
        *(_SYMBOLS[_fails_with(history, "toolkit", toolkit)] for toolkit in toolkits),
    ]
