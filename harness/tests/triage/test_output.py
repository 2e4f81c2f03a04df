"""`reduce` replaces only what it wrote."""

import pytest

from cuda_repros.reduce.output import Output
from cuda_repros.system.errors import UserError
from cuda_repros.triage.subject import Subject
from support import cli


@pytest.fixture
def small(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_REPROS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "small.cu"


def output_at(path, resume=None, text="int first;\n"):
    source = path.with_name("app.cu")
    source.write_text(text)
    return Output(path, Subject(source, text, ()), resume)


@pytest.mark.parametrize("more", [(), ("--restart",)])
def test_an_unrelated_file_is_refused(small, more):
    small.write_text("my thesis\n")
    small.with_name("app.cu").write_text("does not compile\n")
    done = cli("reduce", "app.cu", "-o", "small.cu", *more, cwd=small.parent)
    assert done.returncode == 2
    assert "not as `reduce` left it" in done.stderr
    assert small.read_text() == "my thesis\n"


def test_an_edited_file_is_resumed_and_never_restarted(small):
    output_at(small).write("int a;\n", replays=True)
    small.write_text("int edited;\n")
    resumed = output_at(small)
    assert (resumed.earlier, resumed.replays) == ("int edited;\n", True)
    for other in ({"resume": False}, {"text": "int second;\n"}):
        with pytest.raises(UserError, match="not as `reduce` left it"):
            output_at(small, **other)


@pytest.mark.parametrize("other", [{"resume": False}, {"text": "int second;\n"}])
def test_its_own_file_is_replaced(small, other):
    output_at(small).write("int a;\n", replays=False)
    again = output_at(small, **other)
    again.write("int b;\n", replays=False)
    assert (again.earlier, small.read_text()) == (None, "int b;\n")


def test_a_file_that_appears_during_the_reduction_is_kept(small):
    output = output_at(small)
    small.write_text("my thesis\n")
    with pytest.raises(UserError, match="changed by something else"):
        output.write("int a;\n", replays=False)
    assert small.read_text() == "my thesis\n"


def test_a_write_that_the_time_limit_cuts_short_is_still_its_own(small, monkeypatch):
    def interrupted(path, content):
        path.write_bytes(content)
        raise KeyboardInterrupt

    output = output_at(small)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("cuda_repros.reduce.output.write_output", interrupted)
        output.write("int a, b;\n", replays=False)
    output.write("int a;\n", replays=False)
    assert small.read_text() == "int a;\n"
