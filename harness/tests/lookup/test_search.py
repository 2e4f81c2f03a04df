"""`search`, and the same matcher in `sweep`."""
# ruff: noqa: E501 (a message is one line)

import gzip
import json
import os
import random

import pytest

from cuda_repros.lookup.index import load_entries
from cuda_repros.lookup.logs import Log
from cuda_repros.lookup.search import matches_in
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.triage.similar import similar_repros
from cuda_repros.triage.trial import Trial
from support import write_repro
from support.results import invoke

CAST = "include/cast.h:45:120: error: expected template-name before '<' token"
CAST_REPRO = "conversion-operator-explicit-call"
STUB = "/tmp/tmpxft_0000a58f_00000000-5_app.cudafe1.stub.c:10:9: error: "


@pytest.fixture(scope="module")
def found():
    entries = load_entries()
    return lambda text: [match.entry.id for match in matches_in(Log(text), entries)]


@pytest.mark.parametrize(
    ("text", "repro"),
    [
        (CAST, CAST_REPRO),
        ("a.h:1:2: error: invalid use of 'auto' [-Wtemplate-body]", "generic-lambda-decltype-alias"),
        ("a.h:9:1: error: '__T17' was not declared in this scope", "abbreviated-kernel-template"),
        ("a.cu:3:1: error: 'Node' is an ambiguous base of 'Leaf'", "member-qualifier-replaced-by-base"),
        ("a.cu:3:1: error: 'class a::B' is private within this context", "decltype-printed-as-private-type"),
        (STUB + "reference to 'geo' is ambiguous", "stub-namespace-alias-ambiguous"),
        (
            "no type named 'Key' in 'cuda::std::__5::__is_primary_template<a::B<char>>",
            "decltype-replaced-by-unrelated-alias",
        ),
        (
            "nvlink error   : Prototype doesn't match for '_ZN1A1fEv' in 'b/x.cu.o', first defined in 'y.o'",
            "virtual-struct-result-prototype",
        ),
        (
            'k.cu(4): error: no instance of overloaded function "cub::CUB_200802_SM_860::WarpReduce<T, '
            'N>::Reduce [with T=float]" matches the argument list',
            "warp-reduce-array-rejected",
        ),
        (
            "k.cu(9): error: static assertion failed\n  static_assert(!(gap >= 1.0));",
            "constexpr-nan-compares-greater-equal",
        ),
        (f"nvcc -x cu -c a.cpp\nIn file included from a.cpp:1:\n{CAST}", CAST_REPRO),
        ("internal error during structure layout", "no-unique-address-tail-padding"),
        ("Error #1 : Internal Compiler error (codegen): internal error during structure layout!", "no-unique-address-tail-padding"),
        ('k.cu(9): internal error: assertion failed at: "func_def.c", line 7 in scan_function_body', "injected-auto-friend-crash"),
        (CAST.replace("template", "templ\nate"), CAST_REPRO),
        (CAST.replace(" before", "\n  before").replace("error: ", "error:\n  "), CAST_REPRO),
        ("  71   nvlink error   : File uses too much glo\n       bal constant data (0x1 bytes, 0x2 max)", "inline-constant-table-counted-twice"),
        ("/cuda/include/crt/math_functions.hpp:2987:40: error: expected function body after function declarator", "clang-lacks-rsqrt-specifier"),
        ("C7907", "predicated-carry-chain-crash"),
    ],
)  # fmt: skip
def test_a_message_is_found_under_other_names(found, text, repro):
    assert repro in found(text)


def test_repros_of_one_wording_are_told_apart_by_what_it_quotes(found):
    message = (
        STUB + "template-id '__wrapper__device_stub_run<float>' for 'void "
        "__wrapper__device_stub_run(float*&, const bool&)' does not match any template declaration"
    )
    assert found(message) == ["kernel-specialization-const-parameter"]


