"""One compiler command, as a build system writes it or as it is pasted from a log."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.ptxas_flags import from_ptxas
from cuda_repros.system.errors import UserError

MAX_COMMAND = 1 << 20  # Characters, with the response files.
_MAX_NESTING = 16

_NVCC = re.compile(r"nvcc([-_.][\w.-]+)?")
_CLANG = re.compile(r"([\w-]+-)?clang(\+\+)?(-[\d.]+)?")
_PTXAS = re.compile(r"ptxas(-\w+)?")
_LAUNCHER = re.compile(r"s?ccache|buildcache|distcc|icecc|env|time|nice|cmake|sudo|libtool")
_NOT_A_PROGRAM = re.compile(r"\w+=.*|-.*|[$%+>#]|\[[\d/ %]*\]?|\d+%\]|\d+")
_SEPARATORS = ("&&", "||", ";", "|", "&")
_REDIRECTION = re.compile(r"[\d&]?(>>?|<)(.*)")
_CODE = (".cu", ".cpp", ".cc", ".cxx", ".c", ".C", ".c++", ".ptx")
# The host compiler's own options that name a path, which nvcc hands on unread.
_HOST_PATH = re.compile(
    r"((?:^|[ ,=])(?:-I|-(?:isystem|iquote|idirafter|include|imacros|isysroot))[ ,]?)"
    r"([^\s,/\"'=][^\s,]*)"
)
_CLANG_WITH_VALUE = re.compile(
    r"-x|-o|-M[FTQJ]|-[IDUL]|-X\w+|-i(system|quote|dirafter|nclude|macros|sysroot)|-mllvm|-target"
)
_CLANG_SAME = re.compile(r"-[IDULl].*|-O[0-3]|-[cgwE]|-std=c\+\+.*|-shared|-isystem|-include")
_CLANG_NO_EFFECT = re.compile(
    r"-[MW].*|-o.*|-v|-pipe|-Q.*|--(cuda|ptxas)-path=.*|--(no-)?cuda-(version-check|include-ptx.*)"
    r"|-f(no-)?(color-diagnostics|diagnostics-.*|ansi-escape-codes)"
)
_CLANG_RENAMED = {
    "-fgpu-rdc": "-rdc=true",
    "-fcuda-rdc": "-rdc=true",
    "-ffast-math": "--use_fast_math",
    "-fgpu-flush-denormals-to-zero": "-ftz=true",
    "-fcuda-flush-denormals-to-zero": "-ftz=true",
    "-ffp-contract=off": "-fmad=false",
    "-gline-tables-only": "-lineinfo",
    "--cuda-noopt-device-debug": "-G",
    "-xcuda": "-x=cu",
    "-xhip": "-x=hip",
}


@dataclass(frozen=True)
class Command:
    compiler: str  # `nvcc`, `clang` or `ptxas`.
    program: str  # As it was typed, behind any launcher.
    directory: Path
    inputs: tuple[Path, ...]  # Absolute: sources, objects and libraries.
    flags: tuple[str, ...]  # As nvcc spells them, with absolute paths, and no input or output.

    @property
    def sources(self) -> list[Path]:
        if self._language:
            return [path for path in self.inputs if path.suffix not in (".o", ".a", ".so")]
        return [path for path in self.inputs if path.suffix in _CODE]

    @property
    def cuda_sources(self) -> list[Path]:
        if self._language:
            return self.sources if self._language == "cu" else []
        return [path for path in self.inputs if path.suffix == ".cu"]

    @property
    def _language(self) -> str:
        return next(reversed(nvcc.values_of(self.flags, nvcc.LANGUAGE)), "")


def split_line(text: str) -> list[str]:
    """As a shell would, but nothing is expanded."""
    if len(text) > MAX_COMMAND:
        raise UserError(f"a command is longer than the limit of {MAX_COMMAND >> 20} MiB")
    try:
        return shlex.split(re.sub(r"\\\r?\n", " ", text.removeprefix("\ufeff")))
    except ValueError as error:
        raise UserError(f"cannot read the command: {str(error).lower()}") from error


def read_command(words: Sequence[str], directory: Path, *, wrapper: bool = False) -> Command | None:
    """None unless the words call nvcc or clang. One word may hold the whole line, with `cd DIR &&`
    before it. With `wrapper`, a program of any other name is taken for nvcc."""
    if not words or words[0].startswith("-"):
        return None
    for part in _simple_commands(split_line(words[0]) if len(words) == 1 else words):
        program, *arguments = part
        name = Path(program).name
        if name == "cd" and arguments:
            directory = directory / arguments[-1]
        elif _CLANG.fullmatch(name):
            flags = list(_from_clang(with_response_files(arguments, directory)))
            return _command("clang", program, directory, flags)
        elif _PTXAS.fullmatch(name) and not wrapper:
            return _command("ptxas", program, directory, from_ptxas(arguments))
        elif _NVCC.fullmatch(name) or (wrapper and arguments):
            if name == "nvcc_wrapper":  # Kokkos's takes GCC's flags, and all C++ as CUDA.
                arguments = ["-forward-unknown-to-host-compiler", "-x=cu", *arguments]
            return _command("nvcc", program, directory, with_response_files(arguments, directory))
    return None


def with_response_files(flags: Sequence[str], directory: Path) -> list[str]:
    """Each `--options-file` and `@file` gives way to the words in it."""
    left = MAX_COMMAND

    def expand(words: Sequence[str], depth: int) -> Iterator[str]:
        nonlocal left
        for option in nvcc.options_in(words):
            if nvcc.name_of(option) in nvcc.OPTIONS_FILE:
                names = nvcc.value_of(option).split(",")
            elif option[0].startswith("@"):
                names = [option[0][1:]]
            else:
                names = []
                yield from option
            for path in (directory / name for name in names):
                if not path.is_file():
                    raise UserError(f"the response file {path} is missing")
                left -= path.stat().st_size
                if left < 0 or depth == _MAX_NESTING:
                    limit = f"{MAX_COMMAND >> 20} MiB, or {_MAX_NESTING} deep"
                    raise UserError(f"{path}: the response files are past the limit of {limit}")
                try:
                    inside = split_line(path.read_text("utf-8", "surrogateescape"))
                except UserError as error:
                    raise UserError(f"{path}: {error}") from error
                yield from expand(inside, depth + 1)

    return list(expand(flags, 0))


def _simple_commands(words: Sequence[str]) -> Iterator[list[str]]:
    """Each from its program on: without a prompt, variables, launchers and redirections."""
    part: list[str] = []
    rest = iter((*words, ";"))
    for word in rest:
        if word in _SEPARATORS:
            if part:
                yield part
            part = []
        elif redirection := _REDIRECTION.fullmatch(word) if part else None:
            if not redirection[2]:
                next(rest, None)
        elif part[:1] == ["cd"] and word.endswith(";"):
            yield ["cd", word[:-1]]
            part = []
        elif part or not (_NOT_A_PROGRAM.fullmatch(word) or _LAUNCHER.fullmatch(Path(word).name)):
            part.append(word)
    if part:
        yield part


def _command(compiler: str, program: str, directory: Path, flags: Sequence[str]) -> Command:
    if any("\0" in word for word in (program, str(directory), *flags)):
        raise UserError("the command holds a NUL character")
    directory = directory.absolute()
    inputs: list[Path] = []
    kept: list[nvcc.Option] = []

    def existing(path: str) -> str:
        """-include also names headers on the include path, and -ccbin programs on PATH."""
        return str(directory / path) if (directory / path).exists() else path

    for option in nvcc.options_in(nvcc.without(flags, (*nvcc.OUTPUT, *nvcc.BY_PRODUCTS))):
        name = nvcc.name_of(option)
        if nvcc.is_input(option):
            inputs.append(directory / option[0])
        elif name in nvcc.HOST_COMPILER:
            kept.append((name, existing(nvcc.value_of(option))))
        elif name in nvcc.PRE_INCLUDE:
            kept += ((name, existing(path)) for path in nvcc.value_of(option).split(","))
        elif nvcc.names_path(option):
            value = nvcc.value_of(option)
            paths = [value] if (directory / value).exists() else value.split(",")
            kept += ((name, str(directory / path.strip('"'))) for path in paths if path)
        elif name in nvcc.HOST_OPTION or name.startswith("-i"):
            kept.append(tuple(_HOST_PATH.sub(lambda m: m[1] + existing(m[2]), w) for w in option))
        else:
            kept.append(option)
    return Command(compiler, program, directory, tuple(inputs), nvcc.words_of(kept))


def _from_clang(arguments: Sequence[str]) -> Iterator[str]:
    words = iter(arguments)
    for word in words:
        value = [next(words, "")] if _CLANG_WITH_VALUE.fullmatch(word) else []
        whole = "".join((word, *value))
        if target := re.fullmatch(r"--(?:cuda-gpu|offload)-arch=(sm_.*)", word):
            for arch in target[1].split(","):
                virtual = arch.replace("sm_", "compute_")
                yield f"-gencode=arch={virtual},code=[{virtual},{arch}]"
        elif whole in _CLANG_RENAMED:
            yield _CLANG_RENAMED[whole]
        elif word == "-Xcuda-ptxas":
            yield from ("-Xptxas", *value)
        elif word.startswith("-std="):
            yield word.replace("gnu++", "c++")
        elif word.startswith("-x"):
            yield "-x=c++"
        elif _CLANG_SAME.fullmatch(word) or not word.startswith("-"):
            yield from (word, *value)
        elif not _CLANG_NO_EFFECT.fullmatch(word):
            yield from ("-Xcompiler", ",".join((word, *value)))
