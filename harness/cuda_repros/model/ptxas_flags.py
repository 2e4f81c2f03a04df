"""ptxas's own flags, as nvcc spells them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cuda_repros.model import flags as nvcc


def from_ptxas(flags: Sequence[str]) -> tuple[str, ...]:
    """Both have -O, -g and -c. Given with PTX, they are ptxas's."""
    return nvcc.words_of(map(_respelt, _with_values(nvcc.options_in(flags))))


def _with_values(options: Sequence[nvcc.Option]) -> Iterator[nvcc.Option]:
    """ptxas has many options that take the next word, which is then no file."""
    for at, option in enumerate(options):
        if at + 1 < len(options) and _is_value(options[at + 1], option):
            yield (f"{option[0]}={options[at + 1][0]}",)
        elif not at or not _is_value(option, options[at - 1]):
            yield option


def _is_value(option: nvcc.Option, before: nvcc.Option) -> bool:
    takes_one = len(before) == 1 and re.fullmatch(r"--?[a-z][\w-]+", before[0])
    return bool(takes_one and re.fullmatch(r"\w+", option[0]) and not Path(option[0]).is_file())


def _respelt(option: nvcc.Option) -> nvcc.Option:
    name = nvcc.name_of(option)
    if name == "--gpu-name":
        return (f"-arch={nvcc.value_of(option)}",)
    if name in ("-c", "--compile-only"):
        return ("-rdc=true",)
    if level := re.fullmatch(r"(?:-O|--opt-level)=?(\d)", "".join(option)):
        return "-Xptxas", f"-O{level[1]}"
    return ("-Xptxas", "-g") if name == "-g" else option
