"""nvcc's flags, as options that can be dropped, moved or given other paths one by one."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from cuda_repros.system.errors import UserError

Option = tuple[str, ...]  # One flag, with its value if that is a word of its own.

INCLUDE_FOLDER = ("-I", "--include-path")
PRE_INCLUDE = ("-include", "--pre-include")
LIBRARY_FOLDER = ("-L", "--library-path")
HOST_COMPILER = ("-ccbin", "--compiler-bindir")
ARCHITECTURE = ("-arch", "--gpu-architecture", "-gencode", "--generate-code", "-code", "--gpu-code")
OPTIONS_FILE = ("-optf", "--options-file")
PTXAS_OPTION = ("-Xptxas", "--ptxas-options")
HOST_OPTION = ("-Xcompiler", "--compiler-options")
LANGUAGE = ("-x", "--x")
MACRO = ("-D", "--define-macro")
STANDARD = ("-std", "--std")
LINK = ("-link", "--link")
PRINTING_PHASE = (
    *("-E", "--preprocess"),
    *("-M", "--generate-dependencies", "-MM", "--generate-nonsystem-dependencies"),
)
LINKING_PHASE = ("-dlink", "--device-link", "-shared", "--shared", "-lib", "--lib", *LINK)
PHASE = (
    *("-c", "--compile", "-dc", "--device-c", "-dw", "--device-w"),
    *("-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin", "-cuda", "--cuda"),
    *("-optix-ir", "--optix-ir", "-ltoir", "--ltoir", *PRINTING_PHASE),
    *LINKING_PHASE,
)
# Where products go and what is done with them is for the command to decide.
OUTPUT_FILE = ("-o", "--output-file")
DEPENDENCY_FILE = ("-MF", "--dependency-output")
OUTPUT_FOLDER = ("-odir", "--output-directory")
DEPENDENCY_TARGET = ("-MT", "--dependency-target-name")
OUTPUT = (
    *(*OUTPUT_FILE, *OUTPUT_FOLDER, "--keep-dir", "-keep-dir"),
    *(*DEPENDENCY_FILE, *DEPENDENCY_TARGET),
    *("-time", "--time", "-fdevice-time-trace", "--fdevice-time-trace"),
)
# They print or leave more, and change nothing in the product.
BY_PRODUCTS = (
    *("-run", "--run", "-v", "--verbose", "-keep", "--keep", "-save-temps", "--save-temps"),
    *("-MD", "--generate-dependencies-with-compile", "-MP", "--generate-dependency-targets"),
    *("-MMD", "--generate-nonsystem-dependencies-with-compile"),
)
_PATHS = (*INCLUDE_FOLDER, *LIBRARY_FOLDER, *PRE_INCLUDE, "-isystem", "--system-include")
_WITH_VALUE = re.compile(
    r"-X\w+|--\w+-options|-[DUlOxte]|-std|--std|-rdc|--relocatable-device-code|--?cudart"
    r"|--?maxrregcount|--?fmad|--?ftz|--?prec-(div|sqrt)|--?default-stream|--?Werror|--?dopt"
    r"|--?diag-\w+|--(un)?define-macro|--library|--optimize|--threads|--x|--?split-compile"
    r"|--?ftemplate-[\w-]+|--?Ofast-compile|-Ofc|--entries|--?cudadevrt|-m|--machine|-arbin"
    r"|-ldir|-target-dir|-opt-info|-hls|-jtd|--?(compress-mode|split-compile-extended|frandom-seed"
    r"|static-global-template-stub|device-entity-has-hidden-visibility|fdevice-sanitize|fmax-errors)"
    r"|--(archiver-binary|libdevice-directory|target-directory|optimization-info|host-linker-script)"
    r"|--jump-table-density|--?(sanitize|run-args)"
)


class FlagError(UserError, ValueError):
    """A ValueError too, so that the reader of a file puts the file's name before it."""


def name_of(option: Option) -> str:
    word = option[0]
    return word[:2] if word.startswith(("-I", "-L", "-D", "-U")) else word.partition("=")[0]


def value_of(option: Option) -> str:
    return option[1] if option[1:] else option[0][len(name_of(option)) :].removeprefix("=")


def is_input(option: Option) -> bool:
    """A further source, object or library."""
    return not option[0].startswith("-")


def options_in(flags: Iterable[str]) -> list[Option]:
    options: list[Option] = []
    words = iter(flags)
    for word in words:
        named = word in (*_PATHS, *HOST_COMPILER, *ARCHITECTURE, *OUTPUT, *OPTIONS_FILE)
        if not (named or _WITH_VALUE.fullmatch(word)):
            options.append((word,))
        elif (value := next(words, None)) is not None:
            options.append((word, value))
        else:
            raise FlagError(f"the flag {word} needs a value")
    return options


def inputs_in(flags: Iterable[str]) -> list[str]:
    return [option[0] for option in options_in(flags) if is_input(option)]


def words_of(options: Iterable[Option]) -> tuple[str, ...]:
    return tuple(word for option in options for word in option)


def values_of(flags: Sequence[str], names: Sequence[str]) -> list[str]:
    return [value_of(option) for option in options_in(flags) if name_of(option) in names]


def only(flags: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    return words_of(option for option in options_in(flags) if name_of(option) in names)


def without(flags: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    return words_of(option for option in options_in(flags) if name_of(option) not in names)


def names_path(option: Option) -> bool:
    return is_input(option) or name_of(option) in _PATHS


def with_paths(flags: Sequence[str], change: Callable[[str], str]) -> tuple[str, ...]:
    """The same flags with `change` applied to every path, each in an option of its own."""
    changed: list[Option] = []
    for option in options_in(flags):
        if is_input(option):
            changed.append((change(option[0]),))
        elif names_path(option):
            value = value_of(option)
            paths = [value] if Path(value).exists() else value.split(",")
            changed += ((name_of(option), change(path)) for path in paths)
        else:
            changed.append(option)
    return words_of(changed)


def with_phase(flags: Sequence[str]) -> tuple[str, ...]:
    """With -c where the flags name no phase."""
    return tuple(flags) if only(flags, PHASE) else (*flags, "-c")


def check_flags(flags: Sequence[str]) -> None:
    """For the flags of a repro or a matrix."""
    for flag, *_ in options_in(flags):
        name = re.split(r"[=\s]", flag)[0]
        if name in ARCHITECTURE:
            raise FlagError(f"the flag {flag} is not allowed: the matrix or --arch sets it")
        if re.match(r"-X\w+\s", flag):
            raise FlagError(f"'{flag}' is two arguments: give each its own quotes")


def links_device_code(flags: Sequence[str]) -> bool:
    separate = values_of(flags, ("-rdc", "--relocatable-device-code"))[-1:] == ["true"]
    return separate or bool({"-dlto", "--dlink-time-opt"}.intersection(flags))
