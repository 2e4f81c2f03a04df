"""What cuts a file of real size down: dependencies, the preprocessor and the search for roots."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.reduce.dependencies import Dependencies
from cuda_repros.reduce.digest import Digest
from cuda_repros.reduce.large import roots
from cuda_repros.reduce.large.instances import kernel_instances
from cuda_repros.reduce.large.preprocessing import expanded, plainer_forms
from cuda_repros.reduce.search import Oracle, Search
from cuda_repros.reduce.shortcuts import stop_at
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.source.tokens import words_in
from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import Trial
from support import cli

TOOLKIT = "12.6.85"


@pytest.mark.parametrize(
    "marked",
    [
        "typedef struct { int x; } T; «typedef int (*F)(T);» int root(T);",
        "struct S { int a(); «int b();» virtual int c(); S(); }; int root(S s) { s.a(); }",
        "struct S { int f(); S(); }; int S::f() {} S::S() {} «int f();» int root(S s) { s.f(); }",
        "struct A {}; «struct B {};» A operator+(A, A); «B operator+(B, B);» int root(A);",
        "enum E { a, b }; template <E> struct S; template <> struct S<a> {}; int root(S<a>);",
        "«struct B;» template <class> struct S; «template <> struct S<B> {};» int root(S<int>);",
        "«namespace n { int x; }» namespace m { int x; «int y;» } int root() { m::x; }",
        "namespace n { struct A; int f(A*); } int root(n::A* a) { f(a); }",
        "namespace n { int x; «int y;» } using namespace n; int root() { x; }",
        "struct R; «int value;» auto root() -> R { S<int>::value; }",
        "#define _X\n«#define Y»\n#include <a>\n«#include <a>\n#if Z\nint z;\n#endif»\nint root();",
        "#define HD __device__\nstruct S { HD explicit S(int); «HD S* f();» }; int root(S);",
    ],
)
def test_a_slice_has_what_its_root_needs_and_not_the_rest(marked):
    pieces = marked.replace("»", "«").split("«")
    graph = Dependencies("".join(pieces))
    assert words_in(graph.text_of(graph.parts[-1:])) == words_in("".join(pieces[::2]))


PIECES = "( ) { } < > ; , :: = -> a struct namespace using template operator typedef enum"
WORDS = [*PIECES.split(), "\n#if a\n", "\n#endif\n", "\n#define a\n", "\n#include <a>\n"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=15))
def test_any_text_can_be_sliced(words):
    graph = Dependencies(" ".join(words))
    assert graph.needed_by(graph.used_parts) <= graph.needed_by(graph.parts) == set(graph.parts)
    assert Counter(words_in(graph.text_of([]))) <= Counter(words_in(" ".join(words)))


class Needs(Oracle):
    def __init__(self, *words):
        super().__init__()
        self._words = set(words)

    def quick(self, text):
        return self._words <= set(words_in(text))

    thorough = quick

    def speed_up(self, text):
        pass


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize(
    ("needed", "most"), [(["f300"], 2), (["idle77"], 1), (["f249", "f250"], 8)], ids=str
)
def test_the_roots_are_found_in_few_tests(needed, most, jobs):
    text = "".join(
        f"inline int g{n}(); inline int idle{n}() {{}} int f{n}() {{ g{n}(); }}\n"
        for n in range(500)
    )
    search = Search(Needs(*needed), jobs, str, lambda _: None)
    assert search.start_from(text)
    assert roots.keep_any(search, text)
    assert search.text.count("int ") <= most
    assert search.tests < 30


def test_a_costly_header_stays_where_the_failure_is_in_it():
    text = "#include <immintrin.h>\nint f();\nint g() { f(); }\nint h() {}\n"
    search = Search(Needs("immintrin"), 2, str, lambda _: None)
    assert search.start_from(text)
    assert roots.keep_any(search, text)
    assert search.text == "#include <immintrin.h>\nint h() {}\n"


def test_a_program_keeps_what_runs_before_main_only_if_it_must():
    text = "int f() {}\nint idle() {}\nint early = 1;\nint main() { f(); }\n"
    for needed, lines in (("main", 2), ("early", 4)):
        search = Search(Needs(needed), 1, str, lambda _: None)
        assert search.start_from(text)
        assert roots.keep_main(search, text)
        assert search.text.count("\n") == lines


def test_a_function_is_kept_without_its_callers_although_another_cannot_be_named():
    class Compiler(Needs):
        def quick(self, text):
            return super().quick(text) and not self.said(text)

        def said(self, text):
            lines = enumerate(text.splitlines(), 1)
            return "".join(f"subject.cu({n}): error: no\n" for n, one in lines if "&two" in one)

    text = "int two();\nint inner() { bug; }\nint outer() { inner(); two(); }\n"
    search = Search(Compiler("bug"), 1, str, lambda _: None)
    assert search.start_from(text)
    uses = [f"int use_{name}() {{ &{name}; }}" for name in ("outer", "two", "inner")]
    assert roots.keep_functions(search, text, uses)
    assert search.text == f"int inner() {{ bug; }}\n{uses[2]}\n"


def side(text, *flags):
    subject = Subject(Path("/app.cu"), text, flags)
    return Side(open_compiler("nvcc", TOOLKIT), subject, Trial())


def test_only_an_if_that_some_pass_takes_differently_stays():
    differing = "".join(
        f"#if {condition}\nint a;\n#endif\n"
        for condition in ("defined(__CUDA_ARCH__)", "__CUDA_ARCH__ == 800", "FIXED")
    )
    text = f"#if __CUDACC__\nint b;\n#else\n#if 1\n#error\n#endif\n#endif\n{differing}"
    targets = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)]
    sides = Sides(side(text, *targets), side(text, *targets, "-DFIXED"))
    assert words_in(plainer_forms(sides, text, 1)[0]) == words_in(f"int b;\n{differing}")


def test_the_instances_of_kernels_are_spelt_out_but_for_a_lambdas():
    long = "Name" * 40
    text = (
        f"namespace {{ struct {long} {{}}; }}\ntemplate <class T> __global__ void k(T) {{}}\n"
        f"void f() {{ k<<<1, 1>>>({long}{{}}); k<<<1, 1>>>([] __device__ {{}}); }}\n"
    )
    sides = Sides(side(text, "--extended-lambda"), None)
    assert kernel_instances(sides, text) == [f"template __global__ void k<{long}>({long});"]


def test_macros_are_expanded_unless_that_could_change_their_meaning():
    definitions = (
        "#include <absent>\n#define OPEN(n) namespace n##s {\n#define f(x) std::f(x)\n"
        "#if A\n#define N 1\n#endif\n"
    )
    text = expanded(f"{definitions}OPEN(a) int b = f(N); }}", Path(shutil.which("g++")))
    assert words_in(text) == words_in(f"{definitions}namespace as {{ int b = f(N); }}")


CAP = """\
  __nv_bfloat16 two = __ushort_as_bfloat16(0x4000), one = __ushort_as_bfloat16(0x3f80);
  x[threadIdx.x] = __hmin(__hmin(x[threadIdx.x], two), one);
