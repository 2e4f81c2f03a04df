"""Writes the `main` that does what a repro's test does, with nothing but the CUDA runtime."""

import json
import math
import re
import textwrap
from collections.abc import Sequence

from cuda_repros.export.recording import Argument, Step
from cuda_repros.export.rendering import render
from cuda_repros.system.errors import UserError

MAX_LISTED_VALUES = 20_000

_TYPES = {
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float": "float",
    "double": "double",
}
_SUFFIXES = {"uint32": "u", "int64": "ll", "uint64": "ull", "float": "f"}


def literal(kind: str, text: str) -> str:
    if kind in ("float", "double"):
        if not math.isfinite(float(text)):
            return text.replace("inf", "INFINITY").replace("nan", "NAN")
        text += "" if re.search("[.e]", text) else ".0"
    elif (kind, text) in (("int32", str(-(2**31))), ("int64", str(-(2**63)))):
        return f"{int(text) + 1}{_SUFFIXES.get(kind, '')} - 1"  # No literal has this value.
    return text + _SUFFIXES.get(kind, "")


def _vector(kind: str, values: Sequence[str]) -> str:
    if len(values) > 8 and len(set(values)) == 1:
        return f"std::vector<{_TYPES[kind]}>({len(values)}, {literal(kind, values[0])})"
    if len(values) > MAX_LISTED_VALUES:
        raise UserError(f"the test has a buffer of more than {MAX_LISTED_VALUES:,} varied values")
    return "{" + ", ".join(literal(kind, value) for value in values) + "}"


def launch_shape(grid: tuple[int, int, int], block: tuple[int, int, int], shared: int) -> str:
    """What stands between <<< and >>>."""
    extents = [str(one[0]) if one[1:] == (1, 1) else f"dim3{one}" for one in (grid, block)]
    return ", ".join([*extents, *[str(shared)] * bool(shared)])


class _Main:
    def __init__(self, steps: Sequence[Step], source: str, on_gpu: bool, optimised: bool) -> None:
        self._steps, self._on_gpu, self._optimised = steps, on_gpu, optimised
        self._names: dict[int, str] = {}
        called = {step.name for step in steps if step.op in ("launch", "call", "symbol")}
        taken = called | set(re.findall(r"#\s*define\s+(\w+)", source)) | {"status", "demo"}
        checked = {step.buffer: step.name for step in steps if step.op == "holds"}
        for position in (at for at, step in enumerate(steps) if step.op == "buffer"):
            name = checked.get(position, "in").rpartition(" ")[2]
            name = name if name.isidentifier() else "out"
            while name in taken:
                name = re.sub(r"\d*$", lambda digits: str(int(digits[0] or 1) + 1), name, count=1)
            taken.add(name)
            self._names[position] = name

    def lines(self) -> list[str]:
        statements = (self._statement(at, step) for at, step in enumerate(self._steps))
        return [line for statement in statements for line in _wrapped(statement)]

    def _statement(self, position: int, step: Step) -> str:
        label = json.dumps(step.name)
        match step.op:
            case "buffer":
                kind = _TYPES[step.type]
                values = (
                    f"demo::poison<{kind}>({step.count})"
                    if step.values is None
                    else _vector(step.type, step.values)
                )
                return f"auto {self._names[position]} = demo::on_{step.memory}<{kind}>({values});"
            case "symbol":
                values = ", ".join(literal(step.type, value) for value in step.values or ())
                array = f"const {_TYPES[step.type]} values[] = {{{values}}};"
                return f"{{ {array} cudaMemcpyToSymbol({step.name}, values, sizeof values); }}"
            case "launch":
                shape = launch_shape(step.grid, step.block, step.shared_bytes)
                launch = f"{step.name}<<<{shape}>>>({self._arguments(step)});"
                return f"{launch}\nstatus = demo::finish(cudaGetLastError());"
            case "call":
                # The harness's compiler never sees the arguments, and neither may this one.
                function = f"demo::not_inlined({step.name})" if self._optimised else step.name
                call = f"{function}({self._arguments(step)})"
                return f"status = demo::finish({call});" if self._on_gpu else f"status = {call};"
            case "require":
                return f"if (status) return demo::expect_status({label}, status, 0);"
            case "status":
                if any(
                    later.op in ("launch", "call")
                    for later in self._steps[step.step + 1 : position]
                ):
                    raise UserError(f"the test checks the status {label} after a later call")
                return f"demo::expect_status({label}, status, {step.want});"
            case "holds":
                assert isinstance(step.want, list)
                buffer, name = self._steps[step.buffer], self._names[step.buffer]
                got = f"demo::from_{buffer.memory}<{_TYPES[buffer.type]}>({name}, {buffer.count})"
                tolerance = f", {step.tolerance!r}" if step.tolerance else ""
                return (
                    f"demo::expect({label}, {got}, {_vector(buffer.type, step.want)}{tolerance});"
                )
        return ""  # Text is searched by run.sh.

    def _arguments(self, step: Step) -> str:
        return ", ".join(self._argument(one) for one in step.arguments if isinstance(one, Argument))

    def _argument(self, argument: Argument) -> str:
        if argument.buffer is None:
            return literal(argument.type, argument.value)
        name = self._names[argument.buffer]
        return f"demo::Pointer{{{name}.bytes + {argument.offset}}}" if argument.offset else name


def _wrapped(statement: str) -> list[str]:
    lines = []
    for line in statement.splitlines():
        # A line may break at any space that is outside a string.
        line = re.sub(r'"(\\.|[^"])*"', lambda text: text[0].replace(" ", "\0"), line)
        lines += textwrap.wrap(
            line,
            110,
            initial_indent="  ",
            subsequent_indent="      ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    return [line.replace("\0", " ") for line in lines]


def with_main(source: str, steps: Sequence[Step], *, on_gpu: bool, optimised: bool = False) -> str:
    body = _Main(steps, source, on_gpu, optimised).lines()
    used = set(re.findall(r"demo::(\w+)", " ".join(body)))
    floats = any(
        step.op == "holds" and steps[step.buffer].type in ("float", "double") for step in steps
    )
    near = any(step.tolerance for step in steps)
    return (
        source.rstrip()
        + "\n"
        + render("main.cu", body=body, used=used, on_gpu=on_gpu, floats=floats, near=near)
    )
