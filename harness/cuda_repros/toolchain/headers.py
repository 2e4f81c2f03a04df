"""What a compile took from outside its folder, and so what would make its result stale."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

_GCC_LIST, _CLANG_LIST = HEADER_LISTS = ("headers.d", "headers.clang")
# Each compiler appends every header that it reads to its file, with no change to its command line.
LIST_HEADERS = {
    "SUNPRO_DEPENDENCIES": _GCC_LIST,
    "CC_PRINT_HEADERS": "1",
    "CC_PRINT_HEADERS_FILE": _CLANG_LIST,
}
# The other standard folders belong to the toolkit and the host compiler, and change with them.
_LOCAL_HEADERS = "/usr/local/include"


def inputs_outside(folder: Path, flags: Sequence[str]) -> list[str]:
    """The headers that were read, and the folders in which a new file could hide one of them."""
    headers = headers_read(folder)
    if not headers:
        return []
    names = {name for header in headers for name in header.split("/")[:-1]}
    return [*headers, *folders_searched(names, flags)]


def folders_searched(names: set[str], flags: Sequence[str]) -> list[str]:
    """With the subfolders that have one of these names."""
    named = [path for flag in flags for path in re.findall(r"/[^,]*", flag)]
    named += (flag for flag in flags if flag.startswith("/") and "," in flag)
    return [one for path in (_LOCAL_HEADERS, *named) for one in _with_subfolders(path, names)]


def list_as_read(folder: Path, paths: Sequence[Path]) -> None:
    """For a compiler that does not list its headers itself."""
    with (folder / _CLANG_LIST).open("a", errors="surrogateescape") as listing:
        listing.writelines(f"{path}\n" for path in paths)


def _with_subfolders(path: str, names: set[str]) -> Iterator[str]:
    yield path
    for parent, subfolders, _ in os.walk(path, followlinks=True):
        subfolders[:] = sorted(names.intersection(subfolders))
        yield from (f"{parent}/{name}" for name in subfolders)


def headers_read(folder: Path) -> list[str]:
    """Those outside the folder: the ones inside are part of the step's key."""
    paths = headers_listed(folder)
    return sorted(path for path in paths if path[0] == "/" and not path.startswith(f"{folder}/"))


def headers_listed(folder: Path) -> set[str]:
    """As the compiler spelt them."""
    words = set(re.findall(r"(?:\\[ #]|[^\s\\]+)+", _text_of(folder / _GCC_LIST)))
    paths = {word.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$") for word in words}
    paths.update(filter(None, _text_of(folder / _CLANG_LIST).split("\n")))
    return paths


def _text_of(listing: Path) -> str:
    return listing.read_text(errors="surrogateescape") if listing.exists() else ""
