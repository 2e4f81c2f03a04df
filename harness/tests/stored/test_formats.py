"""Samples of each stored format keep opening whole. Never edit one; add a folder for a new one."""

import json
import shutil
from pathlib import Path

import pytest

from cuda_repros.engine.native import judge
from cuda_repros.fleet.merge import merge_fleet
from cuda_repros.model.catalogue import load_repro
from cuda_repros.model.expectations import load_expectation
from cuda_repros.model.matrix import load_matrix
from cuda_repros.model.pack import read_manifest
from cuda_repros.model.results import read_results
from cuda_repros.report.diff import compare
from support import build, call, write_kernel_repro, write_repro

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


def test_what_the_last_release_wrote_for_a_fleet():
    folder = STORED / "release-0.2.0"
    fleet = merge_fleet([folder / "fleet"])
    assert (fleet.ready, list(fleet.silent)) == (["node1"], ["node2"])
    results = read_results(folder / "fleet/node1.jsonl")
    assert {cell.id for cell in read_manifest(folder).cells} == {cell.id for cell in results.cells}
    difference = compare(read_results(STORED / "format-1/results.jsonl"), results)
    assert (difference.compared, difference.exit_status(strict=True)) == (4, 0)


def test_a_machines_memory(fixture_pack, state):
    shutil.copytree(STORED / "memory-1", state)
    said = call(fixture_pack / "cuda-repros", "accept", "--node=node1").stdout
    assert said == "node1: accepted 2 cells of b.\n"


def test_a_repros_revision_is_still_the_one_that_machines_remember(tmp_path):
    write_kernel_repro(tmp_path, "b")
    cells = read_manifest(build(tmp_path, tmp_path / "pack", "--toolkit=12.6.85")).cells
    (gpu,) = STORED.glob("memory-1/gpus/*.json")
    remembered = {key.partition("@")[2] for key in json.loads(gpu.read_text())["held"]}
    assert {cell.revision for cell in cells} == remembered
