"""Edits that only a replay allows, as its `main` tells what the kernel is given."""

import re
from collections.abc import Iterator

from cuda_repros.reduce.draft import Edit, deletion, replacement
from cuda_repros.reduce.edits import is_main
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.replays.reading import read_replay

_MOST_VALUES = 8


def _main_of_replay(outline: Outline) -> range | None:
    if not read_replay(outline.edited({})):
        return None
    return next(unit.span for unit in outline.units if is_main(outline, unit))


def known_values(outline: Outline) -> Iterator[Edit]:
    """Replaces a load by one of the few values in memory, which frees its array."""
    if not (main := _main_of_replay(outline)):
        return
    data = re.findall(r"(?:\] = |(?<=[{,]) )((?:- )?[\d.]\S*)(?= [;,}])", _spaced(outline, main))
    values = list(dict.fromkeys(data))
    if len(values) > _MOST_VALUES:
        return
    declared = {at for unit in outline.walk() for at in unit.declared}
    for at in range(main.start):
        is_root = outline.words[at].isidentifier() and not outline.is_member(at)
        if is_root and at not in declared and outline.word(at + 1) in ("[", "->", "."):
            end = at + 1
            while outline.word(end) in ("[", "->", "."):
                end = outline.after(end) + (outline.words[end] != "[")
            if outline.word(end) not in ("=", "(") and not outline.words[at].endswith(
                ("Idx", "Dim")
            ):
                yield from (replacement(range(at, end), value) for value in values)


def one_thread(outline: Outline) -> Iterator[Edit]:
    """Which needs no atomic either."""
    if not (main := _main_of_replay(outline)):
        return
    opener = next(at for at in main if outline.words[at] == "<<<")
    grid, block, *_ = outline.split(range(opener + 1, outline.partner[opener] - 2))
    shape = range(grid.start, block.stop)
    if _spaced(outline, shape) != "1 , 1":
        yield replacement(shape, "1, 1")
        return
    for at in outline.uses("atomicMax", outline.everything):
        if outline.word(at + 2) == "&" and outline.word(at + 4) == ",":
            yield deletion(range(at, at + 3), [outline.partner[at + 1]]) | {at + 4: "="}


def _spaced(outline: Outline, span: range) -> str:
    return " ".join(outline.words[span.start : span.stop])
