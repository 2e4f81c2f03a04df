"""With no GPU: the faults that tests/gpu plants have kept up with the guards."""

import pytest

from cuda_repros.model.catalogue import load_catalogue
from gpu.plants import GUARDS, PLANTS


def test_every_guard_has_a_planted_fault():
    assert {plant.guard for plant in PLANTS.values()} == GUARDS.keys()


@pytest.mark.parametrize("name", PLANTS)
def test_a_plant_still_changes_its_guard(name, tmp_path):
    plant, guard = PLANTS[name], GUARDS[PLANTS[name].guard]
    plant.copy_guard(tmp_path / "repros/planted" / name)
    (copy,) = load_catalogue([tmp_path], [name])
    ((shape, recipe),) = copy.shapes.items()
    assert copy.test.read_text() == guard.test.read_text()
    assert (
        (copy.folder / "repro.cu").read_text() != (guard.folder / "repro.cu").read_text()
        or recipe.env != guard.shapes[shape].env
        or (plant.tool_edit and recipe.tool)
    )
