"""The names of the compilers."""

import re
from collections.abc import Sequence

from cuda_repros.system.errors import UserError, did_you_mean
from cuda_repros.system.words import natural_order

NVCC, PTXAS, NVRTC, NVJITLINK, CLANG = FAMILIES = ("nvcc", "ptxas", "nvrtc", "nvjitlink", "clang")


class CompilerNameError(UserError, ValueError):
    """A ValueError too, so that the reader of a file puts the file's name before it."""


def check_compiler(name: str) -> str:
    """In its one spelling: NVRTC is `nvrtc`, and clang++-18 is `clang-18`."""
    plain = name.lower().replace("clang++", CLANG)
    if plain not in FAMILIES and not re.fullmatch(rf"{CLANG}-[1-9][0-9]?", plain):
        raise CompilerNameError(
            f"'{name}' is not a compiler{did_you_mean(plain, FAMILIES)}; the compilers are "
            f"{', '.join(FAMILIES)} and clang-N"
        )
    return plain


def family_of(name: str) -> str:
    return name.partition("-")[0]


def compiler_order(name: str) -> tuple[int, list[tuple[str, int]]]:
    """nvcc first, and clang's releases last."""
    family = family_of(name)
    return [*FAMILIES, family].index(family), natural_order(name)


def is_one_of(name: str, names: Sequence[str]) -> bool:
    """Plain `clang`, on either side, stands for any clang."""
    return any(name in (one, family_of(one)) or one == family_of(name) for one in names)
