"""Gives a compile the libraries of its own toolkit, and keeps those of any other from it."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.toolchain.cache import Step
from cuda_repros.toolchain.headers import HEADER_LISTS, LIST_HEADERS, headers_read
from cuda_repros.toolchain.hosts import HostCompiler
from cuda_repros.toolchain.libraries import (
    Library,
    LibraryError,
    Need,
    comes_with,
    fetch_archives,
    fetch_library,
    find_file,
    library_linked_as,
    library_with_header,
    own_library_folders,
)
from cuda_repros.toolchain.strays import find_strays
from cuda_repros.toolchain.toolkit import Toolkit

Attempt = Callable[[Sequence[str], Mapping[str, str]], Step]  # Takes further flags and variables.

_MISSING = re.compile(r"fatal error: (?:(\S+): No such file or directory|'(\S+)' file not found)")
INCLUDED = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)', re.MULTILINE)
_LINKED = re.compile(r"(?:-l|--library)[= ]?(\S+)")
# Parts of a toolkit that cannot be fetched by themselves.
_CORE = re.compile(r"cudart(_static)?|cudadevrt|culibos|cufilt|nvvm|nvptxcompiler_static")


class Supplies:
    """A file that needs none is compiled with no further flag. What one compile turns out to
    need, the next one is given from the start."""

    def __init__(self, toolkit: Toolkit, host: HostCompiler) -> None:
        self._toolkit, self._host = toolkit, host
        self._included: frozenset[Library] = frozenset()
        self._hides = False
        self._fetched: dict[tuple[Library, Need], list[Path] | LibraryError] = {}
        self._fetching = threading.Lock()

    def compile(
        self, arguments: Sequence[str], folder: Path, attempt: Attempt, *, afresh: bool = False
    ) -> Step:
        """Skipped where a library cannot be had. A pack's step is kept, so it must start
        `afresh`; and it runs on the node's math libraries, so none is fetched for it."""
        strays = find_strays(self._toolkit, self._host)
        included, hides = (frozenset(), False) if afresh else (self._included, self._hides)
        before = set(folder.iterdir())
        while True:
            try:
                flags = self._flags(arguments, included, folder, for_pack=afresh)
            except LibraryError as error:
                return Step(BuildOutcome("skipped", summary=str(error)))
            hiding = strays.hiding_flags if hides else ()
            step = attempt((*flags, *hiding), LIST_HEADERS if strays else {})
            output = step.outcome.output
            missing = self._libraries_of(gcc or clang for gcc, clang in _MISSING.findall(output))
            if stray := strays and strays.first_in(" ".join([output, *headers_read(folder)])):
                if hides:
                    why = f"{stray} is not CUDA {self._toolkit.version}'s, and cannot be hidden"
                    return Step(BuildOutcome("skipped", summary=why))
                hides = True
            elif missing <= included:
                if not afresh:
                    self._included, self._hides = self._included | included, self._hides or hides
                return step
            included |= missing
            for made in set(folder.iterdir()) - before | {folder / name for name in HEADER_LISTS}:
                if made.is_file():
                    made.unlink()

    def hide_strays(self) -> None:
        """From the start, where the compile that would show the need is too long to throw away."""
        self._hides = True

    def flags_for(self, text: str, arguments: Sequence[str]) -> tuple[str, ...]:
        """For a command that is run elsewhere, on this source. Raises LibraryError."""
        included = self._included | self._libraries_of(INCLUDED.findall(text))
        hiding = find_strays(self._toolkit, self._host).hiding_flags
        return (*self._flags(arguments, included, Path()), *hiding)

    def _libraries_of(self, headers: Iterable[str]) -> frozenset[Library]:
        found = filter(None, map(library_with_header, headers))
        return frozenset(library for library in found if not comes_with(self._toolkit, library))

    def _flags(
        self,
        arguments: Sequence[str],
        included: frozenset[Library],
        folder: Path,
        *,
        for_pack: bool = False,
    ) -> tuple[str, ...]:
        phase = nvcc.only(arguments, nvcc.PHASE)
        to_run = not phase or bool(nvcc.only(phase, nvcc.LINK))
        links = to_run or bool({"-shared", "--shared", "-dlink", "--device-link"} & {*phase})
        linked = self._lacking(arguments, folder) if links else {}
        wanted = sorted({*included, *linked.values()}, key=lambda library: library.title)
        whole = {*linked.values()} if to_run else set()
        needs = {one: Need.RUN if one in whole else Need.BUILD for one in wanted}
        prefixes = [
            prefix
            for library in wanted
            if not comes_with(self._toolkit, library)
            for prefix in self._fetch(library, Need.STUBS if for_pack else needs[library])
        ]
        # A whole library goes before the stub of it that another one's headers brought.
        prefixes = sorted(dict.fromkeys(prefixes), key=lambda one: (one / "lib/stubs").exists())
        static = {library for name, library in linked.items() if "_static" in name}
        archives = [fetch_archives(library, self._toolkit) for library in static]
        folders = [one / part for one in (*prefixes, *archives) for part in ("lib/stubs", "lib")]
        folders = [one for one in folders if linked and one.is_dir()]
        for name in linked:
            if not _has_library(name, folders):
                raise LibraryError(self._no_such(name))
        flags = [word for prefix in prefixes for word in ("-isystem", str(prefix / "include"))]
        for one in folders:
            flags += (f"-L{one}", "-Xlinker", f"-rpath-link={one}")
        return tuple(flags)

    def _lacking(self, arguments: Sequence[str], folder: Path) -> dict[str, Library]:
        """The -l of a toolkit's libraries that neither this toolkit nor the user provides."""
        given = (folder / path for path in nvcc.values_of(arguments, nvcc.LIBRARY_FOLDER))
        folders = (*given, *own_library_folders(self._toolkit))
        lacking = {}
        for name in linked_names(arguments):
            library = library_linked_as(name)
            if (library or _CORE.fullmatch(name)) and not _has_library(name, folders):
                if not library:
                    raise LibraryError(self._no_such(name))
                lacking[name] = library
        return lacking

    def _no_such(self, name: str) -> str:
        return (
            f"CUDA {self._toolkit.version} has no lib{name} here, and another toolkit's is not used"
        )

    def _fetch(self, library: Library, need: Need) -> list[Path]:
        """Once, even if it fails: with no network each try takes long."""
        with self._fetching:
            if (library, need) not in self._fetched:
                try:
                    found = fetch_library(library, self._toolkit, need)
                    self._fetched[library, need] = found
                except LibraryError as error:
                    self._fetched[library, need] = error
        if isinstance(fetched := self._fetched[library, need], LibraryError):
            raise fetched
        return fetched


def linked_names(arguments: Sequence[str]) -> list[str]:
    """What follows each -l, be it nvcc's or handed on to the host's compiler or linker."""
    names: list[str] = []
    for option in nvcc.options_in(arguments):
        if nvcc.name_of(option) in ("-Xlinker", "-Xcompiler"):
            names += re.findall(r"(?:^|[, ])-l([^, ]+)", nvcc.value_of(option))
        elif linked := _LINKED.fullmatch(" ".join(option)):
            names += linked[1].split(",")
    return names


def _has_library(name: str, folders: Sequence[Path]) -> bool:
    return any(find_file(f"lib{name}{suffix}", folders) for suffix in (".so", ".a"))