@pytest.mark.parametrize(
    "text",
    [
        "Segmentation fault",
        "Segmentation fault (core dumped)\nmake: *** [app] Error 139",
        "nvcc error   : 'ptxas' died due to signal 11 (Invalid memory reference)",
        "crashed with SIGSEGV",
        "a.cpp:1:1: internal compiler error: Segmentation fault",
        "error",
        "a.cu:3:1: error: expected function body after function declarator",
        "Internal Compiler Error (codegen)",
        "ptxas error   : File uses too much global constant data (0x18000 bytes, 0x10000 max)",
        STUB + "'::cuda' has not been declared",
        "a.cu:3:1: error: no matching function for call to 'f()'\n  g<(& A::b)>();\n  ^",
        "was not declared in this scope",
        'a.cu(3): error: identifier "count" is undefined\n    return count;',
        'a.cu(3): error: expected a ";"',
        'a.cu(3): error: expected a "}"',
        'a.cu(3): error: static assertion failed with "too large"\n  static_assert(N < 4, "too large");',
        'a.cu(3): error: no instance of function template "sum" matches the argument list',
        'a.cu(3): error: no instance of overloaded function "atomicAdd" matches the argument list',
        'a.cu(3): error: class "cuda::std::__4::invoke_result<F, int>" has no member "type"',
        'a.cu(3): error: function "A::A(const A &)" (declared at line 2) cannot be referenced -- it is a deleted function',
        'a.cu(3): error: parameter pack "Args" was referenced but not expanded',
        'a.cu(3): error: declaration is incompatible with "void f(int)" (declared at line 1)',
        "a.cu:3:1: error: 'count' was not declared in this scope; did you mean 'cout'?",
        "a.cu:3:1: error: no matching function for call to 'f(int)'",
        "a.cu:3:1: error: expected expression",
        "a.cu:3:1: error: expected primary-expression before ')' token",
        "a.cu:3:1: error: reference to 'cuda' is ambiguous",
        "a.cu:3:1: error: invalid use of 'this' in non-member function",
        "a.h:3:1: error: 'int A::x' is private within this context",
        "a.cpp:3:1: error: base operand of '->' is not a pointer",
        f"nvcc -c k.cu\ng++ -c a.cpp\nIn file included from a.cpp:1:\n{CAST}",
        "a.h:3:1: error: 'B' does not name a type\na.h:3:9: error: expected template-name before '<' token",
        'a.cu(3): warning #307-D: redefinition of default argument',
        "nvlink error   : Undefined reference to '_Z1fv' in 'a.o'",
        "a.cpp:(.text+0x1): undefined reference to `cudaMalloc'",
        "a.cu:1:10: fatal error: cub.h: No such file or directory",
        "nvcc fatal   : Unsupported gpu architecture 'compute_35'",
    ],
)  # fmt: skip
def test_an_ordinary_error_matches_nothing(found, text):
    assert found(text) == []


CURLY = CAST.replace("'<'", "\u2018<\u2019")
COLOURED = CAST.replace("error:", "\x1b[01;31m\x1b[Kerror:\x1b[m\x1b[K").replace(
    "'<'", "'\x1b[01m\x1b[K<\x1b[m\x1b[K'"
)


@pytest.mark.parametrize(
    "saved",
    [
        CURLY.encode(),
        CURLY.encode("utf-16"),
        CURLY.encode().decode("cp1252").encode("utf-8-sig"),
        COLOURED.encode(),
        COLOURED.replace("\x1b", "").encode(),
        json.dumps({"log": f"making\n{COLOURED}\n{CURLY}"}).encode(),
        repr(CURLY.encode()).encode(),
        f"\xff\0 50%\r2026-01-02T03:04:05.678Z #12 3.4 {CAST}\r\n".encode("latin-1"),
    ],
)
def test_a_log_is_read_as_it_was_saved(tmp_path, saved):
    (tmp_path / "my build.log").write_bytes(saved)
    listed = json.loads(invoke("search", tmp_path / "my build.log", "--json").output)
    assert [one["id"] for one in listed] == [CAST_REPRO]


def test_the_answer_has_what_list_has():
    (listed,) = json.loads(invoke("list", "--only", CAST_REPRO, "--json").output)
    assert json.loads(invoke("search", CAST, "--json").output) == [listed | {"message": CAST}]
    printed = " ".join(invoke("search", "-", input=CAST).output.split())
    assert listed["affected"] in printed
    assert listed["workaround"] in printed


@pytest.mark.parametrize(("given", "error"), [(b"", "2>&1"), (gzip.compress(b"a"), "compressed")])
def test_what_is_no_log_is_not_called_free_of_bugs(given, error):
    assert error in str(invoke("search", input=given).exception)


@pytest.mark.parametrize(
    ("name", "error"),
    [("my biuld.log", "no such file"), ("empty", "is empty"), ("", "is a folder")],
)
def test_a_log_that_was_not_read_is_not_called_free_of_bugs(tmp_path, name, error):
    (tmp_path / "empty").touch()
    assert error in str(invoke("search", tmp_path / name).exception)


def test_a_log_may_be_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, CAST.encode())
    os.close(writer)
    assert CAST_REPRO in invoke("search", f"/dev/fd/{reader}").output
    os.close(reader)


