"""The reduction's passes and its search, under tests that need no compiler."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.reduce import edits, functions, records
from cuda_repros.reduce.clues import blamed_tokens
from cuda_repros.reduce.includes import Includes
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.pruning import Pruner
from cuda_repros.reduce.schedule import SIMPLIFIERS, Schedule
from cuda_repros.reduce.search import Oracle, Search
from cuda_repros.reduce.slicing import slice_of
from cuda_repros.source.tokens import words_in
from cuda_repros.triage.trial import gist


class Predicates(Oracle):
    def __init__(self, quick, thorough):
        super().__init__()
        self._quick, self._thorough = quick, thorough

    def quick(self, text):
        return self._quick(text)

    def thorough(self, text):
        return self._quick(text) and self._thorough(text)

    def speed_up(self, text):
        pass


def search_from(text, quick, thorough=lambda _: True, jobs=1):
    published = []
    search = Search(Predicates(quick, thorough), jobs, lambda text: text, published.append)
    assert search.start_from(text)
    return search, published


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("template <class T = int> __global__ void __launch_bounds__(32) k(T* p) {}", ["k"]),
        ("static const std::vector<std::pair<int, int>>& a = f(b, c), d[2];", ["a", "d"]),
        ("struct __align__(8) S : Base<int> { int x; };", ["S"]),
        ("enum Side { left = 1, right };", ["Side", "left", "right"]),
        ("typedef struct { int x; } Pair;", ["Pair"]),
        ("typedef unsigned long size_t, (*Visit)(int);", ["size_t", "Visit"]),
        ("[[noreturn]] static __device__ void trap() {}", ["trap"]),
        ("dim3 grid(2), block(32);", ["grid", "block"]),
        ("S::S(int x) : y(x) {}", []),
        ("using Row = int[3];", ["Row"]),
        ("#define TWICE(x) \\\n  2 * (x)", ["TWICE"]),
        ("k<int><<<1, dim3(2, 2)>>>(p);", []),
        ("std::sort(a, b);", []),
    ],
)
def test_declared_names(text, names):
    outline = Outline(text)
    (unit,) = outline.units
    assert [outline.name(at) for at in unit.declared] == names


def test_statements_are_split_where_they_end():
    statements = [
        "if (a) b(); else { c(); }",
        "do { d(); } while (e);",
        "auto f = [&] { return 1; };",
        'puts("}; // no");',
        "for (;;) {}",
        "*p = V{1} * 2;",
    ]
    outline = Outline(f"void g() {{ {' '.join(statements)} }}")
    assert [outline.text(unit.span) for unit in outline.units[0].children] == statements


@pytest.mark.parametrize(
    ("propose", "before", "after"),
    [
        (edits.branches, "#if A\nint a;\n#else\nint b;\n#endif", "int b;"),
        (edits.include_guards, "#ifndef G\n#define G\nint a;\n#endif", "#define G\nint a;"),
        (edits.macros, "#define OK(c) if (c) abort()\nvoid f() { OK(g()); }", "void f() { g(); }"),
        (edits.namespaces, "namespace n { int a; } int b = n::a;", "int a; int b = a;"),
        (edits.wrappers, "void f() { for (int i = 2; i < n; ++i) g(i); }", "void f() { g(2); }"),
        (edits.slices, "void f() { int* p; new_(&p); g(); free(p); }", "void f() { g(); }"),
        (
            edits.variables,
            "int f() { int a = b + c; return a * 2; }",
            "int f() { return (b+c)*2; }",
        ),
        (edits.operands, "int a = b * c + (d >> 2);", "int a = b * c;"),
        (edits.operands, "int a = b ? c : d;", "int a = d;"),
        (edits.list_items, "struct S { S() : a(1), b{2} {} };", "struct S { S() : b{2} {} };"),
        (
            functions.parameters,
            "void k(int a, int n, int* p) { *p = n; } void f() { k<<<1, 1>>>(x, 4, q); }",
            "void k(int* p) { *p = 4; } void f() { k<<<1, 1>>>(q); }",
        ),
        (
            functions.inlined_calls,
            "int g(int x) { h(); return x * 2; } void f() { y = g(a + 1); }",
            "void f() { h(); y = ((a + 1) * 2); }",
        ),
        (
            functions.inlined_calls,
            "struct S { int get() { return v; } int v; }; void f() { y = s.get(); }",
            "struct S { int v; }; void f() { y = s.v; }",
        ),
        (
            functions.inlined_calls,
            "void g(int x) { if (x) return; h(); } void f() { g(a); }",
            "void f() { if (!(a)) { h(); } }",
        ),
        (
            records.instantiated_templates,
            "template <class T, int N> struct S { T v[N]; }; S<char, 2> s;",
            "struct S { char v[2]; }; S s;",
        ),
        (
            records.instantiated_templates,
            "template <int N> __global__ void k() { f(N); } template __global__ void k<2>();",
            "__global__ void k() { f(2); }",
        ),
        (
            records.split_objects,
            "struct S { S(int x) : a(x) { g(a); } int a; int b = 2; };void f() { S s(4); h(s.b); }",
            "void f() { int s_a(4); int s_b = 2; g(s_a); h(s_b); }",
        ),
        (
            records.joined_fields,
            "struct S { int a; int b[2]; int* p; int* q; };",
            "struct S { int a, b[2]; int* p; int* q; };",
        ),
        (edits.specifiers, "static void f() { static int a; }", "void f() { static int a; }"),
    ],
)
def test_an_edit_is_proposed(propose, before, after):
    outline = Outline(before)
    assert words_in(after) in [words_in(outline.edited(edit)) for edit in propose(outline)]


PIECES = "( ) { } [ ] < > <<< >>> ; , : :: = ? . * a b 1 if else for do return struct enum class"
WORDS = [
    *PIECES.split(),
    "namespace",
    "using",
    "template",
    "\n#if a\n",
    "\n#endif\n",
    "\n#define a\n",
]


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(["", " "])), max_size=25))
def test_any_text_can_be_edited(pieces):
    text = "".join(word + gap for word, gap in pieces)
    outline = Outline(text)
    assert words_in(outline.edited({})) == words_in(text)
    for propose in (
        *SIMPLIFIERS.values(),
        edits.specifiers,
        edits.include_guards,
        records.joined_fields,
    ):
        for edit in propose(outline):
            assert set(edit) <= set(outline.everything)


@pytest.mark.parametrize("jobs", [1, 4])
def test_pruning_takes_few_tests_and_keeps_what_is_needed(jobs):
    text = "".join(f"int f{n}() {{ return f{n // 2}(); }}\n" for n in range(1, 500))
    search, _ = search_from(text, lambda text: "f300" in text, jobs=jobs)
    Pruner(search, deep=False).prune()
    kept = [line.split()[1] for line in search.text.splitlines()]
    assert kept == [f"f{300 >> shift}()" for shift in reversed(range(9))]
    assert search.tests < 40


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_step_that_only_the_thorough_check_refuses_is_taken_back(jobs, monkeypatch):
    monkeypatch.setenv("PATH", "")
    text = "void f() { a(); initialise(); b(); bug(); c(); }"
    search, published = search_from(text, lambda t: "bug()" in t, lambda t: "initialise" in t, jobs)
    notes = []
    Schedule(search, False, lambda _: None, notes).run()
    assert words_in(published[-1]) == words_in("void f() { initialise(); bug(); }")
    assert all("initialise" in text for text in published)
    assert "C-Vise is not installed" in notes[0]


def test_c_vise_removes_what_no_structural_pass_can():
    search, published = search_from("unsigned long bug;", lambda text: "bug" in text)
    Schedule(search, False, lambda _: None, notes := []).run()
    assert (published[-1].strip(), notes) == ("bug", [])


def test_a_slice_keeps_the_line_at_fault_and_what_it_names():
    outline = Outline(
        "struct S { int used; int idle; };\nint other() { return 1; }\n"
        "void f(S s) {\n  other();\n  bug(s.used);\n}\n"
    )
    said = "subject.cu(2): warning: x\nsubject.cu(5): error: y\nsubject.cu(4): error: z"
    text = slice_of(outline, blamed_tokens(outline, said), hollow=True)
    assert words_in(text) == words_in("struct S { int used; }; void f(S s) { bug(s.used); }")


def test_a_needed_header_is_tried_again_only_when_its_user_has_gone():
    class Compiler(Predicates):
        def said(self, text):
            return 'subject.cu(1): error: identifier "sqrt" is undefined'

    text = "".join(f"#include <{name}>\n" for name in ("a", "cmath", "b")) + "int x = sqrt(1);"
    oracle = Compiler(lambda text: "cmath" in text or "sqrt" not in text, lambda _: True)
    search = Search(oracle, 1, str, lambda _: None)
    assert search.start_from(text)
    includes = Includes(search)
    includes.drop()
    assert search.text == "#include <cmath>\nint x = sqrt(1);\n"
    assert search.accept(search.text.replace("int x", "long y"))
    tests = search.tests
    includes.drop()
    assert search.tests == tests
    assert search.accept(search.text.replace("sqrt", ""))
    includes.drop()
    assert "#include" not in search.text


def test_a_signature_keeps_its_names_and_loses_its_types():
    assert gist('class "A<int, 3>" has no member "x"') == gist('class "A<B>" has no member "x"')
    assert gist("doesn't match in 'a.o'") == gist("doesn't match in 'b.o'")
    assert gist('identifier "a" is undefined') != gist('identifier "b" is undefined')
    assert gist('Internal Compiler Error: "a b"') != gist('Internal Compiler Error: "c d"')
