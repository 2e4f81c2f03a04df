"""Writes a `main` that repeats one launch and checks one element of its memory."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cuda_repros.export.program import launch_shape, literal
from cuda_repros.reduce.extraction.launches import Buffer, Launch
from cuda_repros.reduce.extraction.signature import Parameter, spelt

DATA_VARIABLE = "REDUCE_DATA"
_CODES = {
    "bool": "B",
    "char": "b",
    "signed char": "b",
    "unsigned char": "B",
    "short": "h",
    "unsigned short": "H",
    "int": "i",
    "unsigned": "I",
    "unsigned int": "I",
    "long": "l",
    "unsigned long": "L",
    "long long": "q",
    "unsigned long long": "Q",
    "float": "f",
    "double": "d",
}
_FORMATS = {"I": "u", "l": "ld", "L": "lu", "q": "lld", "Q": "llu", "f": ".9g", "d": ".17g"}
_SHORT_RUN = 3
_PRELUDE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
template <class T, size_t N>
T* copied_to_gpu(T (&values)[N]) {
  T* copy = nullptr;
  cudaMalloc(&copy, sizeof values);
  cudaMemcpy(copy, values, sizeof values, cudaMemcpyHostToDevice);
  return copy;
}
"""
_CHECK = re.compile(r'printf\("got %\S+, want ')


def is_replay(text: str) -> bool:
    return bool(_CHECK.search(text))


def _literal(code: str, value: float) -> str:
    if code in "fd":
        return literal(
            "float" if code == "f" else "double", repr(value) if code == "d" else f"{value:.9g}"
        )
    bits = 8 * struct.calcsize(code)
    return (
        literal(f"{'u' * code.isupper()}int{bits}", str(value))
        if abs(value) >= 2**31
        else str(value)
    )


@dataclass(frozen=True)
class Array:
    """A buffer as the replay declares it: in its own type if that is a number, else as words."""

    buffer: Buffer
    name: str
    type: str

    @property
    def code(self) -> str:
        return _CODES[self.type]

    @property
    def width(self) -> int:
        return struct.calcsize(self.code)

    def values(self, content: bytes) -> Sequence[float]:
        return struct.unpack(f"{len(content) // self.width}{self.code}", content)

    def shown(self, value: float) -> str:
        return f"{value:{_FORMATS[self.code]}}" if self.code in "fd" else str(value)

    def filling(self, content: bytes) -> Iterator[str]:
        values = self.values(content)
        starts = range(0, len(content), self.width)
        marks = "".join("01"[any(content[at : at + self.width])] for at in starts)
        for run in re.finditer("1(0{0,3}1)*", marks):
            places = range(*run.span())
            if run[0].count("1") <= _SHORT_RUN:
                set_ones = (at for at in places if marks[at] == "1")
                yield from (
                    f"{self.name}[{at}] = {_literal(self.code, values[at])};" for at in set_ones
                )
            else:
                part = f"{self.name}_at_{places.start}"
                listed = ", ".join(_literal(self.code, values[at]) for at in places)
                yield f"const {self.type} {part}[] = {{{listed}}};"
                yield f"memcpy({self.name} + {places.start}, {part}, sizeof {part});"


