"""Which bugs a project's flags, headers and architectures rule out. In doubt a bug stays."""

import re
import shutil
from collections.abc import Iterator, Sequence

from cuda_repros.advise.includes import libraries_included_by, reached_by
from cuda_repros.advise.scope import Scope
from cuda_repros.lookup.history import History
from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.commands import Command
from cuda_repros.model.compilers import NVCC
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.versions import Version
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import counted

_CXX20 = "-std=c++20"
_SHOWS_WITHOUT_CXX20 = "also-cxx17"  # A tag: its flags ask for more than the bug needs.
_FAST_MATH = r"--?use_fast_math"
# Flags without which a bug's code or stage is not there at all, in all their spellings.
_FEATURES = {
    _CXX20: r"--?std[ =](c|gnu)\+\+2\w",
    "-rdc=true": r"(-rdc|--relocatable-device-code)[ =]true|-dc|--device-c|-dlto|--dlink-time-opt"
    r"|\S*[ =]\S*lto_\d\S*",
    "-dlto": r"-d?lto|--lto|--dlink-time-opt|--?gen-opt-lto|\S*[ =]\S*lto_\d\S*",
    "-G": r"-G|--device-debug",
    "--source-in-ptx": r"--source-in-ptx|-src-in-ptx",
    "--extended-lambda": r"--?(expt-)?extended-lambda",
    "-fmad=false": r"--?fmad[ =]false",
    "-ftz=true": rf"--?ftz[ =]true|{_FAST_MATH}",
}
_PTXAS_LEVEL = re.compile(r"(?:-O|--opt-level)[ =,]?(\d)")
_REAL_OR_VIRTUAL = re.compile(r"(?:sm|compute|lto)_(\d{2,3}[af]?)\b")


def project_scope(
    histories: Sequence[History], commands: Sequence[Command], archs: Sequence[Architecture]
) -> Scope:
    """`archs` replace the project's own."""
    flags = {command.flags for command in commands}
    features = {feature for one in flags for feature in _features_of(one)}
    flag_sets = set(map(_flag_set_of, flags))
    reached = reached_by(commands)
    scope = Scope(histories, archs or _architectures_of(flags), is_project=True)
    for history in histories:
        reason = _lacking_flag(history, features) or _passing_flags(history, flag_sets)
        if not reason and not reached.missing and history.repro.about.stage == "headers":
            lacking = sorted(libraries_included_by(history.source) - reached.libraries)
            reason = f"no CUDA file includes {lacking[0]}" if lacking else ""
        if reason and history.is_bug:
            scope.ruled_out[history.repro.id] = reason
    if reached.missing:
        scope.warnings.append(
            f"No bug was ruled out by headers: {min(reached.missing)} cannot be read, and may "
            "include any. Build the project once, and ask on that machine."
        )
    if any(command.compiler != NVCC for command in commands):
        scope.warnings.append("The project uses clang, and this is about nvcc: see `show ID`.")
    scope.warnings.append(
        f"Any bug that is not ruled out may be in the {counted(len(commands), 'CUDA file')}. "
        "`cuda-repros sweep` builds them with each toolkit."
    )
    return scope


def toolkit_of(commands: Sequence[Command]) -> Version | None:
    """That of the project's nvcc, if it is on this machine. Nothing else that it names is run."""
    from cuda_repros.toolchain.find import every_toolkit

    named = {shutil.which(one) for one in {command.program for command in commands}}
    for toolkit in every_toolkit() if len(named) == 1 and None not in named else ():
        if toolkit.nvcc.samefile(str(*named)):
            return toolkit.number
    return None


def _features_of(flags: Sequence[str]) -> Iterator[str]:
    options = [" ".join(option) for option in nvcc.options_in(flags)]
    for feature, spellings in _FEATURES.items():
        if any(re.fullmatch(spellings, option) for option in options):
            yield feature


def _lacking_flag(history: History, features: set[str]) -> str:
    """One shape of the repro is enough for the bug."""

    def lacking(recipe: Recipe) -> list[str]:
        excused = {_CXX20} if _SHOWS_WITHOUT_CXX20 in history.repro.about.tags else set()
        return [one for one in _features_of(recipe.flags) if one not in features | excused]

    if features.intersection(history.repro.about.title.split()):  # As in "with -rdc=true or -G".
        return ""
    each = list(map(lacking, history.repro.shapes.values()))
    return f"no file is built with {each[0][0]}" if all(each) else ""


def _flag_set_of(flags: Sequence[str]) -> str:
    """The matrix's name for how these flags optimise; empty if it has none."""
    levels = _PTXAS_LEVEL.findall(" ".join(nvcc.values_of(flags, nvcc.PTXAS_OPTION)))
    names = {f"O{level}" for level in levels[-1:]} - {"O3"}
    if "-G" in _features_of(flags):
        names.add("debug" if not nvcc.only(flags, ("-dopt", "--dopt")) else "")
    if any(re.fullmatch(_FAST_MATH, flag) for flag in flags):
        names.add("fast-math")
    return "" if len(names) > 1 else next(iter(names), DEFAULT)


def _passing_flags(history: History, flag_sets: set[str]) -> str:
    """Only optimisation that is turned down counts: other flags change what a repro happens to
    give, and spare nobody else's code."""
    expectation = history.expectation
    measured = {name for block in expectation.measured for name in block.axes().get("flags", ())}
    failing = {name for rule in expectation.fails for name in rule.axes().get("flags", measured)}
    if flag_sets <= (measured - failing) & {"O0", "O1", "debug"}:
        return "it needs more optimisation than any file has"
    return ""


def _architectures_of(flag_lists: set[tuple[str, ...]]) -> list[Architecture]:
    """None if any file leaves them to nvcc, as with `native`, `all` or no flag."""
    found = set()
    for flags in flag_lists:
        values = nvcc.values_of(flags, nvcc.ARCHITECTURE)
        names = [_REAL_OR_VIRTUAL.findall(value) for value in values]
        if not names or not all(names):
            return []
        try:
            found |= {parse_architecture(name) for some in names for name in some}
        except ValueError as error:
            raise UserError(f"the project's flags: {error}") from error
    return sorted(found)
