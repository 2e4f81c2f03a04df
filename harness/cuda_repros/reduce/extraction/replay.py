"""A `main` that repeats one launch and checks one element of its memory."""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from cuda_repros.reduce.extraction.launches import Buffer, Launch
from cuda_repros.reduce.extraction.signature import Parameter, spelt
from cuda_repros.source.literals import CODES, FLOATS, literal, width_of
from cuda_repros.source.program import Array, Main, Names
from cuda_repros.source.tokens import words_in

DATA_VARIABLE = "REDUCE_DATA"
_SHORT_RUN = 3


@dataclass(frozen=True, kw_only=True)
class Memory(Array):
    """A buffer as the replay declares it: in its own type if that is a number, else as words."""

    buffer: Buffer

    @property
    def width(self) -> int:
        return width_of(self.type)

    def values(self, content: bytes) -> Sequence[float]:
        return _unpacked(self.type, content)


class Replay:
    def __init__(
        self, launch: Launch, kernel: str, parameters: list[Parameter], wrong: Launch
    ) -> None:
        """`wrong` is the same launch in the bad build."""
        self.launch, self.kernel = launch, kernel
        self._given = list(zip(parameters, map(bytes, launch.arguments), strict=True))
        self._names = Names(words_in(" ".join([kernel, *(one.symbol for one in launch.buffers)])))
        self.wrong = launch.as_left_by(wrong)
        self.arrays = list(map(self._memory, launch.buffers, self.wrong))
        self._images = [self._names.new(f"{one.name}_words") for one in parameters]

    def _memory(self, buffer: Buffer, wrong: bytes) -> Memory:
        symbol = spelt(buffer.symbol)
        name, element = f"{symbol.rpartition('::')[2]}_values", "int"
        for parameter, given in self._given:
            if any(_points_into(word, buffer) for word in _unpacked("long long", given)):
                name = parameter.name.removeprefix("d_")
                element = parameter.pointee if parameter.pointee in CODES else "int"
                break
        if buffer.size % width_of(element):
            element = "unsigned char"
        elif element in FLOATS and not _is_finite(element, buffer.before + buffer.after + wrong):
            element = "int"
        count = buffer.size // width_of(element)
        return Memory(self._names.new(name), element, count, symbol, buffer=buffer)

    def main(self, checked: Memory, index: int, contents: Sequence[bytes] | None) -> str:
        """With no `contents`, it reads them from the file that DATA_VARIABLE names."""
        main = Main()
        if contents is None:
            main.add(f'FILE* file = fopen(getenv("{DATA_VARIABLE}"), "rb");', needs=["stdlib.h"])
        for number, array in enumerate(self.arrays):
            pointer = "" if array.symbol else f", *{array.allocation}"
            main.add(f"static {array.type} {array.name}[{array.count}]{pointer};")
            if contents is None:
                main.add(f"if (!fread({array.name}, sizeof {array.name}, 1, file)) return 2;")
            else:
                fill(main, array, contents[number])
            main.send(array, spelt_out=True)
        arguments = []
        for (parameter, given), name in zip(self._given, self._images, strict=True):
            if plain := self._number_or_pointer(parameter, given):
                arguments.append(plain)
            else:
                element, words = self._words_of(given)
                main.declare(Array(name, element, len(words)), words, storage="alignas(16)")
                arguments.append(f"*({parameter.type.removeprefix('const ')}*){name}")
        launch = self.launch
        main.launch(self.kernel, launch.grid, launch.block, launch.shared, arguments)
        want = _literal(checked.type, checked.values(checked.buffer.after)[index])
        main.check_element(checked, index, want)
        return main.text()

    def _number_or_pointer(self, parameter: Parameter, given: bytes) -> str | None:
        if parameter.pointee:
            pointer, pointee = self._pointer(*_unpacked("long long", given))
            is_typed = not pointer or pointee == parameter.pointee
            return (pointer or "nullptr") if is_typed else f"({parameter.type}){pointer}"
        number_type = parameter.type.removeprefix("const ")
        if number_type in CODES and _is_finite(number_type, given):
            return _literal(number_type, *_unpacked(number_type, given))
        return None

    def _words_of(self, given: bytes) -> tuple[str, list[str]]:
        """An object's bytes, as a type of word and each word; its pointers are the replay's."""
        words = _unpacked("long long", given)
        pointers = [self._pointer(word)[0] for word in words]
        if any(pointers):
            return "long long", [
                f"(long long){pointer}" if pointer else _literal("long long", word)
                for pointer, word in zip(pointers, words, strict=True)
            ]
        element = "unsigned char" if len(given) % 4 else "int"
        return element, [_literal(element, word) for word in _unpacked(element, given)]

    def _pointer(self, address: float) -> tuple[str, str]:
        """An expression for it and the type that it points to; empty if it is in no array."""
        for array in self.arrays:
            if _points_into(address, array.buffer):
                offset, start = int(address) - array.buffer.address, array.allocation
                if offset % array.width:
                    return f"((char*){start} + {offset})", "char"
                return f"({start} + {offset // array.width})" if offset else start, array.type
        return "", ""


def fill(main: Main, array: Array, content: bytes) -> None:
    """Sets what is not zero: a few elements one by one, a run of them from a list."""
    values, width = _unpacked(array.type, content), width_of(array.type)
    starts = range(0, len(content), width)
    marks = "".join("1" if any(content[at : at + width]) else "0" for at in starts)
    for run in re.finditer("1(0{0,3}1)*", marks):
        literals = {at: _literal(array.type, values[at]) for at in range(*run.span())}
        if run[0].count("1") <= _SHORT_RUN:
            main.add(
                *(f"{array.name}[{at}] = {literals[at]};" for at in literals if marks[at] == "1")
            )
        else:
            part = Array(f"{array.name}_at_{run.start()}", array.type, len(literals))
            main.declare(part, [*literals.values()], storage="const")
            copy = f"memcpy({array.name} + {run.start()}, {part.name}, sizeof {part.name});"
            main.add(copy, needs=["string.h"])


def _literal(number_type: str, value: float) -> str:
    return literal(number_type, f"{value:.9g}" if number_type == "float" else repr(value))


def _unpacked(number_type: str, content: bytes) -> Sequence[float]:
    """Bytes that are left over are ignored."""
    count = len(content) // width_of(number_type)
    return struct.unpack_from(f"{count}{CODES[number_type]}", content)


def _is_finite(number_type: str, content: bytes) -> bool:
    return all(map(math.isfinite, _unpacked(number_type, content)))


def _points_into(address: float, buffer: Buffer) -> bool:
    return not buffer.symbol and buffer.address <= address < buffer.address + buffer.size
