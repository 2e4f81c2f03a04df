"""What an export hides of its author, and what it must leave as it is."""

import getpass

import pytest

from cuda_repros.export.privacy import without_names, without_paths


@pytest.fixture(autouse=True)
def ada(monkeypatch):
    monkeypatch.setenv("HOME", "/people/lovelace")
    monkeypatch.setenv("LOGNAME", "ada")


@pytest.mark.parametrize(
    ("source", "exported"),
    [
        ("// nvcc -I/people/lovelace/include", "// nvcc -I~/include"),
        ('f("/scratch/ada");', 'f("/scratch/USER");'),
        ("#include </scratch/ada/x.h>", "#include </scratch/USER/x.h>"),
        ("int ada; /* By Ada. */", "int ada; /* By USER. */"),
    ],
)
def test_names_go_from_paths_and_comments(source, exported):
    assert without_names(source) == exported


def test_a_division_is_no_path(monkeypatch):
    monkeypatch.setenv("HOME", "/root")
    monkeypatch.setenv("LOGNAME", "root")
    code = "x = (a + b)/root; y = a/root/2;"
    assert without_names(code) == code


def test_a_linked_home_is_hidden_under_both_names(monkeypatch, tmp_path):
    (tmp_path / "home").symlink_to(tmp_path / "u7")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert without_paths(f"{tmp_path}/home/a {tmp_path}/u7/b") == "~/a ~/b"


def test_a_container_may_have_no_name_for_its_user(monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: {}["uid not found"])
    assert without_names("// /people/lovelace") == "// ~"
