"""A repro that was merged or dropped breaks no file that names it."""

import pytest

from cuda_repros.model.catalogue import load_catalogue
from cuda_repros.model.expectations import site_layers
from cuda_repros.model.former import former_repros
from cuda_repros.report.diff import compare
from cuda_repros.system.errors import UserError
from support import build, run_pack, write_repro
from support.results import cell, results

MOVED, DROPPED = "uniform-int-negative-range", "debug-info-empties-pointee"
STEADY = cell("pass", "steady")


def successor(verdict, **options):
    return cell(verdict, "uniform-int-drawn-as-real", shape="negative-range", **options)


def test_every_former_name_is_gone_and_its_successor_exists():
    names = {f"{r.id}:{shape}".rstrip(":") for r in load_catalogue() for shape in r.shapes}
    former = former_repros()
    assert names >= set(former.moved.values())
    assert not names & {*former.moved, *former.dropped}


@pytest.mark.parametrize(
    ("name", "fate"),
    [(MOVED, "is now uniform-int-drawn-as-real:negative-range"), (f"tools/{DROPPED}", "dropped")],
)
def test_asking_for_one_tells_what_became_of_it(name, fate):
    with pytest.raises(UserError, match=fate):
        load_catalogue(only=[name])


def test_a_sites_file_for_one_is_passed_over_with_a_warning(tmp_path, capsys):
    (tmp_path / f"{DROPPED}.toml").write_text("format = 1\n")
    assert site_layers([tmp_path], ["other"]) == {"other": []}
    assert "was dropped" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ([cell("known", DROPPED)], [], 0),
        ([cell("known", MOVED)], [successor("known")], 0),
        ([cell("known", MOVED)], [successor("known", got="8")], 1),
        ([cell("known", MOVED)], [], 1),
        ([cell("pass", DROPPED)], [cell("regressed", DROPPED)], 1),
        ([cell("known"), cell("pass", flags="control")], [cell("known", control="")], 0),
    ],
)
def test_diff_follows_a_repro_to_its_new_name(old, new, status):
    difference = compare(results([STEADY, *old]), results([STEADY, *new]))
    assert difference.exit_status(strict=True) == status


def test_a_baseline_and_a_memory_may_hold_a_repro_that_is_gone(tmp_path):
    for name in ("stays", "goes"):
        write_repro(tmp_path, name, "int x;\n")
    memory = {"XDG_STATE_HOME": tmp_path / "state"}
    before = tmp_path / "before.jsonl"
    assert run_pack(build(tmp_path, tmp_path / "old"), before, env=memory).status == 0
    later = build(tmp_path, tmp_path / "new", only="stays")
    ran = run_pack(later, tmp_path / "after.jsonl", "--baseline", before, env=memory)
    assert (ran.status, ran.verdicts("stays")) == (0, {"pass"}), ran.output
