"""Each guard passes as it is, and fails on the right check when its fault is planted."""

import os
import shlex
import shutil
from fnmatch import fnmatchcase

import pytest

from gpu.plants import GUARDS, PLANTS
from support import cli, run_pack

pytestmark = pytest.mark.gpu

TOOL_VARIABLES = {
    "cuda-gdb": "CUDA_REPROS_CUDA_GDB",
    "compute-sanitizer": "CUDA_REPROS_COMPUTE_SANITIZER",
}
# The canary sees the real tool; otherwise the cell would be skipped.
WRAPPER = """#!/bin/sh
case "$*" in --version | *" canary "*) exec {tool} "$@" ;; esac
{tool} "$@" 2>&1 | sed -E {edit}
"""


def wrap_tool(plant, folder):
    name = GUARDS[plant.guard].shapes[plant.shape].tool
    variable = TOOL_VARIABLES[name]
    tool = os.environ.get(variable) or shutil.which(name)
    if not tool:
        pytest.skip(f"needs {name}")
    wrapper = folder / name
    wrapper.write_text(WRAPPER.format(tool=shlex.quote(tool), edit=shlex.quote(plant.tool_edit)))
    wrapper.chmod(0o755)
    return {variable: wrapper}


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    catalogue = tmp_path_factory.mktemp("planted")
    for name, plant in PLANTS.items():
        plant.copy_guard(catalogue / "repros/planted" / name)
    only = [f"--only={name}" for name in [*PLANTS, *GUARDS]]
    done = cli("build", "-o", catalogue / "pack", "--catalogue", catalogue, *only)
    assert done.returncode == 0, done.stderr
    return catalogue / "pack"


@pytest.mark.parametrize("guard", GUARDS)
def test_intact_guard_passes(guard, pack, tmp_path):
    ran = run_pack(pack, tmp_path / "results.jsonl", "--only", guard)
    if ran.verdicts(guard) == {"skipped"}:
        pytest.skip(ran.cells(guard)[0].reason)
    assert (ran.verdicts(guard) - {"skipped"}, ran.status) == ({"pass"}, 0), ran.output


@pytest.mark.parametrize("name", PLANTS)
def test_guard_catches(name, pack, tmp_path):
    plant = PLANTS[name]
    env = wrap_tool(plant, tmp_path) if plant.tool_edit else {}
    ran = run_pack(pack, tmp_path / "results.jsonl", "--only", name, env=env)
    (cell,) = ran.cells(name)
    if cell.verdict == "skipped":
        pytest.skip(cell.reason)
    assert (cell.verdict, ran.status) == ("regressed", 1), ran.output
    failed = {failure.check for failure in cell.observation.failures}
    matches = [{check for check in failed if fnmatchcase(check, glob)} for glob in plant.checks]
    assert all(matches), ran.output
    assert set().union(*matches) == failed, ran.output
