"""What an export hides of its author, and what it must leave as it is."""

import getpass
import json
import os
import pwd
import re
import tarfile
from types import SimpleNamespace

import pytest

from cuda_repros.source.tokens import with_texts_changed
from cuda_repros.system.files import cache_folder
from cuda_repros.system.redaction import Redactor
from support import cli, write_repro


@pytest.fixture
def ada(monkeypatch):
    """She works on node7, which also has accounts for grace, cuda and a daemon."""
    uids = {"grace": 1001, "cuda": 1002, "backup": 34}
    monkeypatch.setenv("HOME", "/people/lovelace")
    monkeypatch.setenv("LOGNAME", "ada")
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(nodename="node7"))
    monkeypatch.setattr(pwd, "getpwnam", lambda name: SimpleNamespace(pw_uid=uids[name]))
    return Redactor()


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("nvcc -I/people/lovelace/include -L/home/bob/lib", "nvcc -I~/include -L~/lib"),
        ("-Wl,-rpath,/Users/bob/lib:/root/lib", "-Wl,-rpath,~/lib:~/lib"),
        ("/gpfs/staff/grace/x.h(3) /scratch/ada", "~/x.h(3) ~"),
        ("/global/homes/b/bob/x /home/physics/grace/y", "~/x ~/y"),
        (r'"in\n/home/bob/x"', r'"in\n~/x"'),
        ("\x1b[01m\x1b[K/home/bob/x.h:3", "\x1b[01m\x1b[K~/x.h:3"),
        ("file:///home/bob/x ../../home/bob/y", "file://~/x ..~/y"),
        ("CMakeFiles/a.dir/home/bob/a.o", "CMakeFiles/a.dir/~/a.o"),
        ("It is in /home/bob.", "It is in ~."),
    ],
)
def test_anybodys_home_is_hidden(ada, text, hidden):
    assert ada.without_homes(text) == hidden


@pytest.mark.parametrize(
    ("source", "exported"),
    [
        ("#include </scratch/ada/x.h>", "#include <~/x.h>"),
        ("int ada; /* By Ada. */", "int ada; /* By USER. */"),
        (r'f("ada@node7", "To\nbob.b@example.org.");', r'f("USER@HOST", "To\nUSER@HOST.");'),
        (r'f("by\tada on node7.example.org", ada);', r'f("by\tUSER on HOST", ada);'),
        ('f("/tmp/ada-build");', 'f("/tmp/USER-build");'),
        ("#error ask bob@example.org\nint ada;", "#error ask USER@HOST\nint ada;"),
        ('int n = 1\'000, ada = f("ada");', 'int n = 1\'000, ada = f("USER");'),
    ],
)
def test_names_go_from_all_but_the_code(ada, source, exported):
    assert with_texts_changed(source, ada.without_names, ada.without_names) == exported


@pytest.mark.parametrize(
    "source",
    [
        "x = (a + b)/root; y = a/root/2; z = a/home/b/2;",
        "// /usr/local/cuda/bin /var/backup/x https://example.org/home/bob/x",
        "// memcpy@GLIBC_2.14 f@plt cudaFree@libcudart.so.12 adapt",
        r'asm("setp.eq.u32 p, a, b;\n\t@p bra DONE;");',
    ],
)
def test_what_names_nobody_stays(ada, source):
    assert with_texts_changed(source, ada.without_names, ada.without_names) == source


def test_a_linked_home_is_hidden_under_both_names(monkeypatch, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "u7")
    monkeypatch.setenv("HOME", str(tmp_path / "link"))
    assert Redactor().without_homes(f"{tmp_path}/link/a {tmp_path}/u7/b") == "~/a ~/b"


def test_a_container_may_have_no_name_for_its_user(ada, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: {}["uid not found"])
    assert Redactor().without_names("// /people/lovelace") == "// ~"


def export_of(catalogue, source, test=None, env=None, **options):
    """What the command said, its JSON, and all the text in the archive."""
    write_repro(catalogue, "mine", source, test, **options)
    env = {"LOGNAME": "ada", "CUDA_REPROS_CACHE": cache_folder(), **(env or {})}
    arguments = ["--catalogue", catalogue, "-o", catalogue / "out", "--toolkit", "13.2.51"]
    done = cli("export", "mine", *arguments, "--json", env=env)
    assert done.returncode == 0, done.stderr
    with tarfile.open(catalogue / "out/report.tar.gz") as archive:
        assert {(entry.uid, entry.uname, entry.gname) for entry in archive} == {(0, "", "")}
        text = "".join(archive.extractfile(entry).read().decode() for entry in archive)
    return done.stderr, json.loads(done.stdout), text


def test_names_that_the_bug_does_not_need_are_replaced(tmp_path):
    source = 'const char* by = "ada@node7 /home/bob/x";\nstatic_assert(false, "ask bob@node7");\n'
    settings = 'flags = ["-I/home/bob/include", "-DCONTACT=bob@example.org"]'
    said, result, text = export_of(tmp_path, source, settings=settings)
    assert (result["shows_bug"], result["names_left"], said) == (True, [], "")
    assert '"USER@HOST ~/x"' in text
    assert not re.search(r"\b(ada|bob|node7)\b", text)


def test_a_name_that_the_bug_needs_is_pointed_out(tmp_path):
    """Without the name it would still fail to build, but in another way."""
    source = (
        'int fine;\nconstexpr char by[] = "bob@example.org";\n'
        'static_assert(sizeof by != 16, "the bug");\nstatic_assert(sizeof by == 16, "another");\n'
    )
    said, result, text = export_of(tmp_path, source)
    assert (result["shows_bug"], result["names_left"]) == (True, ["repro.cu:2"])
    assert f"{tmp_path}/out/repro.cu:2 still has a name" in said
    assert 'failed with "the bug"' in text


def test_what_cannot_be_checked_keeps_its_names_but_no_home_in_the_ptx(tmp_path):
    source = (
        '#define QUOTED(x) #x\n#define PATH(x) QUOTED(/x/bob/lib)\n__device__ char by[] = "ada";\n'
        '__device__ char built_in[] = PATH(home);\nextern "C" __global__ void k() {}\n'
    )
    test = '#include "repro.hpp"\nREPRO(t) { EXPECT_STATUS("k", gpu.try_launch("k", {}), 0); }\n'
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    _, result, text = export_of(
        tmp_path, source, test, hidden, kind="kernel", settings='flags = ["-G"]'
    )
    assert (result["shows_bug"], result["names_left"]) == (None, ["repro.cu:3"])
    assert f"built_in[6] = {{{', '.join(map(str, b'~/lib'))}, 0}}" in text
    assert ".debug_info" not in text
