import pytest

from cuda_repros.model.catalogue import Recipe, load_repro
from cuda_repros.model.flags import with_phase
from cuda_repros.system.errors import UserError
from support import write_repro


@pytest.mark.parametrize(
    ("drops", "left"), [(("-O3",), ("-Xptxas", "-O3")), (("-Xptxas", "-O3"), ("-O3",))]
)
def test_a_control_drops_whole_options(drops, left):
    recipe = Recipe(kind="kernel", flags=("-Xptxas", "-O3", "-O3"), control_drops=drops)
    assert recipe.control_flags() == left


@pytest.mark.parametrize(
    ("flags", "added"), [(["--preprocess"], []), (["-Xcompiler", "-E"], ["-c"]), ([], ["-c"])]
)
def test_only_nvccs_own_options_name_a_phase(flags, added):
    assert with_phase(flags) == (*flags, *added)


@pytest.mark.parametrize("key", ["flags", "control", "control_drops"])
def test_a_flag_without_its_value_is_refused_with_the_files_name(tmp_path, key):
    with pytest.raises(UserError, match=r"repro\.toml: the flag -Xptxas needs a value"):
        load_repro(write_repro(tmp_path, "x", "", settings=f'{key} = ["-Xptxas"]'))
