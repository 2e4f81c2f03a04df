"""Named sets: which files an `expect` rewrites, and what it leaves."""

import pytest

from cuda_repros.expect.measurements import read_measurements
from cuda_repros.model.expectations import load_expectation, site_layers
from cuda_repros.model.measured_sets import load_sets
from cuda_repros.system.errors import UserError
from support import write_kernel_repro
from support.results import cell, invoke, results

REPROS = ("one", "two", "three")
TOOLKITS = ["12.0.76", "12.2.140", "12.4.131", "12.6.85"]


@pytest.fixture
def expected(tmp_path):
    for name in REPROS:
        write_kernel_repro(tmp_path, name)
    record(tmp_path / "expected", TOOLKITS)
    return tmp_path / "expected"


def texts(folder):
    return {path.stem: path.read_text() for path in folder.glob("*.toml")}


def record(expected, toolkits, *options, **axes):
    """Returns the names of the files that changed."""
    before, path = texts(expected), expected.parent / "run.jsonl"
    results([cell("pass", name, toolkit=t, **axes) for name in REPROS for t in toolkits], path)
    done = invoke("expect", path, "--yes", "--catalogue", expected.parent, *options)
    assert done.exit_code == 0, done.exception
    return {name for name, text in texts(expected).items() if before.get(name) != text}


def toolkits_of(path):
    return {point.toolkit for point in read_measurements(load_expectation(path))}


def names(expected):
    file = load_sets(expected).file
    return [entry.name for entry in (*file.lists, *file.sets)]


def test_a_new_toolkit_or_driver_rewrites_only_the_sets(expected):
    before = names(expected)
    assert record(expected, ["13.0.88"]) == {"_sets"}
    assert toolkits_of(expected / "two.toml") == {*TOOLKITS, "13.0.88"}
    assert record(expected, [*TOOLKITS, "13.0.88"], driver="13.2") == {"_sets"}
    assert names(expected) == before
    assert record(expected, TOOLKITS) == set()


def test_only_leaves_what_others_measured_and_an_unused_set_goes(expected):
    assert record(expected, ["13.0.88"], "--only=one") == {"_sets", "one"}
    assert toolkits_of(expected / "one.toml") == {*TOOLKITS, "13.0.88"}
    assert toolkits_of(expected / "two.toml") == {*TOOLKITS}
    assert len(names(expected)) == 4
    record(expected, ["13.0.88"])
    assert len(names(expected)) == 2


def test_a_persons_names_and_comments_stay(expected):
    for path in expected.iterdir():
        text = path.read_text().replace('name = "sass"', 'name = "mine"  # Beside.')
        text = text.replace('["sass"]', '["mine"]  # Why.').replace("[[set]]", "# Above.\n[[set]]")
        path.write_text(text)
    assert record(expected, ["13.0.88"]) == {"_sets"}
    assert '# Above.\n[[set]]\nname = "mine"  # Beside.' in texts(expected)["_sets"]
    record(expected, ["13.0.88"], route="jit")
    assert '# Why.\nmeasured = ["mine", "jit"]' in texts(expected)["one"]


def test_format_1_is_migrated_with_its_measurements(expected):
    (expected / "one.toml").write_text(
        'format = 1\n# Lab.\n[[measured]]\nroute = "sass"\ntarget = "sm_80"\narch = "sm_80"\n'
        'flags = "default"\nhost = "gcc-9"\ntoolkit = "12.1.105"\n'
    )
    before = read_measurements(load_expectation(expected / "one.toml"))
    record(expected, ["13.0.88"], "--only=one")
    assert texts(expected)["one"] == 'format = 2\n# Lab.\nmeasured = ["sass-2"]\n'
    assert before.items() < read_measurements(load_expectation(expected / "one.toml")).items()


def test_a_sites_folder_has_sets_of_its_own(expected):
    site = expected.parent / "site"
    assert record(expected, ["13.0.88"], "--into", site) == set()
    assert toolkits_of(site / "one.toml") == {"13.0.88"}
    assert all(site_layers([site], REPROS).values())


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('name = "sass"', 'name = "sas"', "one.toml: .*_sets.toml has no set 'sass'"),
        ('"@toolkit', '"@tolkit', "_sets.toml: set 'sass': there is no list"),
        ('"sm_90"', '"hopper"', "_sets.toml: set 'sass': 'hopper' is not an architecture"),
        ("[[set]]", '[[set]]\nname = "sass"\n[[set]]', "given 2 times"),
        ("any_driver", 'parts = [{ host = "x" }]\nany_driver', "both for the whole and for a part"),
        ("format = 2", "format = 3", "reads format 1 and 2"),
    ],
)
def test_a_broken_set_is_refused_with_its_cause(expected, old, new, error):
    (expected / "_sets.toml").write_text(texts(expected)["_sets"].replace(old, new))
    with pytest.raises(UserError, match=error):
        load_expectation(expected / "one.toml")
