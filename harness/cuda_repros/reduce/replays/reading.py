"""Reads a replay's `main` back, after any edits, so that its launch needs no host code."""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

from cuda_repros.reduce.edits import is_main
from cuda_repros.reduce.outline import Outline
from cuda_repros.source.literals import CODES, FLOATS, shown, width_of
from cuda_repros.source.program import Array, Extent

NO_REGION = -1
_MOST_BYTES = 64 << 20
_TYPE = f"({'|'.join(sorted(CODES, key=len, reverse=True))})"
_NAME = r"([\w:<>, ]+?)"
_POINTER_TYPE = re.compile(r"\( ([\w:<>,* ]*?) \* \) (.+)")
_ENDING = re.compile(
    rf"{_TYPE} got = 0 , want = (.+) ;\n(.+)\n"
    r"if \( cudaGetLastError \( \) \) return 2 ;\n"
    r'printf \( "got %[.\w]+, want %[.\w]+\\n" , got , want \) ;\nreturn got != want ;'
)
ENDING_STATEMENTS = 5


class Word(NamedTuple):
    """Eight bytes of a parameter. The address of a region, if it names one, is added to them."""

    bits: int
    region: int = NO_REGION


class Region(NamedTuple):
    array: Array  # Its symbol is empty for an allocation.
    content: bytes


class Element(NamedTuple):
    region: int
    offset: int
    type: str
    want: bytes

    def line(self, got: bytes) -> str:
        """What the `main` prints."""
        values = (struct.unpack(CODES[self.type], one)[0] for one in (got, self.want))
        return "got {}, want {}".format(*(shown(self.type, value) for value in values))


@dataclass(frozen=True)
class Call:
    """One launch, and the element of its memory that is checked."""

    kernel: str
    grid: Extent
    block: Extent
    shared: int
    parameters: tuple[tuple[Word, ...], ...]
    regions: tuple[Region, ...]
    element: Element


def read_replay(text: str) -> Call | None:
    """None unless `main` does no more than a replay's does, and sets all that it passes on."""
    if "cudaGetLastError" not in text or "<stdio.h>" not in text:
        return None
    outline = Outline(text)
    mains = [unit for unit in outline.units if is_main(outline, unit)]
    if len(mains) != 1:
        return None
    lines = [" ".join(outline.words[at] for at in unit.span) for unit in mains[0].children]
    if not (ending := _ENDING.fullmatch("\n".join(lines[-ENDING_STATEMENTS:]))):
        return None
    try:
        *setting_up, launch = lines[:-ENDING_STATEMENTS]
        host = _Host()
        for line in setting_up:
            host.perform(line)
        return host.call(launch, *ending.groups())
    except (ValueError, LookupError, OverflowError, struct.error):
        return None


class _Pointer(NamedTuple):
    region: int
    offset: int
    pointee: str


@dataclass
class _Array:
    type: str
    content: bytearray
    regions: dict[int, int]  # By the offset of each element that holds a pointer.