"""


def test_a_digest_of_the_headers_shows_the_crash_and_cannot_drop_an_include():
    text = f"#include <cuda_bf16.h>\n__global__ void cap(__nv_bfloat16* x) {{\n{CAP}}}\n"
    bad = side(text, "-arch=sm_90")
    digest = Digest(bad)

    def crashes(text, flags):
        return "SIGSEGV" in stop_at("-cubin", bad.holding(text, *flags), bad.compiler, 60).signature

    digest.improve(text, crashes)
    _, flags = digest.applied_to(text)
    assert "cudaMalloc" not in Path(flags[-1]).read_text()
    assert digest.applied_to(text.partition("\n")[2]) is None


def test_a_crash_in_one_instance_of_a_headers_template_is_found(tmp_path):
    idle = "".join(f"inline int idle{n}(int x) {{ return x * {n} + 1; }}\n" for n in range(400))
    (tmp_path / "library.h").write_text(
        "#pragma once\n#include <vector>\n#include <cuda_bf16.h>\n#define OPEN namespace lib {\n"
        f"OPEN\n{idle}template <int N> __global__ void cap(__nv_bfloat16* x) {{\n"
        f"#if __CUDA_ARCH__ >= 800\n  if constexpr (N == 3) {{\n{CAP}  }}\n#endif\n}}\n}}\n"
    )
    launches = "".join(f"  lib::cap<{n}><<<1, 1>>>(all[{n}]);\n" for n in range(6))
    (tmp_path / "app.cu").write_text(
        f'#include "library.h"\nvoid run(std::vector<__nv_bfloat16*> all) {{\n{launches}}}\n'
    )
    command = ("reduce", "app.cu", "-o", "out.cu", "--toolkit", TOOLKIT, "--json")
    result = json.loads(cli(*command, "--", "-arch=sm_90", "-cubin", cwd=tmp_path).stdout)
    text = (tmp_path / "out.cu").read_text()
    assert (result["ended"], text.count("__hmin"), "vector" in text) == ("finished", 2, False)
    assert result["lines"] <= 10
