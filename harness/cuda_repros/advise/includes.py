"""Which of the toolkit's libraries a project's sources reach, read with no preprocessor."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cuda_repros.model import flags as nvcc
from cuda_repros.model.commands import Command

MAX_BYTES = 64 << 20  # Of one source.

_FLOATS = "cuda_fp16.h and its kin"
_LIBRARIES = {
    "Thrust or CUB": re.compile(r"(thrust|cub)/.*"),  # Each includes the other.
    "libcu++": re.compile(r"cuda/.*"),
    "cooperative groups": re.compile(r"cooperative_groups(\.h|/.*)"),
    _FLOATS: re.compile(r"cuda_(fp\d+|bf16)\.h(pp)?"),
}
_BRINGS = {
    "Thrust or CUB": ("libcu++", _FLOATS),
    "libcu++": (_FLOATS,),
    "cooperative groups": ("libcu++", _FLOATS),
}
_BRINGS_NOTHING = re.compile(
    r"\w+|cuda(_runtime(_api)?|_profiler_api|_device_runtime_api|Typedefs)?\.h"
    r"|(device|vector|driver|math|builtin|texture|surface|sm_\d+)_\w+\.h|cuComplex\.h|crt/.*|nv/target"
    r"|nv(ml|rtc|ToolsExt\w*)\.h|nvtx3/.*"
    r"|(std\w+|float|limits|omp|\w*intrin|arm_\w+|cpuid|cxxabi)\.h"  # The host compiler's own.
)
_OTHER_CUDA = re.compile(r"(cu(blas|fft|sparse|solver|rand|dnn|da_)\w*|mma|nccl|npp\w*)\.h")
_SYSTEM_FOLDERS = (
    "/usr/local/include",
    "/usr/include",
    f"/usr/include/{os.uname().machine}-linux-gnu",
)
_DIRECTIVE = re.compile(
    rb"^[ \t]*#[ \t]*(?:(if|endif)|(include(?:_next)?)[ \t]*([<\"]?)([^>\"\r\n]*))", re.MULTILINE
)
_INCLUDE_GUARD = re.compile(
    rb"#[ \t]*if(?:ndef| *! *defined)[ \t(]*(\w+).*\s*#[ \t]*define[ \t]+\1\b"
)
_HOST_INCLUDE = re.compile(r"(?:^|[ ,])(-I|-isystem|-iquote|-idirafter|-include)[ ,]?([^\s,]+)")


class Reached(NamedTuple):
    libraries: set[str]
    missing: list[str]  # Files that a source needs for certain, and that may include anything.


class _Include(NamedTuple):
    name: str
    opening: bytes  # Empty where a macro gives the name.
    is_conditional: bool


def libraries_included_by(source: str) -> set[str]:
    names = (include.name for include in _includes_in(source.encode()))
    return {library for name in names if (library := _library_of(name))}


def reached_by(commands: Iterable[Command]) -> Reached:
    """Every branch of every #if counts."""
    starts: dict[tuple[str, ...], list[str]] = {}
    for command in commands:
        folders, first = _search_path(command.flags)
        starts.setdefault(folders, []).extend((*first, *map(str, command.inputs)))
    reached, read = Reached(set(), []), functools.cache(_includes_of)
    for folders, names in starts.items():
        waiting = [("", _Include(name, b'"', is_conditional=False)) for name in names]
        seen = set(waiting)
        while waiting:
            beside, include = waiting.pop()
            path = _follow(include, (beside, *folders), reached)
            for inner in read(path) if path else ():
                conditional = inner.is_conditional or include.is_conditional
                folder = os.path.split(path)[0] if inner.opening == b'"' else ""
                if (step := (folder, inner._replace(is_conditional=conditional))) not in seen:
                    seen.add(step)
                    waiting.append(step)
    return reached


def _follow(include: _Include, folders: Sequence[str], reached: Reached) -> str:
    """The file to read next, if any."""
    name = include.name
    if library := _library_of(name):
        reached.libraries.update((library, *_BRINGS.get(library, ())))
    # A project may have a folder named cuda, or a file named as one of the toolkit's.
    if (library or _BRINGS_NOTHING.fullmatch(name)) and include.opening == b"<":
        return ""
    if _OTHER_CUDA.fullmatch(name):
        reached.libraries.add(_FLOATS)
    for folder in (*folders, *_SYSTEM_FOLDERS) if include.opening else ():
        path = os.path.join(folder, name)  # noqa: PTH118 (a Path costs more than the look-up)
        if os.path.isabs(path) and os.path.isfile(path):  # noqa: PTH113, PTH117
            if os.path.getsize(path) <= MAX_BYTES:  # noqa: PTH202
                return os.path.realpath(path)
            reached.missing.append(name)
            return ""
    known = include.opening and (_BRINGS_NOTHING.fullmatch(name) or _OTHER_CUDA.fullmatch(name))
    if not (library or known or include.is_conditional):
        reached.missing.append(name)
    return ""


def _library_of(name: str) -> str:
    return next((library for library, names in _LIBRARIES.items() if names.fullmatch(name)), "")


def _search_path(flags: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """The folders, and the files that are included first."""
    folders = nvcc.values_of(flags, (*nvcc.INCLUDE_FOLDER, "-isystem", "--system-include"))
    first = nvcc.values_of(flags, nvcc.PRE_INCLUDE)
    for option, path in _HOST_INCLUDE.findall(" ".join(nvcc.values_of(flags, nvcc.HOST_OPTION))):
        (first if option == "-include" else folders).append(path)
    return tuple(folders), first


def _includes_of(path: str) -> list[_Include]:
    with open(path, "rb") as file:  # noqa: PTH123
        return list(_includes_in(file.read()))


def _includes_in(source: bytes) -> Iterator[_Include]:
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        source = source.decode("utf-16", "replace").encode()
    source = source.removeprefix(b"\xef\xbb\xbf")
    conditions: list[bool] = []
    for found in _DIRECTIVE.finditer(source):
        if found[1] == b"if":
            conditions.append(not _INCLUDE_GUARD.match(source, source.index(b"#", found.start())))
        elif found[1]:
            conditions = conditions[:-1]
        elif name := found[4].strip().decode(errors="replace").replace("\0", ""):
            yield _Include(name, found[3], any(conditions))
