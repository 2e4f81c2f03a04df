"""How a user's program is started: its arguments, its standard input, and the files it may read."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.pack import Cell
from cuda_repros.system.errors import UserError

MAX_FILES, MAX_BYTES = 10_000, 1 << 30
_STRING = re.compile(r'^[ \t]*#\s*include.*|\'(?:\\.|[^\'\n])\'|"((?:\\.|[^"\\\n])*)"', re.M)
_OPENS_FILES = re.compile(r"open|fstream|filesystem|load|read", re.IGNORECASE)
_CONVERSION = re.compile(r"%[-+ #\d.]*[hlzj]*[diuxXs]|\{[^{}]*\}")
_LONGEST_NAME, _LONGEST_LIST = 255, 16 << 10


@dataclass(frozen=True)
class Invocation:
    """The program starts in a new folder, among copies of `files`."""

    arguments: tuple[str, ...] = ()
    stdin: Path | None = None  # Absolute.
    # The path by which the program knows it, which may start with `..`, and the user's own.
    # A folder stands for an empty one.
    files: tuple[tuple[str, Path], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.arguments or self.stdin or self.files)

    @property
    def file_names(self) -> str:
        """For a reader."""
        names = [name for name, path in self.files if path.is_file()]
        return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")

    def apply_to(self, cell: Cell, blob_of: Callable[[Path], str] = str) -> None:
        """Outside a pack, a file's path serves as its blob."""
        cell.start, files = self.layout()
        cell.files = {name: "" if path.is_dir() else blob_of(path) for name, path in files.items()}
        cell.arguments, cell.input = self.arguments, blob_of(self.stdin) if self.stdin else ""

    def layout(self) -> tuple[str, dict[str, Path]]:
        """Where it starts and where its files lie, all below one folder."""
        depth = max((Path(name).parts.count("..") for name, _ in self.files), default=0)
        start = "/".join(["start"] * depth)
        return start, {os.path.normpath(Path(start, name)): path for name, path in self.files}

    def portable(self) -> "Invocation":
        """For another machine: what an argument names by an absolute path comes along too."""
        files, arguments = dict(self.files), []
        for number, argument in enumerate(self.arguments):
            path = Path(given := _value_of(argument))
            if path.is_absolute() and path.name and _is_data(path):
                name = f"argument{number + 1}/{path.name}"
                _add(files, name, path)
                arguments.append(argument.removesuffix(given) + name)
            else:
                arguments.append(argument)
        return dataclasses.replace(self, arguments=tuple(arguments), files=tuple(files.items()))


def find_inputs(
    code: str, source: Path, arguments: Sequence[str], stdin: Path | None, named: Sequence[Path]
) -> Invocation:
    """With the files `named`, and those that an argument, a string in the `code` or a short input
    names, in the current folder or else beside the `source`."""
    folders = list(dict.fromkeys([Path.cwd(), source.parent]))
    files: dict[str, Path] = {}
    for path in (*named, *filter(None, [stdin])):
        if not _is_data(path) or (path == stdin and path.is_dir()):
            raise UserError(f"{path}: {'not a file' if os.path.lexists(path) else 'no such file'}")
    for path in named:
        _add(files, _name_of(path, folders), path.absolute())

    def look_for(names: Iterable[str]) -> None:
        for name in dict.fromkeys(names):
            for folder in folders:
                _add_named(files, name, folder)

    look_for(map(_value_of, arguments))
    if _OPENS_FILES.search(code):
        strings = [string for string in _STRING.findall(code) if string]
        look_for(strings)
        look_for(name for one in strings for folder in folders for name in _completed(one, folder))
        look_for([w for path in (stdin, *files.values()) if path for w in _file_names_in(path)])
    for word in map(str, (*arguments, stdin, *files.values())):
        if word != word.encode(errors="replace").decode():
            raise UserError(f"{word!a} is not UTF-8, as a program's arguments and files must be")
    return Invocation(tuple(arguments), stdin and stdin.absolute(), tuple(sorted(files.items())))


def _value_of(argument: str) -> str:
    """The file in `--mesh=a.obj`."""
    return argument if os.path.lexists(argument) else argument.rpartition("=")[2]


def _is_data(path: Path) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113 - these never raise


def _name_of(path: Path, folders: Sequence[Path]) -> str:
    inside = (path.relative_to(folder) for folder in folders if path.is_relative_to(folder))
    return os.path.normpath(next(inside, path.name) if path.is_absolute() else path)


def _add_named(files: dict[str, Path], name: str, folder: Path) -> None:
    name = os.path.normpath(name)
    if name.startswith("/") or not name.strip("./") or len(name) > _LONGEST_NAME:
        return
    parent = str(Path(name).parent)
    if _is_data(folder / name):
        _add(files, name, folder / name)
    elif parent.strip("./") and _is_data(folder / parent):
        files.setdefault(parent, folder / parent)  # It may be where the program writes.


def _completed(string: str, folder: Path) -> Iterator[str]:
    """The names that a format such as `frame%03d.bin`, or an ending such as `.bin`, can make."""
    parent, _, name = string.rpartition("/")
    pieces = _CONVERSION.split(f"%s{name}" if re.fullmatch(r"[_-]?\w*\.\w+", name) else name)
    is_ending = name.startswith((".", "_", "-"))
    is_format = bool(_CONVERSION.search(name)) and re.search(r"\w", "".join(pieces))
    if (is_ending or is_format) and 1 < len(pieces) < 5 and os.path.isdir(folder / parent):  # noqa: PTH112
        pattern = re.compile(".+".join(map(re.escape, pieces)))
        found = (path for path in (folder / parent).glob("*") if pattern.fullmatch(path.name))
        yield from (str(Path(parent, path.name)) for path in found if path.is_file())


def _file_names_in(path: Path) -> list[str]:
    """A program's settings often name its data."""
    if not path.is_file() or path.stat().st_size > _LONGEST_LIST:
        return []
    return re.findall(r"[\w./+-]*\w\.[A-Za-z]\w*", path.read_text(errors="replace"))


def _add(files: dict[str, Path], name: str, path: Path) -> None:
    for one in (path, *_below(path)):
        files.setdefault(os.path.normpath(name / one.relative_to(path)), one)
    if len(files) > MAX_FILES or sum(one.stat().st_size for one in files.values()) > MAX_BYTES:
        raise UserError(
            f"with {path}, the program's input is past the limit of {MAX_FILES} files or "
            f"{MAX_BYTES >> 30} GiB; give it an absolute path, which it reads in place"
        )


def _below(folder: Path) -> Iterator[Path]:
    """Stops just past the limit, which also ends a loop of links."""
    walk = os.walk(folder, followlinks=True)
    paths = (Path(parent, name) for parent, folders, files in walk for name in (*folders, *files))
    return (path for path, _ in zip(paths, range(MAX_FILES), strict=False) if _is_data(path))
