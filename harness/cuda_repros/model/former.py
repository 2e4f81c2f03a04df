"""repros/former.toml: what became of the repros that earlier releases had."""

import functools

import msgspec

from cuda_repros.model.toml_files import read_toml
from cuda_repros.system.files import DATA


class Former(msgspec.Struct):
    moved: dict[str, str] = {}  # Each had no shapes, and is now `id:shape`.
    dropped: dict[str, str] = {}  # With the reason.

    def fate_of(self, name: str) -> str:
        """Empty for a name that is none of them."""
        if name in self.moved:
            return f"{name} is now {self.moved[name]}"
        if name in self.dropped:
            return f"{name} was dropped: {self.dropped[name]}"
        return ""


@functools.cache
def former_repros() -> Former:
    return read_toml(DATA / "repros/former.toml", Former)
