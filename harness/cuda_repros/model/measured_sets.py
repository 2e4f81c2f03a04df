"""expected/_sets.toml, which names each set of measured cells once for a whole folder."""

import functools
from collections import Counter
from pathlib import Path

import msgspec

from cuda_repros.model.conditions import Axes, Conditions
from cuda_repros.model.toml_files import read_toml
from cuda_repros.system.errors import UserError, did_you_mean

FORMAT = 2
SETS_FILE = "_sets.toml"  # No repro's id has an underscore.
LIST_MARK = "@"


class NamedList(msgspec.Struct):
    name: str
    values: list[str]


class NamedSet(Axes, kw_only=True):
    """Every combination of its values, once with each of its parts."""

    name: str
    any_driver: bool = False
    parts: list[Axes] = msgspec.field(default_factory=list)


class SetsFile(msgspec.Struct):
    lists: list[NamedList] = msgspec.field(default_factory=list, name="list")
    sets: list[NamedSet] = msgspec.field(default_factory=list, name="set")

    def __post_init__(self) -> None:
        for entries in (self.lists, self.sets):
            for name, count in Counter(entry.name for entry in entries).items():
                if count > 1:
                    raise ValueError(f"the name '{name}' is given {count} times")


class MeasuredSets:
    def __init__(self, path: Path, file: SetsFile) -> None:
        self.path = path
        self.file = file
        self._lists = {one.name: one.values for one in file.lists}
        self._sets = {one.name: one for one in file.sets}
        self._blocks: dict[tuple[str, tuple[str, ...]], list[Conditions]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._sets

    def blocks(self, name: str, shapes: tuple[str, ...] = ()) -> list[Conditions]:
        if name not in self._sets:
            raise ValueError(f"{self.path} has no set '{name}'{did_you_mean(name, self._sets)}")
        if (name, shapes) not in self._blocks:
            try:
                self._blocks[name, shapes] = self._expanded(self._sets[name], shapes)
            except ValueError as error:
                raise UserError(f"{self.path}: set '{name}': {error}") from error
        return self._blocks[name, shapes]

    def _expanded(self, named: NamedSet, shapes: tuple[str, ...]) -> list[Conditions]:
        common = named.axes()
        if shapes:
            common["shape"] = list(shapes)
        blocks = []
        for part in named.parts or [Axes()]:
            if twice := sorted(common.keys() & part.axes().keys()):
                raise ValueError(f"`{twice[0]}` is given both for the whole and for a part")
            axes = {axis: self._values(given) for axis, given in (common | part.axes()).items()}
            blocks.append(Conditions(any_driver=named.any_driver, **axes))
        return blocks

    def _values(self, given: list[str]) -> list[str]:
        values = []
        for value in given:
            name = value.removeprefix(LIST_MARK)
            if name == value:
                values.append(value)
            elif name in self._lists:
                values += self._lists[name]
            else:
                raise ValueError(f"there is no list '{name}'{did_you_mean(name, self._lists)}")
        return values


def load_sets(folder: Path) -> MeasuredSets:
    path = folder / SETS_FILE
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return MeasuredSets(path, SetsFile())
    return _read_once(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@functools.lru_cache(maxsize=16)
def _read_once(path: Path, _revision: tuple[int, ...]) -> MeasuredSets:
    return MeasuredSets(path, read_toml(path, SetsFile, newest_format=FORMAT))
