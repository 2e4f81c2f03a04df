"""Makes a build compile a file again, by changing only the times of the user's files."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from cuda_repros.project.bisection.calls import is_probe

_LONG_AGO = 10**9  # Nanoseconds. To Ninja, 0 means that there is no such file.
_CMAKE_KNOWS_NVCC = re.compile(r"^(CMAKE_CUDA_COMPILER|CUDA_NVCC_EXECUTABLE):\w+=/", re.MULTILINE)


def mark_stale(sources: Iterable[Path], products: Iterable[Path]) -> None:
    """Both, since setuptools looks at no object, and a source may be read-only."""
    for path in sources:
        with contextlib.suppress(OSError):
            os.utime(path)
    for path in filter(Path.is_file, products):
        with contextlib.suppress(OSError):
            os.utime(path, ns=(_LONG_AGO, _LONG_AGO))


class Tree:
    """What can be seen before the first build, below this folder and those that a command names."""

    def __init__(self, command: str) -> None:
        self.sources: list[Path] = []
        self.objects: list[Path] = []
        self.has_cmake_cache = False
        self._seen: set[str] = set()
        for folder in (Path(), *_folders_named_in(command)):
            self._look_in(folder.resolve())

    def _look_in(self, root: Path) -> None:
        for parent, folders, names in os.walk(root):
            folders[:] = [] if parent in self._seen else [one for one in folders if one[0] != "."]
            for name in () if parent in self._seen else names:
                if name.endswith((".cu", ".o", "CMakeCache.txt")):
                    with contextlib.suppress(OSError, ELFError):
                        self._look_at(Path(parent, name))
            self._seen.add(parent)

    def _look_at(self, path: Path) -> None:
        if is_probe(path) or not path.is_file():
            return
        if path.suffix == ".cu":
            self.sources.append(path)
        elif path.suffix == ".o":
            with path.open("rb") as file:
                elf = ELFFile(file)
                if b".nvFatBinSegment" in elf.get_section(elf.get_shstrndx()).data():
                    self.objects.append(path)
        elif _CMAKE_KNOWS_NVCC.search(path.read_text(errors="replace")):
            self.has_cmake_cache = True

    @contextlib.contextmanager
    def all_stale(self) -> Iterator[None]:
        """Afterwards, each file that the build did not write has its own time again."""
        before = dict(_times_of([*self.sources, *self.objects]))
        mark_stale(self.sources, self.objects)
        marked = dict(_times_of(before))
        try:
            yield
        finally:
            for path, time in _times_of(before):
                if time == marked.get(path):
                    with contextlib.suppress(OSError):
                        os.utime(path, ns=(before[path], before[path]))


def _times_of(paths: Iterable[Path]) -> Iterator[tuple[Path, int]]:
    for path in paths:
        with contextlib.suppress(OSError):
            yield path, path.stat().st_mtime_ns


def _folders_named_in(command: str) -> Iterator[Path]:
    """After `cd`, `-C`, `-B` or `--build`: any other may be as large as /usr."""
    named = (
        r"""(?:^|[\s;&(])(?:cd |-[CB] ?|--build |--directory[ =])\s*("[^"]*"|'[^']*'|[^\s;&|)]+)"""
    )
    for word in re.findall(named, command):
        folder = os.path.expandvars(os.path.expanduser(word.strip("\"'")))  # noqa: PTH111
        if os.path.isdir(folder):  # noqa: PTH112
            yield Path(folder)
