"""One bug in a piece of advice, and whether a version has it."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from cuda_repros.advise.support import axis_of
from cuda_repros.lookup.history import History, Presence, presence_in
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import FOUND_HERE, About
from cuda_repros.model.compilers import NVRTC
from cuda_repros.model.versions import Version
from cuda_repros.system.words import columns, counted, one_line

_LEGEND = "* It hit a real project. `cuda-repros show ID` gives a bug's versions and workaround."
# A file or a commit is a fuzzer's finding or a maintainer's own; NVIDIA's pages name nobody.
_NO_REPORT = re.compile(r"https?://(docs\.nvidia\.com/|[^/]+/[^/]+/[^/]+/(blob|tree|commit)/)")


class Item(msgspec.Struct):
    id: str
    component: str
    effect: str
    title: str
    workaround: str
    hit_a_project: bool
    measured: bool  # On the versions asked about; else it is presumed from their neighbours.
    note: str
    interpreted: bool = False  # The interpreter speaks for one of the versions, and no GPU.


def hit_a_project(about: About) -> bool:
    return about.source != FOUND_HERE and not _NO_REPORT.match(about.source)


def by_importance(histories: Iterable[History]) -> list[History]:
    return sorted(
        histories, key=lambda one: (not hit_a_project(one.repro.about), one.severity, one.repro.id)
    )


def tried_as(history: History, arch: Architecture) -> str:
    """Empty if the bug was not tried on this architecture. sm_90 speaks for sm_90a."""
    names = (str(arch), str(Architecture(arch.capability)))
    return next((name for name in names if name in history.architectures), "")


def builds_for(history: History, archs: Sequence[Architecture]) -> list[Architecture]:
    needs = (
        parse_architecture(shape.requires.capability) for shape in history.repro.shapes.values()
    )
    least = min(needs).capability
    return [arch for arch in archs if arch.capability >= least]


def follows(history: History, axis: str, archs: Sequence[Architecture] = ()) -> bool:
    """Whether any version on this axis was seen to have the bug."""
    if history.is_in_clang:
        return False
    tried = (history.architectures[name] for arch in archs if (name := tried_as(history, arch)))
    return history.fails_on(axis) or any(any(found.both.values()) for found in tried)


def presence(history: History, version: Version, archs: Sequence[Architecture] = ()) -> Presence:
    """In the code of any of these architectures."""
    if axis_of(version) == "driver":
        return presence_in(history.driver_releases, version)
    if not archs:
        return history.presence(version)
    each = [history.presence(version, tried_as(history, a)) for a in builds_for(history, archs)]
    for affected in (True, None):
        if deciding := [one for one in each if one.affected is affected]:
            return Presence(affected, any(one.measured for one in deciding))
    return Presence(False, all(one.measured for one in each))


def item_of(
    history: History, versions: Sequence[Version], archs: Sequence[Architecture], note: str = ""
) -> Item:
    """Its note says where the answer is from, if not from a GPU of these architectures."""
    measured = all(presence(history, version, archs).measured for version in versions)
    tried = [history.architectures[name] for arch in archs if (name := tried_as(history, arch))]
    on_a_gpu = any(
        not found.interpreted or all(presence_in(found.measured, v).measured for v in versions)
        for found in tried
    )
    source = ""
    if tried and not on_a_gpu:
        source = "interpreted" if measured else "interpreted and presumed"
    elif archs and not tried and history.architectures:
        source = f"not tried on {', '.join(map(str, archs))}"
    needs = "only in NVRTC" if history.compiler == NVRTC else ""
    if history.needed_hosts:
        needs = f"with {', '.join(history.needed_hosts)}"
    about = history.repro.about
    return Item(
        history.repro.id,
        about.component,
        about.effect,
        about.title,
        about.workaround,
        hit_a_project(about),
        measured and not source,
        "; ".join(filter(None, (source, needs, note))),
        interpreted=source.startswith("interpreted"),
    )


def count(items: Sequence[Item]) -> str:
    silent = sum(item.effect == "wrong-answer" for item in items)
    bugs = counted(len(items), "bug")
    return f"{bugs} ({counted(silent, 'wrong answer')})" if silent else bugs


def group_lines(heading: str, items: Sequence[Item]) -> list[str]:
    return [f"{heading}:", *columns(list(map(_row, items)), "  "), ""] if items else []


def _row(item: Item) -> list[str]:
    title = one_line(item.title)
    if item.note or not item.measured:
        title += f" [{item.note or 'presumed'}]"
    return [f"{item.id}*" if item.hit_a_project else item.id, item.effect, title]


def legend_lines(items: Sequence[Item]) -> list[str]:
    lines = []
    if any(item.interpreted for item in items):
        lines.append("[interpreted]: that architecture's code ran in the interpreter, on no GPU.")
    if items:
        lines.append(_LEGEND)
    return lines
