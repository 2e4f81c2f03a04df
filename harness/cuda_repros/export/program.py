"""Turns the steps of a repro's test into a `main` that does the same."""

import json
import re
from collections.abc import Sequence

from cuda_repros.export.recording import Argument, Step
from cuda_repros.export.rendering import render
from cuda_repros.source.literals import FLOATS, literal
from cuda_repros.source.program import Array, Main, Names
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
_CANNOT_RUN = 'return printf("cannot run: %s\\n", cudaGetErrorString((cudaError_t)status)), 2;'


def with_main(source: str, steps: Sequence[Step], *, on_gpu: bool, optimised: bool = False) -> str:
    """`optimised` says that the host compiler may inline the code under test."""
    statuses = "1 when the bug shows" + (", 2 when the GPU cannot run it" if on_gpu else "")
    main = _Translation(steps, source, on_gpu, optimised).main()
    return f"{source.rstrip()}\n\n// The rest runs the code above. Exit status: {statuses}.\n{main}"


def loader(module: str, steps: Sequence[Step]) -> str:
    """Plain C++, for a compiler that makes only the file `module`."""
    return render("driver.cpp", module=module) + _ByDriver(steps, "", True, False).main()


class _Translation:
    def __init__(self, steps: Sequence[Step], source: str, on_gpu: bool, optimised: bool) -> None:
        self._steps, self._on_gpu, self._optimised = steps, on_gpu, optimised
        called = [step.name for step in steps if step.op in ("launch", "call", "symbol")]
        self._names = Names([*called, *re.findall(r"#\s*define\s+(\w+)", source)])
        self._main = Main()
        self._buffers: dict[int, Array] = {}

    def main(self) -> str:
        main = self._main
        if self._on_gpu:
            start = ("int status = cudaFree(nullptr);", f"if (status) {_CANNOT_RUN}")
            main.add(*start, needs=["finish", "stdlib.h"])
        else:
            main.add("int status = 0;")
        # An error before the code under test has been touched is not its bug.
        set_up = next((at for at, step in enumerate(self._steps) if step.op != "buffer"), 0)
        for position, step in enumerate(self._steps):
            if self._on_gpu and position == set_up > 0:
                main.give_up_on_error()
            self._translate(position, step)
        main.add("return demo::wrong;", needs=["demo"])
        return main.text()

    def _translate(self, position: int, step: Step) -> None:
        """Text is searched by run.sh."""
        main, label = self._main, json.dumps(step.name)
        match step.op:
            case "buffer":
                self._buffer(position, step)
            case "symbol":
                values = step.values or []
                name = self._names.new(f"{step.name}_values")
                array = Array(name, _TYPES[step.type], len(values), self._symbol(step.name))
                main.send(self._filled(array, values))
            case "launch":
                self._launch(step)
                main.add("status = demo::finish(cudaGetLastError());")
            case "call":
                self._call(step)
            case "require":
                main.add(f"if (status) return demo::expect_status({label}, status, 0);")
            case "status":
                between = self._steps[step.step + 1 : position]
                if any(later.op in ("launch", "call") for later in between):
                    raise UserError(f"the test checks the status {label} after a later call")
                main.add(f"demo::expect_status({label}, status, {step.want});")
            case "holds":
                self._holds(step, label)

    def _symbol(self, name: str) -> str:
        return name

    def _launch(self, step: Step) -> None:
        self._main.launch(step.name, step.grid, step.block, step.shared_bytes, self._given(step))

    def _buffer(self, position: int, step: Step) -> None:
        checks = [one.name for one in self._steps if one.op == "holds" and one.buffer == position]
        name = self._names.new(checks[-1].rpartition(" ")[2] if checks else "in")
        array = self._buffers[position] = Array(name, _TYPES[step.type], step.count or 1)
        self._main.add(needs=["Pointer"])
        if step.memory == "host":
            self._filled(array, step.values, "alignas(16) static")
        else:
            self._main.send(self._filled(array, step.values))

    def _filled(self, array: Array, values: Sequence[str] | None, storage: str = "static") -> Array:
        """With no `values`, it holds the harness's poison."""
        main, name = self._main, array.name
        if values is None:
            main.declare(array, storage=storage)
            main.add(f"memset({name}, 0xa5, sizeof {name});", needs=["string.h"])
        elif len(values) > 8 and len(set(values)) == 1:
            main.declare(array, storage=storage)
            main.add(f"for (auto& one : {name}) one = {literal(array.type, values[0])};")
        elif len(values) > MAX_LISTED_VALUES:
            raise UserError(
                f"the test has a buffer of more than {MAX_LISTED_VALUES:,} varied values"
            )
        else:
            main.declare(array, [literal(array.type, value) for value in values], storage)
        return array

    def _call(self, step: Step) -> None:
        function = step.name
        if self._optimised:
            # The harness's compiler never sees the arguments, and neither may this one.
            function = f"demo::not_inlined({function})"
            self._main.add(needs=["not_inlined"])
        call = f"{function}({', '.join(self._given(step))})"
        self._main.add(f"status = demo::finish({call});" if self._on_gpu else f"status = {call};")

    def _holds(self, step: Step, label: str) -> None:
        assert isinstance(step.want, list)
        main, got = self._main, self._buffers[step.buffer]
        want = self._filled(
            Array(self._names.new(f"{got.name}_want"), got.type, got.count), step.want
        )
        if self._steps[step.buffer].memory != "host":
            main.add(f"if ({got.fetch(got.name)}) demo::wrong = 1;")
        arguments = [label, got.name, want.name]
        if got.type in FLOATS:
            main.add(needs=["floats", "string.h"])
        if step.tolerance:
            arguments.append(repr(step.tolerance))
            main.add(needs=["tolerance"])
        main.add(f"demo::expect({', '.join(arguments)});", needs=["expect"])

    def _given(self, step: Step) -> list[str]:
        return [self._argument(one) for one in step.arguments if isinstance(one, Argument)]

    def _argument(self, argument: Argument) -> str:
        if argument.buffer is None:
            return literal(_TYPES[argument.type], argument.value)
        array, memory = self._buffers[argument.buffer], self._steps[argument.buffer].memory
        start = array.name if memory == "host" else array.allocation
        address = f"(char*){start} + {argument.offset}" if argument.offset else start
        return f"demo::Pointer{{{address}}}"  # The test does not know the parameter's type.


class _ByDriver(_Translation):
    """It knows kernels and variables only by name, so each number needs its exact type."""

    def _symbol(self, name: str) -> str:
        return json.dumps(name)

    def _launch(self, step: Step) -> None:
        extents = ("{{{}, {}, {}}}".format(*one) for one in (step.grid, step.block))
        words = (json.dumps(step.name), *extents, str(step.shared_bytes), *self._given(step))
        self._main.add(f"::launch({', '.join(words)});")

    def _argument(self, argument: Argument) -> str:
        text = super()._argument(argument)
        return f"({_TYPES[argument.type]})({text})" if argument.buffer is None else text
