import codecs
from pathlib import Path

import pytest

from cuda_repros.model.architectures import parse_architecture
from cuda_repros.source.tokens import without_comments
from cuda_repros.system.errors import UserError
from cuda_repros.triage.subject import encoded, load_subject
from cuda_repros.triage.targets import machine_code_instead, with_target
from cuda_repros.triage.trial import build_arguments


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_and_load(text, *flags, **headers):
        for name, content in headers.items():
            path = tmp_path / f"{name.replace('__', '/')}.h"
            path.parent.mkdir(exist_ok=True)
            path.write_text(content)
        Path("main.cu").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_subject(Path("main.cu"), flags)

    return write_and_load


def test_line_ends_and_byte_order_mark_go_and_other_bytes_stay(load):
    subject = load(codecs.BOM_UTF8 + b"int a; // caf\xe9\r\nint b;")
    assert encoded(subject.text) == b"int a; // caf\xe9\nint b;\n"


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("int a;".encode("utf-16"), (), "UTF-16"),
        (b"\x7fELF\0", (), "binary file"),
        (b"", ("-I",), "-I needs a value"),
        (b"", ("O3",), "'O3' among the flags is neither a flag nor a file"),
    ],
)
def test_bad_input_names_its_cause(load, content, flags, message):
    with pytest.raises(UserError, match=message):
        load(content, *flags)


def test_a_pasted_command_line_loses_what_ties_it_to_one_build(load, tmp_path):
    Path("more.rsp").write_text('-DNAME="a b"')
    pasted = "-ccbin g++-12 -Iinc -I cuda -o main.o -optf more.rsp -Xptxas -O3 -c main.cu"
    subject = load("", *pasted.split(), inc__a="", cuda__cuda_runtime="")
    assert subject.flags == ("-I", str(tmp_path / "inc"), "-DNAME=a b", "-Xptxas", "-O3", "-c")
    assert subject.host == "g++-12"


def test_local_headers_are_inlined_once_and_system_headers_are_not(load):
    subject = load(
        '#include "a.h"\n#include <b.h>\n#include <vector>\n// #include "a.h"\n',
        "-Iinc",
        a="#pragma once\nint a;\n",
        inc__b='#ifndef B\n#define B\n#include "../a.h"\n#include "b.h"\nint b;\n#endif\n',
    )
    flat = subject.flattened
    assert (flat.text.count("int a;"), flat.text.count("int b;")) == (1, 1)
    assert "#include <vector>" in flat.text
    assert flat.flags == ()


def test_a_header_first_included_under_a_condition_gets_a_guard(load):
    subject = load('#if X\n#include "a.h"\n#endif\n#include "a.h"\n', a="#pragma once\nint a;\n")
    assert subject.flattened.text.count("#ifndef INCLUDED_ONCE_0\n") == 2


@pytest.mark.parametrize(
    ("text", "flags", "arguments"),
    [
        ("int main() {}", (), ()),
        ("int main() {}", ("-ptx",), ("-ptx",)),
        ("/* int main() {} */", (), ("-c",)),
        ("int domain();", ("-rdc=true",), ("-rdc=true", "-dlink")),
    ],
)
def test_the_phase_follows_the_file_and_its_flags(load, text, flags, arguments):
    assert build_arguments(load(text, *flags)) == arguments


def test_the_flags_always_name_an_architecture(load):
    gpu = parse_architecture("sm_86")
    assert with_target(load("", "-arch=native", "-G"), gpu).flags == ("-arch=sm_86", "-G")
    assert with_target(load("", "-arch", "sm_80"), gpu).flags == ("-arch", "sm_80")


@pytest.mark.parametrize(
    ("flag", "instead"),
    [
        ("-arch=sm_90", ""),
        ("-arch=all-major", ""),
        ("-arch=sm_80", "-gencode=arch=compute_80,code=sm_90"),
        ("-gencode=arch=compute_90,code=compute_90", "-gencode=arch=compute_90,code=sm_90"),
    ],
)
def test_it_knows_when_the_driver_compiles(flag, instead):
    assert machine_code_instead([flag], parse_architecture("sm_90")) == instead


def test_a_default_for_a_macro_is_no_include_guard(load):
    default = "#ifndef N\n#define N 4\n#endif\n"
    text = f'{default}#ifdef X\n#include "a.h"\n#endif\n#include "a.h"\n#if Y\n#endif\n'
    assert load(text, a="#pragma once\nint a;\n").flattened.text.count("int a;") == 2
    twice = load('#include "b.h"\n#include "b.h"\n', b=f"{default}f(N);\n#if Y\n#endif\n")
    assert twice.flattened.text.count("f(N);") == 2


def test_a_comment_that_spans_an_include_stays_whole(load):
    text = '/* one\n*/ #include "a.h" /* two\nthree */\n'
    assert without_comments(load(text, a="int a;\n").flattened.text).split() == ["int", "a;"]


def test_a_linked_header_includes_what_is_beside_the_link(load):
    Path("a.h").symlink_to("store/a.h")
    subject = load('#include "a.h"\n', store__a='#include "b.h"\n', store__b="wrong", b="int b;")
    assert subject.flattened.text == "int b;\n"


@pytest.mark.parametrize("head", ["int32_t main()", "signed main()", "int __host__ main()"])
def test_main_may_be_declared_in_other_words(load, head):
    assert load(f"{head} {{}}").is_program
