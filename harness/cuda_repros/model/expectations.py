"""expected/<id>.toml, and the plain JSON that the harness judges by."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.toml_files import read_toml
from cuda_repros.model.versions import Range, parse_range
from cuda_repros.system.errors import UserError, did_you_mean

VERSION_AXES = ("toolkit", "driver", "driver_release", "tool_version")
ROUTES = ("sass", "jit", "build", "host")
NO_TARGET = "none"

Choice = str | list[str] | None


class Conditions(msgspec.Struct, kw_only=True):
    """A set of cells. An axis that is left out admits any value; a list admits any of its own."""

    shape: Choice = None
    route: Choice = None
    target: Choice = None
    arch: Choice = None
    flags: Choice = None
    host: Choice = None
    toolkit: Choice = None
    driver: Choice = None
    driver_release: Choice = None
    tool_version: Choice = None

    def __post_init__(self) -> None:
        self.plain()

    def axes(self) -> dict[str, list[str]]:
        return {
            axis: [choice] if isinstance(choice, str) else choice
            for axis, choice in msgspec.structs.asdict(self).items()
            if choice is not None
        }

    def plain(self) -> dict[str, list[str | Range]]:
        plain = {}
        for axis, values in self.axes().items():
            if not values:
                raise ValueError(f"`{axis}` is an empty list, which no cell can match")
            plain[axis] = [_plain_value(axis, value) for value in values]
        return plain


def _plain_value(axis: str, value: str) -> str | Range:
    if axis in VERSION_AXES:
        return parse_range(value)
    if axis in ("arch", "target") and value != NO_TARGET:
        return str(parse_architecture(value))
    if axis == "route" and value not in ROUTES:
        raise ValueError(f"'{value}' is not a route{did_you_mean(value.lower(), ROUTES)}")
    return value


class Signature(msgspec.Struct, omit_defaults=True):
    """How a check fails: with exactly `got`, with a `got` that `matches`, or in any way."""

    check: str
    got: str | None = None
    matches: str | None = None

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

    def plain(self) -> dict[str, object]:
        return {
            "signatures": self.signature,
            "fails": [rule.plain() for rule in self.fails],
            "measured": [box.plain() for box in self.measured],
        }


def load_expectation(path: Path) -> Expectation:
    return read_toml(path, Expectation) if path.exists() else Expectation()


def site_layers(folders: Sequence[Path], ids: Iterable[str]) -> dict[str, list[dict[str, object]]]:
    """A site's own expectations by repro, in the order in which they are consulted."""
    layers: dict[str, list[dict[str, object]]] = {name: [] for name in ids}
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder of expectations")
        for path in sorted(folder.glob("*.toml")):
            if path.stem not in layers:
                raise UserError(f"{path} names no repro{did_you_mean(path.stem, layers)}")
            layers[path.stem].append(load_expectation(path).plain())
    return layers


def own_layers(repros: Iterable[Repro]) -> dict[str, list[dict[str, object]]]:
    return {repro.id: [load_expectation(repro.expected_file).plain()] for repro in repros}