class Replay:
    def __init__(
        self, launch: Launch, kernel: str, parameters: list[Parameter], wrong: Launch
    ) -> None:
        """`wrong` is the same launch in the bad build."""
        self.launch, self.kernel, self._parameters = launch, kernel, parameters
        self._taken = {kernel, "got", "want", "file", *(spelt(b.symbol) for b in launch.buffers)}
        self.wrong = launch.as_left_by(wrong)
        self.arrays = list(map(self._array, launch.buffers, self.wrong))
        self._objects = [self._new_name(f"{one.name}_words") for one in parameters]

    def _array(self, buffer: Buffer, wrong: bytes) -> Array:
        name, kind = f"{spelt(buffer.symbol).rpartition('::')[2]}_values", ""
        for parameter, given in zip(self._parameters, self.launch.arguments, strict=True):
            if not buffer.symbol and any(_is_within(word, buffer) for word in _words(given)):
                name, kind = parameter.name.removeprefix("d_"), parameter.pointee
                break
        array = Array(buffer, self._new_name(name), kind if kind in _CODES else "int")
        if buffer.size % array.width:
            return Array(buffer, array.name, "unsigned char")
        contents = (buffer.before, buffer.after, wrong) if array.code in "fd" else ()
        if not all(math.isfinite(value) for one in contents for value in array.values(one)):
            return Array(buffer, array.name, "int")
        return array

    def _new_name(self, wish: str) -> str:
        name = wish if wish.isidentifier() and wish not in _CODES else "data"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def main(self, array: Array, index: int, contents: Sequence[bytes] | None) -> str:
        """With no `contents`, it reads them from the file that DATA_VARIABLE names."""
        lines = [f'FILE* file = fopen(getenv("{DATA_VARIABLE}"), "rb");'] * (contents is None)
        for number, one in enumerate(self.arrays):
            lines.append(f"static {one.type} {one.name}[{one.buffer.size // one.width}];")
            if contents is None:
                lines.append(f"if (!fread({one.name}, sizeof {one.name}, 1, file)) return 2;")
            else:
                lines += one.filling(contents[number])
            if symbol := spelt(one.buffer.symbol):
                lines.append(f"cudaMemcpyToSymbol({symbol}, {one.name}, sizeof {one.name});")
            else:
                lines.append(f"{one.type}* d_{one.name} = copied_to_gpu({one.name});")
        arguments = [self._argument(number, lines) for number in range(len(self._parameters))]
        shape = launch_shape(self.launch.grid, self.launch.block, self.launch.shared)
        lines.append(f"{self.kernel}<<<{shape}>>>({', '.join(arguments)});")
        body = "\n".join([*lines, *_checking(array, index)])
        return f"{_PRELUDE}int main() {{\n{body}\n}}\n"

    def _argument(self, number: int, lines: list[str]) -> str:
        """An object is built from its bytes, in a statement that is added to `lines`."""
        parameter, given = self._parameters[number], bytes(self.launch.arguments[number])
        kind = parameter.type.removeprefix("const ") if not parameter.pointee else parameter.type
        if kind in _CODES and math.isfinite(value := struct.unpack(_CODES[kind], given)[0]):
            return _literal(_CODES[kind], value)
        pointers = [self._pointer(word, parameter.pointee) for word in _words(given)]
        if parameter.pointee:
            text, is_typed = pointers[0] or ("nullptr", True)
            return text if is_typed else f"({kind}){text}"
        if any(pointers):
            element = "long long"
            words = struct.unpack(f"{len(pointers)}q", given[: 8 * len(pointers)])
            items = [
                f"(long long){one[0]}" if one else _literal("q", word)
                for one, word in zip(pointers, words, strict=True)
            ]
        else:
            element = "unsigned char" if len(given) % 4 else "int"
            code = _CODES[element]
            items = [_literal(code, word) for (word,) in struct.iter_unpack(code, given)]
        name = self._objects[number]
        lines.append(f"alignas(16) {element} {name}[] = {{{', '.join(items)}}};")
        return f"*({kind}*){name}"

    def _pointer(self, address: int, pointee: str) -> tuple[str, bool] | None:
        """An expression for it, and whether that has the right type."""
        for array in self.arrays:
            if _is_within(address, array.buffer) and not array.buffer.symbol:
                offset, base = address - array.buffer.address, f"d_{array.name}"
                if offset % array.width:
                    return f"((char*){base} + {offset})", False
                return (
                    f"({base} + {offset // array.width})" if offset else base,
                    pointee == array.type,
                )
        return None


def _checking(array: Array, index: int) -> Iterator[str]:
    want = _literal(array.code, array.values(array.buffer.after)[index])
    yield f"{array.type} got = 0, want = {want};"
    if symbol := spelt(array.buffer.symbol):
        yield f"cudaMemcpyFromSymbol(&got, {symbol}, sizeof got, {index * array.width});"
    else:
        yield f"cudaMemcpy(&got, d_{array.name} + {index}, sizeof got, cudaMemcpyDeviceToHost);"
    form = _FORMATS.get(array.code, "d")
    yield f'printf("got %{form}, want %{form}\\n", got, want);'
    yield "return got != want;"


def _words(given: Sequence[int]) -> list[int]:
    return list(struct.unpack_from(f"{len(given) // 8}Q", bytes(given)))


def _is_within(address: int, buffer: Buffer) -> bool:
    return buffer.address <= address < buffer.address + buffer.size
