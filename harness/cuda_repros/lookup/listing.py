"""What `list` and `search` print."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence

from cuda_repros.lookup.entries import Entry, severity
from cuda_repros.model.compilers import NVCC, PTXAS
from cuda_repros.system.words import columns, one_line, printable

_WIDTH = 100
_LABEL_WIDTH = 13


def tally(entries: Sequence[Entry]) -> list[list[str]]:
    """A table of counts by component, with a heading and a total."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        count = counts[entry.about.component]
        count["Bugs"] += entry.is_bug
        count["Live"] += entry.status == "live"
        count["Live, unreported"] += entry.unreported
        count["Guards"] += entry.status == "guard"
        count["Unconfirmed"] += entry.status == "unconfirmed"
    total = sum(counts.values(), Counter[str]())
    headings = ["Bugs", "Live", "Live, unreported", "Guards"]
    if total["Unconfirmed"]:
        headings.append("Unconfirmed")
    rows = [*sorted(counts.items()), ("total", total)]
    return [["Component", *headings], *([name, *(str(n[h]) for h in headings)] for name, n in rows)]


def catalogue_text(entries: Sequence[Entry]) -> str:
    groups: dict[tuple[bool, str], list[list[str]]] = defaultdict(list)
    for entry in sorted(entries, key=lambda one: (severity(one.about), one.id)):
        about, guard = entry.about, entry.status == "guard"
        status = f"{entry.status}*" if entry.unreported else entry.status
        state = [] if guard else [about.effect, status]
        row = [entry.id, *state, one_line(about.title) + _conditions(entry)]
        groups[guard, "guards, which have never failed" if guard else about.component].append(row)
    lines = []
    for (_, heading), rows in sorted(groups.items()):
        lines += [heading, *columns(rows, "  "), ""]
    lines += columns(tally(entries))
    if any(entry.unreported for entry in entries):
        lines.append("\n* Live, with no public report: `cuda-repros export ID` prepares one.")
    return "\n".join(lines)


def _conditions(entry: Entry) -> str:
    """Such as ` [nvcc, nvrtc]`; nothing for a bug seen only in nvcc, with any host."""
    notes = []
    failing = [name for name, releases in entry.compilers.items() if releases and name != PTXAS]
    if failing not in ([], [NVCC]):
        notes.append(", ".join(failing))
    if entry.hosts:
        notes.append(f"with {', '.join(entry.hosts)}")
    return f" [{'; '.join(notes)}]" if notes else ""


def match_text(entry: Entry, line: str) -> str:
    facts = [
        ("Message", one_line(line)),
        ("Affected", f"{entry.affected} ({entry.status})" if entry.affected else entry.status),
        ("Needs host", " or ".join(entry.hosts)),
        ("Workaround", entry.about.workaround),
        ("Source", entry.about.source),
    ]
    return f"{entry.id}: {one_line(entry.about.title)}\n{labelled(facts)}"


def labelled(facts: Sequence[tuple[str, str]]) -> str:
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
