"""Samples of each stored format keep opening whole. Never edit one; add a folder for a new one."""

import shutil
from pathlib import Path

import pytest

from cuda_repros.engine.native import judge
from cuda_repros.model.catalogue import load_repro
from cuda_repros.model.expectations import load_expectation
from cuda_repros.model.matrix import load_matrix
from cuda_repros.model.pack import read_manifest
from cuda_repros.model.results import read_results
from support import write_repro

STORED = Path(__file__).parent


@pytest.fixture
def samples():
    return STORED / "format-1"


@pytest.mark.parametrize("expectation", sorted(STORED.glob("format-*/expectation.toml")))
def test_results_are_judged_as_they_were(samples, expectation):
    results = read_results(samples / "results.jsonl")
    layers = {"max3-drops-negation": [load_expectation(expectation).plain()]}
    assert results.complete
    assert sorted(cell.verdict for cell in results.cells) == ["known", "known", "pass", "pass"]
    assert [one.verdict for one in judge(layers, results.cells)] == [
        c.verdict for c in results.cells
    ]


def test_a_manifest_has_the_cells_of_its_results(samples):
    cells = read_results(samples / "results.jsonl").cells
    assert {cell.id for cell in read_manifest(samples).cells} == {cell.id for cell in cells}


def test_a_matrix(samples):
    matrix = load_matrix(str(samples / "matrix.toml"))
    assert (len(matrix.toolkits), len(matrix.architectures), len(matrix.flags)) == (13, 9, 10)


def test_a_repro(samples, tmp_path):
    folder = write_repro(tmp_path, "x", "", test="\n")
    shutil.copy(samples / "repro.toml", folder)
    assert load_repro(folder).shapes[""].control_flags() == ("-Xptxas", "-O0")
