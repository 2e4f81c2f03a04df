"""Writes a `main` that needs only the CUDA runtime, for an export or for the replay of a launch.

It exits with 0 when the values are right, 1 when they are wrong, and 2 when it cannot tell.
"""

import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import jinja2

from cuda_repros.source.literals import CODES, format_of, width_of

Extent = tuple[int, int, int]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cuda_repros.source"),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_RESERVED = {*CODES, "default", "new", "demo", "status", "file", "one", "got", "want"}


@dataclass(frozen=True)
class Array:
    """Numbers on the host, whose copy on the GPU is a variable of the source or an allocation."""

    name: str
    type: str
    count: int
    symbol: str = ""

    @property
    def allocation(self) -> str:
        return f"d_{self.name}"

    def fetch(self, variable: str, index: int = 0) -> str:
        """A call that fills the variable from the GPU's copy, starting at this element."""
        if self.symbol:
            offset = index * width_of(self.type)
            return f"cudaMemcpyFromSymbol(&{variable}, {self.symbol}, sizeof {variable}, {offset})"
        start = f"{self.allocation} + {index}" if index else self.allocation
        return f"cudaMemcpy(&{variable}, {start}, sizeof {variable}, cudaMemcpyDeviceToHost)"


class Names:
    """For the variables of a `main`, which must hide nothing that it uses."""

    def __init__(self, used: Iterable[str]) -> None:
        self._taken = {*_RESERVED, *used}

    def new(self, wish: str) -> str:
        stem = wish if wish.isidentifier() else "data"
        names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
        name = next(name for name in names if self._taken.isdisjoint((name, f"d_{name}")))
        self._taken |= {name, f"d_{name}"}
        return name


class Main:
    def __init__(self) -> None:
        self.statements: list[str] = []
        self._needed: set[str] = set()

    def add(self, *statements: str, needs: Iterable[str] = ()) -> None:
        """`needs` names the headers and helpers in main.cu.jinja that the statements use."""
        self.statements += statements
        self._needed.update(needs)

    def declare(self, array: Array, literals: Sequence[str] = (), storage: str = "static") -> None:
        """Elements with no literal are zero."""
        values = f" = {{{', '.join(literals)}}}" if literals else ""
        length = "" if len(literals) == array.count else array.count
        self.add(f"{storage} {array.type} {array.name}[{length}]{values};")

    def send(self, array: Array, *, spelt_out: bool = False) -> None:
        """If `spelt_out`, with no helper, to a pointer that has been declared."""
        if array.symbol:
            self.add(f"cudaMemcpyToSymbol({array.symbol}, {array.name}, sizeof {array.name});")
        elif spelt_out:
            size = f"sizeof {array.name}"
            self.add(f"cudaMalloc(&{array.allocation}, {size});")
            self.add(
                f"cudaMemcpy({array.allocation}, {array.name}, {size}, cudaMemcpyHostToDevice);"
            )
        else:
            copy = f"{array.type}* {array.allocation} = copied_to_gpu({array.name});"
            self.add(copy, needs=["copied_to_gpu"])

    def launch(
        self, kernel: str, grid: Extent, block: Extent, shared: int, arguments: Iterable[str]
    ) -> None:
        shape = [str(one[0]) if one[1:] == (1, 1) else f"dim3{one}" for one in (grid, block)]
        if shared:
            shape.append(str(shared))
        self.add(f"{kernel}<<<{', '.join(shape)}>>>({', '.join(arguments)});")

    def give_up_on_error(self) -> None:
        """Of any call so far: the runtime keeps the last error until it is asked."""
        self.add("if (cudaGetLastError()) return 2;")

    def check_element(self, array: Array, index: int, want: str) -> None:
        """The end of a replay."""
        form = format_of(array.type)
        self.add(f"{array.type} got = 0, want = {want};", f"{array.fetch('got', index)};")
        self.give_up_on_error()
        self.add(f'printf("got %{form}, want %{form}\\n", got, want);', "return got != want;")

    def text(self) -> str:
        body = [line for statement in self.statements for line in _wrapped(statement)]
        return _TEMPLATES.get_template("main.cu.jinja").render(body=body, needed=self._needed)


def _wrapped(statement: str) -> list[str]:
    # A line may break at any space that is outside a string.
    unbroken = re.sub(r'"(\\.|[^"])*"', lambda text: text[0].replace(" ", "\0"), statement)
    lines = textwrap.wrap(
        unbroken,
        110,
        initial_indent="  ",
        subsequent_indent="      ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]