@pytest.mark.parametrize("key", ["got", "matches"])
def test_a_library_s_name_tells_with_or_without_the_rest_of_the_message(tmp_path, key):
    clash = 'exception specification is incompatible with that of previous function "{}"'
    got = f"error: {clash.format('tanpi')} (declared at line 26 of math_functions.h)"
    signature = got if key == "got" else clash.format("tanpi")
    known = f"[[signature]]\ncheck = 'build/front-end'\n{key} = '{signature}'\n"
    write_repro(tmp_path, "mine", "", expected=known)
    entries = load_entries([tmp_path], ["mine"])
    texts = [f"a.h(7): {got.replace('26', '5')}", clash.format("tanpi"), clash.format("tanpi")[27:]]
    assert all(matches_in(Log(text), entries) for text in texts)
    assert not any(matches_in(Log(text), entries) for text in (clash.format("f"), clash[:40]))


def test_a_pattern_that_could_never_match_is_refused(tmp_path):
    write_repro(tmp_path, "mine", "", settings="prints = ['[[:digit:]] left', 'failed (twice']")
    error = invoke("search", "failed (twice", "--catalogue", tmp_path).exception
    assert "`prints` has 'failed (twice'" in str(error)


def test_noise_neither_hides_a_message_nor_makes_one(found):
    chance = random.Random(14)
    pieces = [
        "error: ",
        "'",
        '"',
        "\x1b[",
        "\n",
        "\r",
        "(3): ",
        "a.cpp",
        " is undefined",
        "::",
        "<",
    ]
    pieces += [" was not declared in this scope", "x" * 20_000, "1" * 300, "\\", "\u2018", " "]
    for _ in range(20):
        before, after = ("".join(chance.choices(pieces, k=100)) for _ in range(2))
        assert found(before + after) == []
        assert found(f"{before}\nnvcc -c k.cu\n{CAST}\n{after}") == [CAST_REPRO]


def similar(stage, summary, fails, catalogue, source=""):
    failure = Trial(BuildOutcome("failed", stage, summary, summary))
    return [one.id for one in similar_repros(failure, stage, fails, [catalogue], source)]


def test_a_sweep_takes_a_crash_for_a_known_one_only_with_its_range_and_like_code(tmp_path):
    known = '[[signature]]\ncheck = "build/nvvm"\ngot = "crashed with SIGBUS"\n'
    known += '[[fails]]\ntoolkit = "12.6"\n'
    write_repro(tmp_path, "mine", "struct A { friend half f() { __hmin(a, b); } };", expected=known)
    crash, own_range = ("nvvm", "crashed with SIGBUS"), {"12.0.76": False, "12.6.85": True}
    alike = "class B { friend void g(); }; auto y = __hmin(x, x);"
    assert similar(*crash, own_range, tmp_path, alike) == ["mine"]
    assert similar(*crash, own_range, tmp_path, alike.replace("friend", "")) == []
    assert similar(*crash, own_range, tmp_path, alike.replace("__hmin", "__hmax")) == []
    assert similar(*crash, {"12.6.85": True}, tmp_path, alike) == []
    assert similar(*crash, {"12.0.76": True, "12.6.85": False}, tmp_path, alike) == []


def test_a_sweep_compares_the_range_of_its_own_compiler(tmp_path):
    known = '[[signature]]\ncheck = "build/nvvm"\ngot = "crashed with SIGBUS"\n'
    known += '[[fails]]\ntoolkit = "12.6"\n[[fails]]\ncompiler = "nvrtc"\ntoolkit = "12.0"\n'
    write_repro(tmp_path, "mine", "", expected=known)
    failure = Trial(BuildOutcome("failed", "nvvm", "crashed with SIGBUS", ""))
    fails = {"12.0.76": False, "12.6.85": True}
    found = {
        compiler: len(similar_repros(failure, "nvvm", fails, [tmp_path], "", compiler))
        for compiler in ("nvcc", "nvrtc", "clang-23")
    }
    assert found == {"nvcc": 1, "nvrtc": 0, "clang-23": 1}


def test_a_sweep_knows_a_crash_by_its_assertion():
    said = (
        'k.cu(1): internal error: assertion failed at: "func_def.c", line 9 in scan_function_body'
    )
    failure = Trial(BuildOutcome("failed", "front-end", "crashed with SIGABRT", said))
    found = similar_repros(failure, "front-end", {"12.0.76": True}, [])
    assert [one.id for one in found] == ["injected-auto-friend-crash"]


def test_a_sweep_takes_no_undefined_name_for_another(tmp_path):
    (tmp_path / "repros").mkdir()
    undefined = 'error: identifier "__builtin_ia32_other" is undefined'
    for fails in ({"12.0.76": True}, {"12.0.76": True, "13.2.51": False}):
        assert similar("front-end", undefined, fails, tmp_path) == []
