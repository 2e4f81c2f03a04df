"""CI's check that enough was really interpreted."""

import itertools
import sys

import pytest

from support import ROOT, call
from support.results import cell, results

TOOLKITS, ARCHITECTURES = ("12.0.76", "12.6.85", "13.2.51"), ("sm_75", "sm_86", "sm_90", "sm_120")


@pytest.mark.parametrize(
    ("toolkits", "verdicts", "status"),
    [
        (TOOLKITS, ["known"] * 30, 0),
        (TOOLKITS, ["known"] * 30 + ["skipped"] * 8, 1),
        (TOOLKITS, ["pass"] * 30, 1),
        (TOOLKITS[:2], ["known"] * 30, 1),
        ((), [], 1),
    ],
)
def test_refusals_or_missing_cells_fail(tmp_path, toolkits, verdicts, status):
    axes = itertools.product(toolkits, ARCHITECTURES, enumerate(verdicts))
    cells = [
        cell(verdict, f"bug{number}", toolkit=toolkit, arch=arch, route="interpreted", gpu=-1)
        for toolkit, arch, (number, verdict) in axes
    ]
    results(cells, tmp_path / "run.jsonl")
    done = call(sys.executable, ROOT / "ci/check_interpreted.py", tmp_path / "run.jsonl")
    assert (done.returncode, "Too little" in done.stderr) == (status, bool(status))
