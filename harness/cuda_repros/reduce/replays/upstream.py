"""Moves a replay's check to a variable that already differs, so that all after it can go.

The new check is of the largest value that the variable takes, which no order of threads changes.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cuda_repros.reduce.draft import Edit, deletion
from cuda_repros.reduce.edits import conditionals, is_main
from cuda_repros.reduce.outline import Outline, Unit
from cuda_repros.reduce.replays.data import with_least_data
from cuda_repros.reduce.replays.reading import ENDING_STATEMENTS, Call, read_replay
from cuda_repros.reduce.replays.replaying import Replaying
from cuda_repros.source.program import Array, Main, Names
from cuda_repros.source.tokens import words_in
from cuda_repros.system.processes import in_parallel

# With these, two right builds can differ on the way to the same result.
_LEEWAY = re.compile(r"float|double|half|fp\d|atomic|clock|activemask|asm|volatile|intptr", re.I)
_COSTLY_HEADER = re.compile(r"#\s*include\s*<(?!stdio.h|string.h|c?stdint)\w+(\.h)?>")
_MOST_SPOTS = 64
_MOST_TRIES = 6
_WATCH_ANY_TYPE = """\
template <class T>
__device__ auto reduce_watch(int* at, T value, int) -> decltype(void(atomicMax(at, value % 1))) {
  atomicMax(at, value);
}
template <class T>
__device__ void reduce_watch(int*, const T&, long) {}
"""


class _Spot(NamedTuple):
    after: int  # The token that ends the statement before, or opens the block.
    variable: str


def checked_upstream(text: str, replaying: Replaying, jobs: int) -> str | None:
    """None where no variable tells the sides apart."""
    # The host code that needed most of the headers is gone, and they are most of a compile.
    bare = _COSTLY_HEADER.sub("", text)
    outline = Outline(bare if bare != text and replaying.modules(bare)[1].cubin else text)
    spots = sorted(set(_spots(outline)))[:_MOST_SPOTS]
    if not spots or any(_LEEWAY.search(word) for word in outline.words if word[0] != "#"):
        return None
    name = Names(words_in(text)).new("largest")
    watches = {
        spot: f"reduce_watch({name} + {n}, {spot.variable}, 0);" for n, spot in enumerate(spots)
    }
    head = f"__device__ int {name}[{len(spots)}];\n{_WATCH_ANY_TYPE}"
    values = _values(_rewritten(outline, head, watches, name, {}), len(spots), replaying, jobs)
    pairs = zip(spots, values, strict=False)
    differing = [spot for spot, (right, wrong) in pairs if right != wrong][:_MOST_TRIES]

    def alone(spot: _Spot, cut: bool) -> str | None:
        """Watching a variable changes the code, so it must differ when no other is watched."""
        head, watch = f"__device__ int {name};", {spot: f"atomicMax(&{name}, {spot.variable});"}
        rest = _rest_of_kernel(outline, spot) if cut else {}
        return _with_right_value(_rewritten(outline, head, watch, name, rest), replaying)

    # One that differs without the code after it is a cause, and not an effect.
    tries = [(spot, cut) for cut in (True, False) for spot in differing]
    for start in range(0, len(tries), jobs):
        batch = tries[start : start + jobs]
        texts = dict(in_parallel(lambda one: alone(*one), batch, jobs))
        if found := next(filter(None, map(texts.get, batch)), None):
            return found
    return None


def _with_right_value(text: str, replaying: Replaying) -> str | None:
    """The good side's becomes the one that it wants; None if the sides agree. First all data
    goes that the wrong value does not need."""
    call, (good, bad) = read_replay(text), replaying.modules(text)
    if not (call and bad.cubin):
        return None
    values = functools.partial(replaying.values, good.cubin, bad.cubin)
    right, wrong = values(call)
    if not wrong or right == wrong:
        return None

    def is_as_wrong(call: Call) -> bool:
        right, got = values(call)
        return got == wrong != right

    text = with_least_data(text, call, is_as_wrong, 1)
    right, _ = values(read_replay(text) or call)
    before, _, after = text.rpartition("want = 0;")
    return f"{before}want = {int.from_bytes(right, 'little')};{after}"


def _rest_of_kernel(outline: Outline, spot: _Spot) -> dict[int, str]:
    """Deletes the statements after it; none if it is in a function that a kernel calls."""
    kernels = (
        unit
        for unit in outline.walk()
        if spot.after in unit.span and "__global__" in _words(outline, _head(unit))
    )
    later = (unit for kernel in kernels for unit in outline.walk(kernel.children))
    return deletion(*(unit.span for unit in later if unit.span.start > spot.after))


def _spots(outline: Outline) -> Iterator[_Spot]:
    """A variable once it is set, and a data member before it is read. None is inside an #if."""
    fields = {
        outline.words[at]
        for unit in outline.walk()
        if unit.place == "class" and not unit.bodies and "(" not in _words(outline, unit.span)
        for at in unit.declared
    }
    conditional = _conditional_tokens(outline)
    for function in outline.walk():
        head = set(_words(outline, _head(function)))
        if (
            function.place == "block"
            or "constexpr" in head
            or not head & {"__device__", "__global__"}
        ):
            continue
        for unit in outline.walk(function.children):
            first, last = unit.span[0], unit.span[-1]
            if unit.place != "block" or first in conditional:
                continue
            for at in unit.declared or [first]:
                if outline.word(at + 1) == "=" and outline.words[last] == ";":
                    yield _Spot(last, outline.words[at])
            for at in _head(unit) if function.place == "class" else ():
                is_read = outline.word(at + 1) != "=" and not outline.is_member(at)
                if outline.words[at] in fields and is_read and first - 1 not in conditional:
                    yield _Spot(first - 1, outline.words[at])


