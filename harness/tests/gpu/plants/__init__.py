"""Faults to plant in copies of the guards. Each imitates what its guard is there to notice."""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from cuda_repros.model.catalogue import load_catalogue

GUARDS = {repro.id: repro for repro in load_catalogue() if repro.about.effect == "guard"}
ENTRY_POINT = 'extern "C"'


class Plant(msgspec.Struct, forbid_unknown_fields=True):
    guard: str
    checks: list[str]  # Globs: each matches a failed check, and no other check fails.
    shape: str | None = None
    replace: str | None = None  # Wherever it stands in repro.cu.
    by: str = "faulty"
    shim: str = ""  # Code to put before the first entry point.
    settings: dict[str, Any] = {}  # Keys of repro.toml.
    tool_edit: str | None = None  # A sed script for what the shape's tool prints.

    def copy_guard(self, folder):
        shutil.copytree(GUARDS[self.guard].folder, folder)
        source, settings = folder / "repro.cu", folder / "repro.toml"
        source.write_text(self._mutated(source.read_text()))
        settings.write_text(tomlkit.dumps(self._narrowed(tomlkit.parse(settings.read_text()))))

    def _mutated(self, source):
        if self.replace is None:
            return source
        assert self.replace in source, f"{self.guard} no longer has {self.replace!r}"
        source = source.replace(self.replace, self.by)
        if self.shim:
            source = source.replace(ENTRY_POINT, f"{self.shim}\n{ENTRY_POINT}", 1)
        return source

    def _narrowed(self, document):
        """The guard's settings for one cell, with the plant's own."""
        settings, own = document.unwrap(), self.settings | {"routes": ["sass"]}
        if self.shape is None:
            return settings | own
        return settings | {"shapes": {self.shape: settings["shapes"][self.shape] | own}}


PLANTS = {
    name: plant
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for name, plant in msgspec.toml.decode(path.read_bytes(), type=dict[str, Plant]).items()
}
