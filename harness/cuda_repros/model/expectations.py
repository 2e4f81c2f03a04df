"""expected/<id>.toml, and the plain JSON that the harness judges by."""

import functools
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from cuda_repros.model.catalogue import Repro
from cuda_repros.model.conditions import Conditions, PlainConditions
from cuda_repros.model.former import former_repros
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.measured_sets import FORMAT, SETS_FILE, load_sets
from cuda_repros.model.toml_files import read_toml
from cuda_repros.system.errors import UserError, did_you_mean

SetNames = dict[str, list[str]]  # By shape; a repro with no shapes has the shape "".


class Signature(msgspec.Struct, omit_defaults=True):
    """How a check fails: with exactly `got`, with a `got` that `matches`, or in any way."""

    check: str
    got: str | None = None
    matches: str | None = None
    interpreted: bool = False  # No GPU has shown it, so on a GPU it explains nothing.

    def __post_init__(self) -> None:
        if self.got is not None and self.matches is not None:
            raise ValueError("a signature has `got` or `matches`, not both")


class Expectation(msgspec.Struct):
    signature: list[Signature] = []
    fails: list[Conditions] = []
    measured: list[Conditions] = []

    def __post_init__(self) -> None:
        if self.fails and not self.signature:
            raise ValueError("[[fails]] needs a [[signature]], or any failure would count as known")
        if any(rule.any_driver for rule in self.fails):
            raise ValueError("`any_driver` is for what was measured; in [[fails]], omit `driver`")
        if any(
            INTERPRETED in b.axes().get("route", ()) and not b.only_interpreted
            for b in self.measured
        ):
            raise ValueError("what was interpreted needs a block or set of its own")

    def plain(self) -> dict[str, object]:
        """The interpreter's part is set apart, and has no route or target."""
        measured = {
            "signatures": [signature for signature in self.signature if not signature.interpreted],
            "fails": [rule.plain() for rule in self.fails if not rule.only_interpreted],
            "measured": [box.plain() for box in self.measured if not box.only_interpreted],
        }
        interpreted = {
            "signatures": [signature for signature in self.signature if signature.interpreted],
            "fails": [_unplaced(rule) for rule in self.fails if rule.admits_interpreted],
            "measured": [_unplaced(box) for box in self.measured if box.only_interpreted],
        }
        return {**measured, INTERPRETED: interpreted}


def _unplaced(block: Conditions) -> PlainConditions:
    return {axis: given for axis, given in block.plain().items() if axis not in ("route", "target")}


class ExpectationFile(msgspec.Struct):
    """As it is written. Format 1 spells out what was measured, and format 2 can name it."""

    signature: list[Signature] = []
    fails: list[Conditions] = []
    measured: list[str | Conditions] | SetNames = []

    def set_names(self) -> SetNames:
        if isinstance(self.measured, dict):
            return self.measured
        names = [entry for entry in self.measured if isinstance(entry, str)]
        return {"": names} if names else {}

    def own_blocks(self) -> list[Conditions]:
        return [entry for entry in self.measured if isinstance(entry, Conditions)]


def read_expectation_file(path: Path) -> ExpectationFile:
    if not path.exists():
        return ExpectationFile()
    return read_toml(path, ExpectationFile, newest_format=FORMAT)


def load_expectation(path: Path) -> Expectation:
    file = read_expectation_file(path)
    shapes_of: dict[str, list[str]] = defaultdict(list)
    for shape, names in file.set_names().items():
        for name in names:
            shapes_of[name].append(shape)
    blocks = file.own_blocks()
    try:
        if shapes_of:
            sets = load_sets(path.parent)
            for name, shapes in shapes_of.items():
                blocks += sets.blocks(name, tuple(filter(None, shapes)))
        return Expectation(file.signature, file.fails, blocks)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error


def expectation_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.toml") if path.name != SETS_FILE)


def site_layers(folders: Sequence[Path], ids: Iterable[str]) -> dict[str, list[dict[str, object]]]:
    """A site's own expectations by repro, in the order in which they are consulted."""
    layers: dict[str, list[dict[str, object]]] = {name: [] for name in ids}
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder of expectations")
        for path in expectation_files(folder):
            if path.stem not in layers and (fate := former_repros().fate_of(path.stem)):
                _warn_once(f"{path} is not used, since {fate}")
                continue
            if path.stem not in layers:
                raise UserError(f"{path} names no repro{did_you_mean(path.stem, layers)}")
            layers[path.stem].append(load_expectation(path).plain())
    return layers


@functools.cache
def _warn_once(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def own_layers(repros: Iterable[Repro]) -> dict[str, list[dict[str, object]]]:
    return {repro.id: [load_expectation(repro.expected_file).plain()] for repro in repros}