def _head(unit: Unit) -> range:
    return range(unit.span.start, unit.bodies[0] if unit.bodies else unit.span.stop)


def _words(outline: Outline, span: range) -> list[str]:
    return outline.words[span.start : span.stop]


def _conditional_tokens(outline: Outline) -> set[int]:
    return {at for group in conditionals(outline) for at in range(group[0], group[-1] + 1)}


def _rewritten(
    outline: Outline, head: str, watches: Mapping[_Spot, str], name: str, cut: Edit
) -> str:
    """With these statements added, and a `main` that checks the first element of `name`."""
    conditional = _conditional_tokens(outline)
    # Only device code has atomics, and the new `main` calls no function.
    edit = {at: "" for at, word in enumerate(outline.words) if word == "__host__"}
    edit = {at: new for at, new in edit.items() if at not in conditional} | dict(cut)
    first = next(at for at, word in enumerate(outline.words) if word[0] != "#")
    if first not in conditional:
        edit[first], head = f"{head}\n{edit.get(first, outline.words[first])}", ""
    for (after, _), statement in watches.items():
        edit[after] = f"{edit.get(after, outline.words[after])} {statement}"
    main = next(unit for unit in outline.units if is_main(outline, unit))
    ending = range(main.children[-ENDING_STATEMENTS].span.start, main.children[-1].span.stop)
    check = Main()
    check.check_element(Array(name, "int", 1, name), 0, "0")
    edit |= deletion(ending) | {ending.start: "\n".join(check.statements)}
    return f"{head}\n{outline.edited(edit)}".lstrip()


def _values(text: str, count: int, replaying: Replaying, jobs: int) -> list[tuple[int, int]]:
    """Of the checked variable's elements, on the good side and on the bad; none on any trouble."""
    call, (good, bad) = read_replay(text), replaying.modules(text)
    if not (call and bad.cubin):
        return []
    *others, checked = call.regions
    regions = (*others, checked._replace(content=bytes(4 * count)))

    def both(index: int) -> tuple[bytes, bytes]:
        element = call.element._replace(offset=4 * index)
        one = dataclasses.replace(call, regions=regions, element=element)
        return replaying.values(good.cubin, bad.cubin, one)

    found = [both(0)]
    if all(found[0]):
        found += (pair for _, pair in sorted(in_parallel(both, range(1, count), jobs)))
    if not all(map(all, found)):
        return []
    return [
        (int.from_bytes(right, "little"), int.from_bytes(wrong, "little")) for right, wrong in found
    ]
