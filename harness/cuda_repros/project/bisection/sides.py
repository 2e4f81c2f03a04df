"""The two compilers, and how each is called in the place of the one that the build knows."""

import contextlib
import functools
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import NVCC
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import system_toolkit
from cuda_repros.toolchain.hosts import system_host
from cuda_repros.toolchain.supplies import linked_names
from cuda_repros.triage.next_steps import wish_for
from cuda_repros.triage.subject import points_into_a_toolkit

_STANDARD_FOLDERS = (Path("/usr/include"), Path("/usr/local/include"))


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    compiler: Compiler
    control: tuple[str, ...] = ()
    spare: Compiler | None = None  # Its toolkit has the libraries, such as cuBLAS, that ours lacks.

    def __str__(self) -> str:
        return f"nvcc {wish_for(self.compiler)} {shlex.join(self.control)}".rstrip()

    def command(self, *, names_host: bool = False) -> list[str]:
        return (
            self.compiler.command[:1]
            if names_host or self._has_usual_host
            else self.compiler.command
        )

    @functools.cached_property
    def _has_usual_host(self) -> bool:
        usual = system_host()
        return usual is not None and usual.path == self.compiler.host.path

    def calling(
        self, words: Sequence[str], environment: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """A toolkit's folders that the build names go last, or they would hide this one's own."""
        options = nvcc.options_in(words)
        moved = list(filter(points_into_a_toolkit, options))
        names_host = bool(nvcc.only(words, nvcc.HOST_COMPILER) or environment.get("NVCC_CCBIN"))
        command = self.command(names_host=names_host)
        kept = nvcc.words_of(option for option in options if option not in moved)
        command = [*command, *kept, *self.control, *self._runtime_path(words)]

        own, spare = self.compiler.toolkit, (self.spare or self.compiler).toolkit
        headers = [Path(nvcc.value_of(one)) for one in moved if not _names_libraries(one)]
        libraries = [Path(nvcc.value_of(one)) for one in moved if _names_libraries(one)]
        variables = dict(environment)
        for name, folders, known in (
            ("CPLUS_INCLUDE_PATH", [*headers, *spare.include_folders], own.include_folders),
            ("LIBRARY_PATH", [*libraries, *spare.library_folders], own.library_folders),
        ):
            further = (one for one in folders if one.resolve() not in (*known, *_STANDARD_FOLDERS))
            if paths := [*filter(None, [variables.get(name)]), *map(str, further)]:
                variables[name] = os.pathsep.join(dict.fromkeys(paths))
        return command, variables

    def _runtime_path(self, words: Sequence[str]) -> tuple[str, ...]:
        """The loader does not know the libcudart.so of a toolkit in our cache."""
        shared = "shared" in nvcc.values_of(words, ("-cudart", "--cudart"))
        if not (shared or "cudart" in linked_names(words)):
            return ()
        return "-Xlinker", f"-rpath={self.compiler.toolkit.runtime_library.parent}"


def _names_libraries(option: nvcc.Option) -> bool:
    return nvcc.name_of(option) in nvcc.LIBRARY_FOLDER


@dataclass(frozen=True)
class Sides:
    bad: Side
    good: Side
    home: Side  # It answers the build system's questions, so that both get the same commands.

    @property
    def newer(self) -> Side:
        """Only its linkers take the objects of both."""
        return max(self.good, self.bad, key=lambda side: side.compiler.toolkit.number)

    @property
    def older(self) -> Side:
        return self.bad if self.newer is self.good else self.good

    @property
    def share_a_toolkit(self) -> bool:
        return self.good.compiler is self.bad.compiler


def choose_sides(bad: str, good: str | None, control: Sequence[str]) -> Sides:
    if not good and not control:
        raise UserError("name the side that passes, with --good TOOLKIT or --control FLAGS")
    if stray := nvcc.inputs_in(control):
        raise UserError(f"--control: '{stray[0]}' is not a flag")
    pair = [open_compiler(NVCC, wish) for wish in (bad, good or bad)]
    older, newer = sorted(pair, key=lambda compiler: compiler.toolkit.number)
    if older.toolkit.location.resolve() == newer.toolkit.location.resolve():
        if not control:
            raise UserError(f"--bad and --good are both {older.toolkit.location}")
        pair = [older, older]
    elif older.host.path != newer.host.path:
        # With one host compiler for both, it cannot be the difference.
        with contextlib.suppress(UserError):
            paired = open_compiler(NVCC, newer.toolkit, str(older.host.path))
            pair[pair.index(newer)] = paired
    home = newer
    with contextlib.suppress(UserError):
        if (usual := system_toolkit()) and usual.number[0] == newer.toolkit.number[0]:
            home = open_compiler(NVCC, usual)
    return Sides(
        Side("bad", pair[0], (), home),
        Side("good", pair[1], tuple(control), home),
        Side("home", home),
    )
