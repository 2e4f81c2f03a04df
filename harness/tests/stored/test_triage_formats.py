"""A sweep's pack and a half-done reduction, as the first release left them."""

import json
import shutil
from pathlib import Path

from cuda_repros.reduce.output import receipt_of
from cuda_repros.triage.subject import load_subject
from support import cli

PACK = Path(__file__).with_name("sweep-pack-1")
REDUCTION = Path(__file__).with_name("reduction-1")


def test_a_sweep_pack_with_a_folder_for_each_run_opens():
    done = cli("sweep", PACK, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["stage"], result["own_fault"]) == (1, "host-compiler", [])
    assert (result["output"], result["right_output"]) == ("sum 24\n", "sum 60\n")


def test_such_a_pack_is_not_written_over(tmp_path):
    pack = shutil.copytree(PACK, tmp_path / "pack")
    done = cli("sweep", REDUCTION / "app.cu", "--toolkit", "13.2.51", "--pack", pack)
    assert done.returncode == 2
    assert (pack / "results/13.2.51/stdout").read_text() == "sum 24\n"


def test_its_receipt_is_found_for_the_same_input_and_output():
    """test_reduce_command.py takes this reduction to its end."""
    receipt = receipt_of(load_subject(REDUCTION / "app.cu"), Path("/tmp/sample/small.cu"))
    assert (REDUCTION / "reductions" / receipt).exists()
