"""Has the harness read expectations now, so that it does not refuse them at the run."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from cuda_repros.engine.native import call_harness
from cuda_repros.model.expectations import site_layers

Layers = Sequence[Mapping[str, object]]


def site_files(folders: Sequence[Path], ids: Iterable[str]) -> dict[Path, Layers]:
    return {
        folder / f"{name}.toml": layers
        for folder in folders
        for name, layers in site_layers([folder], ids).items()
        if layers
    }


def vet_expectations(program: Path, files: Mapping[Path, Layers]) -> None:
    """The harness names what it refuses by its key, which is here the file."""
    expectations = {str(path): layers for path, layers in files.items()}
    request = msgspec.json.encode({"expectations": expectations, "cells": []})
    call_harness(program, "judge", stdin=request)