class _Host:
    """Raises ValueError or LookupError at whatever it does not know."""

    def __init__(self) -> None:
        self._arrays: dict[str, _Array] = {}
        self._sizes: dict[str, int] = {}  # Of allocations.
        self._pointers: dict[str, _Pointer] = {}  # To those that have been filled.
        self._regions: list[Region] = []

    def perform(self, line: str) -> None:
        storage = r"(?:(static) |const |alignas \( 16 \) )?"
        declaration = rf"{storage}{_TYPE} (\w+) \[ (\d* ?)\](?: = \{{ (.*)\}})?(?: , \* \w+)? ;"
        if found := re.fullmatch(declaration, line):
            self._declare(*found.groups())
        elif found := re.fullmatch(r"(\w+) \[ (\d+) \] = (.+) ;", line):
            self._set(self._arrays[found[1]], int(found[2]), found[3])
        elif found := re.fullmatch(r"memcpy \( (\w+) \+ (\d+) , (\w+) , sizeof \3 \) ;", line):
            whole, part = self._arrays[found[1]], self._arrays[found[3]]
            _write(whole, int(found[2]), bytes(part.content))
        elif found := re.fullmatch(r"cudaMalloc \( & (\w+) , sizeof (\w+) \) ;", line):
            self._sizes[found[1]] = len(self._arrays[found[2]].content)
        elif found := re.fullmatch(
            rf"cudaMemcpyToSymbol \( {_NAME} , (\w+) , sizeof \2 \) ;", line
        ):
            self._add_region(found[2], symbol=found[1])
        else:
            copy = _match(r"cudaMemcpy \( (\w+) , (\w+) , sizeof \2 , \w+HostToDevice \) ;", line)
            array = self._arrays[copy[2]]
            if self._sizes[copy[1]] != len(array.content):
                raise ValueError(line)
            self._pointers[copy[1]] = _Pointer(len(self._regions), 0, array.type)
            self._add_region(copy[2], symbol="")

    def _add_region(self, name: str, symbol: str) -> None:
        element, content = self._arrays[name].type, bytes(self._arrays[name].content)
        array = Array(name, element, len(content) // width_of(element), symbol)
        self._regions.append(Region(array, content))

    def _declare(
        self, static: str | None, element: str, name: str, count: str, values: str | None
    ) -> None:
        items = _items(values or "")
        size = int(count or len(items)) * width_of(element)
        if not 0 < size <= _MOST_BYTES or (values is None and not static):
            raise ValueError(name)
        array = self._arrays[name] = _Array(element, bytearray(size), {})
        for index, item in enumerate(items):
            self._set(array, index, item)

    def _set(self, array: _Array, index: int, value: str) -> None:
        if value.startswith(cast := "( long long ) ") and array.type == "long long":
            pointer = self._pointer(value.removeprefix(cast))
            array.regions[8 * index], value = pointer.region, str(pointer.offset)
        _write(array, index, _packed(array.type, value))

    def _pointer(self, text: str) -> _Pointer:
        if cast := _POINTER_TYPE.fullmatch(text):
            if not (added := re.fullmatch(r"(\w+) \+ (\d+)", cast[2])):
                return self._pointer(cast[2])._replace(pointee=cast[1])
            start, count = self._pointers[added[1]]._replace(pointee=cast[1]), int(added[2])
        elif inner := re.fullmatch(r"\( (.+) \)", text):
            return self._pointer(inner[1])
        else:
            added = _match(r"(\w+)(?: \+ (\d+))?", text)
            start, count = self._pointers[added[1]], int(added[2] or 0)
        return start._replace(offset=count * width_of(start.pointee))

    def _argument(self, text: str) -> tuple[Word, ...]:
        if image := re.fullmatch(r"\* \( .+ \* \) (\w+)", text):
            array = self._arrays[image[1]]
            return tuple(
                _word(array.content[at : at + 8], array.regions.get(at, NO_REGION))
                for at in range(0, len(array.content), 8)
            )
        if text == "nullptr":
            return (Word(0),)
        if not re.match(r"(- )?\d", text):
            pointer = self._pointer(text)
            return (Word(pointer.offset, pointer.region),)
        if re.search("[.e]", text):
            return (_word(_packed("float" if text.endswith("f") else "double", text)),)
        return (Word(_integer(text) % 2**64),)

    def call(self, launch: str, element: str, want: str, fetch: str) -> Call:
        kernel, shape, arguments = _match(r"(.+) <<< (.+) > > > \( (.*)\) ;", launch).groups()
        grid, block, shared, *_ = (*_items(shape), "0")
        copy = r"cudaMemcpy \( & got , (.+) , sizeof got , cudaMemcpyDeviceToHost \) ;"
        if found := re.fullmatch(copy, fetch):
            region, offset, _ = self._pointer(found[1])
        else:
            found = _match(rf"\w+FromSymbol \( & got , {_NAME} , sizeof got , (\d+) \) ;", fetch)
            symbols = [one.array.symbol for one in self._regions]
            if found[1] not in symbols:  # It is taken to start as zero.
                unset = Array("", element, 1, found[1])
                self._regions.append(Region(unset, bytes(width_of(element))))
            region, offset = [*symbols, found[1]].index(found[1]), int(found[2])
        if offset + width_of(element) > len(self._regions[region].content):
            raise ValueError(fetch)
        return Call(
            kernel,
            _extent(grid),
            _extent(block),
            int(shared),
            tuple(map(self._argument, _items(arguments))),
            tuple(self._regions),
            Element(region, offset, element, _packed(element, want)),
        )


def _match(pattern: str, text: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text):
        return found
    raise ValueError(text)


def _items(text: str) -> list[str]:
    """Split at the commas that no parentheses enclose."""
    items, depth = [""], 0
    for word in text.split():
        depth += (word == "(") - (word == ")")
        if word == "," and not depth:
            items.append("")
        else:
            items[-1] += f" {word}"
    return [item.strip() for item in items if item]


def _write(array: _Array, index: int, content: bytes) -> None:
    start = index * width_of(array.type)
    if start + len(content) > len(array.content):
        raise IndexError(index)
    array.content[start : start + len(content)] = content


def _integer(text: str) -> int:
    minus, digits, less_one = _match(r"(- )?(0|[1-9]\d*)[ul]*( - 1)?", text).groups()
    return int(digits) * (-1 if minus else 1) - bool(less_one)


def _packed(number_type: str, text: str) -> bytes:
    if number_type in FLOATS:
        return struct.pack(CODES[number_type], float(text.replace(" ", "").removesuffix("f")))
    width = width_of(number_type)
    return (_integer(text) % (1 << 8 * width)).to_bytes(width, "little")


def _word(content: bytes | bytearray, region: int = NO_REGION) -> Word:
    return Word(int.from_bytes(content, "little"), region)


def _extent(text: str) -> Extent:
    x, y, z = _match(r"(?:dim3 \( )?(\d+)(?: , (\d+) , (\d+) \))?", text).groups("1")
    return int(x), int(y), int(z)
