"""The passes over PTX, under tests that need no compiler."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.ptx import edits, naming
from cuda_repros.reduce.ptx.cutting import Cut, Mended, Sliced
from cuda_repros.reduce.ptx.module import Module
from cuda_repros.reduce.ptx.schedule import SIMPLIFIERS
from cuda_repros.reduce.ptx.statements import DEEPEST, instruction_of, laid_out, statements_in
from cuda_repros.system.errors import UserError


def kernel(*lines):
    declarations = ".reg .b32 %r<9>;\n.reg .pred %p<9>;"
    return "\n".join([".entry k()", "{", declarations, *lines, "ret;", "}\n"])


def without(module, words):
    return module.edited({module.words.index(words): ""})


def test_statements_are_split_where_they_end():
    statements = [
        ("directive", ".target sm_90, debug"),
        ("debug", '.file 1 "a; // {b"'),
        ("declaration", ".global .b8 table[2] = {1, 2};"),
        ("header", ".visible .entry k(.param .u64 p) .maxntid 1, 1, 1"),
        ("open", "{"),
        ("debug", ".loc 1 2 3"),
        ("label", "$L__BB0_1:"),
        ("instruction", "@!%p1 ld.global.L1::evict_last.v2.b32 {a, b}, [c+8];"),
        ("close", "}"),
        ("debug", ".section .debug_str { .b8 0 }"),
    ]
    text = " /* ; */ ".join(words for _, words in statements) + " // }"
    assert [one[:2] for one in statements_in(text)] == statements


@pytest.mark.parametrize(
    ("text", "writes", "reads"),
    [
        ("@p setp.lt.s32 a|b, c, 1;", "a b", "p c"),
        ("st.global.v2.b32 [a+4], {b, c};", "", "a b c"),
        ("mov.u32 a, %tid.x;", "a", "%tid"),
        ("addc.cc.u32 a, b, 0f3F800000;", "a %carry", "b %carry"),
        ("bar.sync a;", "", "a"),
        ("wgmma.mma_async.sync {a}, b;", "a", "a b"),
    ],
)
def test_what_an_instruction_writes_and_reads(text, writes, reads):
    instruction = instruction_of(text)
    assert (instruction.writes, instruction.reads) == (writes.split(), reads.split())


CHAIN = kernel(
    "mov.u32 %r1, %tid.x;", "add.s32 %r2, %r1, 1;", "not.b32 %r3, %r2;", "st.b32 [0], %r3;"
)


def test_a_cut_stores_what_was_read_and_loads_what_was_written():
    text = without(Cut(CHAIN), "add.s32 %r2, %r1, 1;")
    assert "mov.u32 %r1, %tid.x;\nst.global.b32 [outside+0], %r1;" in text
    assert "ld.global.b32 %r2, [outside+16];" in text
    assert text.startswith(".global .align 16 .b8 outside[32];")


def test_a_slice_takes_what_only_served_the_instruction():
    text = without(Sliced(CHAIN), "not.b32 %r3, %r2;")
    assert Module(text).words[-3] == "st.b32 [0], %r3;"
    assert "%r1" not in text


def test_a_function_stays_while_it_is_called():
    text = ".func a() { ret; }\n.func b() { ret; }\n.entry k() { call a; }"
    module = edits.Linked(text)
    left = Module(module.edited(deletion(*module.definitions()[1:])))
    assert [one.header.name for one in left.functions] == ["a", "k"]


PIECES = """{ } ( ) [ ] ; , : " // /* */ @ ! | < > = 1 a %r1 %p1 .reg .b32 .pred %r<3> %p<2> .entry
.func .param .loc .file .section .target .version bra ret call mov.b32 add.cc.u32 st.b32"""
PROPOSERS = (
    *(edits.debug_information, edits.blocks, edits.instructions_and_stores, edits.unused),
    *(edits.kernels_of_functions, *SIMPLIFIERS.values()),
)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES.split()), st.sampled_from(" \n")), max_size=20),
    st.sampled_from([str, kernel]),
)
def test_any_text_can_be_edited(pieces, frame):
    text = frame("".join(word + gap for word, gap in pieces))
    for module in (Cut(text), Sliced(text)):
        renamings = (naming.renumbered, naming.register_ranges, naming.short_symbols)
        proposed = [edit for propose in PROPOSERS for edit in propose(module)]
        for edit in (*proposed, *(rename(module) for rename in renamings)):
            assert set(edit) <= set(range(len(module.words)))
            module.edited(edit)


FORMS = ("add.s32 %r{}, %r{}, 1;", "setp.eq.s32 %p{}, %r{}, 0;", "@%p{} mov.b32 %r{}, 2;")
INSTRUCTIONS = st.builds(
    str.format,
    st.sampled_from([*FORMS, "st.b32 [%r{}], %r{};", "@%p{} bra L{};"]),
    *[st.integers(1, 2)] * 2,
)
SET = [f"mov.u32 %r{n}, %tid.x;\nsetp.ne.s32 %p{n}, %r{n}, 0;" for n in (1, 2)]


@given(st.lists(INSTRUCTIONS, max_size=8), st.sampled_from([Cut, Sliced, Mended]), st.data())
def test_no_deletion_leaves_a_register_unset(lines, read, data):
    text = kernel(*SET, "L1:", *lines[::2], "L2:", *lines[1::2])
    assert statements_in(laid_out(text)) == statements_in(text)
    module = read(text)
    gone = data.draw(st.sets(st.sampled_from(sorted(module.reads)[:-1])))
    left = Module(module.edited(deletion(gone)))
    assert left.unset(left.functions[0]) == []


def test_blocks_nested_past_the_limit_are_refused():
    assert len(statements_in("{" * DEEPEST)) == DEEPEST
    with pytest.raises(UserError, match="deeper than the limit of 100"):
        statements_in("{" * 1_000_000)
