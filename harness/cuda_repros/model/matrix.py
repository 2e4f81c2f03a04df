"""A matrix: which toolkits, host compilers, architectures, flags and routes to build."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.catalogue import NAME, Route
from cuda_repros.model.compilers import NVCC, check_compiler
from cuda_repros.model.flags import check_flags
from cuda_repros.model.kinds import KINDS, KindName
from cuda_repros.model.toml_files import read_toml
from cuda_repros.system.errors import UserError, did_you_mean
from cuda_repros.system.files import DATA

NATIVE = "native"
DEFAULT = "default"

# Expectations refer to these by name, so a name never changes its meaning.
FLAG_SETS: dict[str, tuple[str, ...]] = {
    DEFAULT: (),
    "O0": ("-Xptxas", "-O0"),
    "O1": ("-Xptxas", "-O1"),
    "O2": ("-Xptxas", "-O2"),
    "debug": ("-G",),
    "fast-math": ("--use_fast_math",),
    "rdc": ("-rdc=true",),
    "lto": ("-rdc=true", "-dlto"),
    "c++17": ("-std=c++17",),
    "c++20": ("-std=c++20",),
}
OPT_IN_FLAG_SETS = frozenset({"rdc", "lto", "c++17", "c++20"})
CONTROL = "control"

Some = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
Routes = Annotated[tuple[Literal[Route, "interpreted"], ...], msgspec.Meta(min_length=1)]


class Matrix(msgspec.Struct, frozen=True, kw_only=True):
    toolkits: Some = (DEFAULT,)
    compilers: Some = (NVCC,)  # The first is swept. The others get default flags on the targets.
    toolkits_of: dict[str, Some] = {}  # By compiler, in place of `toolkits`.
    hosts: Some = (DEFAULT,)
    further_hosts: tuple[str, ...] = ()  # For the repros with the axis `host`, or their glibc's.
    targets: Some = (NATIVE,)
    architectures: tuple[str, ...] = ()
    interpreted: tuple[str, ...] = ()  # Architectures, wherever no GPU runs their code.
    routes: Routes = ("sass", "jit")
    kinds: tuple[KindName, ...] = tuple(KINDS)
    flags: Some = (DEFAULT,)
    custom_flags: dict[str, tuple[str, ...]] = {}

    def __post_init__(self) -> None:
        named = (target for target in self.targets if target.lower() != NATIVE)
        for name in (*self.architectures, *self.interpreted, *named):
            parse_architecture(name)
        compilers = tuple(dict.fromkeys(map(check_compiler, self.compilers)))
        toolkits_of = {check_compiler(name): own for name, own in self.toolkits_of.items()}
        for name in toolkits_of.keys() - compilers:
            raise ValueError(f"`toolkits_of` has {name}, which is not among `compilers`")
        msgspec.structs.force_setattr(self, "compilers", compilers)
        msgspec.structs.force_setattr(self, "toolkits_of", toolkits_of)
        for name in self.flags:
            if name not in FLAG_SETS:
                raise ValueError(
                    f"`flags` has '{name}'{did_you_mean(name, FLAG_SETS)}; the flag sets are "
                    f"{', '.join(FLAG_SETS)}, and others go under [custom_flags]"
                )
        for name, flags in self.custom_flags.items():
            if name in FLAG_SETS or name == CONTROL or not NAME.fullmatch(name):
                raise ValueError(f"`custom_flags.{name}` needs a lower-case name of its own")
            check_flags(flags)

    def flag_sets(self) -> dict[str, tuple[str, ...]]:
        return {name: FLAG_SETS[name] for name in (DEFAULT, *self.flags)} | self.custom_flags


def load_matrix(name_or_file: str) -> Matrix:
    shipped = {path.stem: path for path in sorted((DATA / "ci/matrices").glob("*.toml"))}
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise UserError(
            f"the matrix '{name_or_file}'{did_you_mean(name_or_file, shipped)} is neither a file "
            f"nor one of {', '.join(shipped)}"
        )
    return read_toml(path, Matrix)
