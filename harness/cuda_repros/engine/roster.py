"""Which release of which compiler a matrix and its cases ask for. It installs what is missing."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.compilers import CLANG, NVCC, family_of, is_one_of
from cuda_repros.model.matrix import DEFAULT, Matrix
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.environments import NotPackagedError
from cuda_repros.toolchain.find_parts import coming_with, resolve_part
from cuda_repros.toolchain.hosts import is_at_hand
from cuda_repros.toolchain.parts import KINDS, part_at
from cuda_repros.toolchain.toolkit import Release, Toolkit

ToolkitOf = Callable[[str], Toolkit]


class Entry(NamedTuple):
    name: str
    release: Release
    needed: bool = False  # Some repro is written for it.
    on_call: bool = False  # Nobody named it: it builds only the repros that need it.
    missing: str = ""  # Why it cannot be had. `release` is then the toolkit that lacks it.


def call_roster(matrix: Matrix, recipes: Sequence[Recipe], toolkit_of: ToolkitOf) -> list[Entry]:
    """nvcc stands for its whole toolkit, so it brings in the compilers that repros need."""
    needed = list(dict.fromkeys(recipe.compilers[0] for recipe in recipes))
    named = [n for n in matrix.compilers if any(is_one_of(n, r.compilers) for r in recipes)]
    if not named and NVCC not in matrix.compilers:
        raise UserError(
            f"none of these repros can be built with {' or '.join(matrix.compilers)}: "
            "only `kernel` repros and ptxas's bugs can, and those that name it in `compilers`"
        )
    # With no work for nvcc, the toolkits need not have one.
    without_nvcc = NVCC in matrix.compilers and NVCC not in named
    on_call = [name for name in needed if name not in named] if without_nvcc else []
    entries = [
        entry._replace(needed=entry.name in needed, on_call=entry.name in on_call)
        for entry in _entries(matrix, [*named, *on_call], toolkit_of)
    ]
    for toolkit in nvcc_toolkits(entries):
        entries += (_for_its_repros(name, toolkit, matrix) for name in needed if name != NVCC)
    return entries


def nvcc_toolkits(entries: Sequence[Entry]) -> list[Toolkit]:
    of_nvcc = (entry.release for entry in entries if entry.name == NVCC)
    return [release for release in of_nvcc if isinstance(release, Toolkit)]


def _entries(matrix: Matrix, names: Sequence[str], toolkit_of: ToolkitOf) -> list[Entry]:
    """One compiler may lack a release, if another has that release and it has another."""
    entries, found = [], set()
    refusals: dict[tuple[str, str], NotPackagedError] = {}
    for name in names:
        for wish in matrix.toolkits_of.get(name, matrix.toolkits):
            try:
                entries.append(_entry(name, wish, toolkit_of))
                found |= {name, wish}
            except NotPackagedError as error:
                refusals[name, wish] = error
    for (name, wish), refusal in refusals.items():
        if not found >= {name, wish}:
            raise refusal
    for name, wish in refusals:
        print(f"warning: going on without {name} {wish}, which is not packaged", file=sys.stderr)
    return entries


def _entry(name: str, wish: str, toolkit_of: ToolkitOf) -> Entry:
    if name in KINDS:
        part = coming_with(toolkit_of(wish), name) if wish == DEFAULT else resolve_part(name, wish)
        return Entry(name, part)
    try:
        return Entry(name, toolkit_of(wish))
    except UserError:
        # A bare ptxas or NVRTC is a toolkit too, and its own compiler.
        for kind in KINDS if name == NVCC else ():
            if bare := part_at(Path(wish).expanduser().absolute(), kind):
                return Entry(kind, bare)
        raise


def _for_its_repros(name: str, toolkit: Toolkit, matrix: Matrix) -> Entry:
    """A part is small. A clang is not, and is installed only for a matrix that has clangs."""
    missing = ""
    if name in KINDS:
        try:
            return Entry(name, coming_with(toolkit, name), needed=True, on_call=True)
        except UserError as error:
            missing = f"needs {KINDS[name].title}: {error}"
    elif CLANG not in map(family_of, matrix.compilers) and not is_at_hand(name):
        missing = f"needs {name}, which `--compiler {name}` installs"
    return Entry(name, toolkit, needed=True, on_call=True, missing=missing)
