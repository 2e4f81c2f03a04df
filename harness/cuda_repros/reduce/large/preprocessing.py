"""Settles each #if, and expands the file's own macros, so that names show what depends on what.

Each #include stays. So does an #if that differs between host and device, or between the two sides.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import CLANG, NVCC, family_of
from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.edits import conditionals
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.shortcuts import product_of, single_targets
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.source.tokens import tokenize, words_in
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import in_parallel, run_capped
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.sources import MAX_BYTES
from cuda_repros.triage.subject import Subject, encoded, read_source
from cuda_repros.triage.trial import SOURCE

_DEVICE_AND_HOST = {
    NVCC: ("-E", "-E -U__CUDA_ARCH__"),
    CLANG: ("-E --cuda-device-only", "-E --cuda-host-only"),
}
_MARK = re.compile(r"__directive_(\d+)__")
_NAMES_MACRO = re.compile(r"#\s*(?:define|undef)\s+(\w+)(.*)", re.DOTALL)
_PRODUCT = "subject.ii"


def plainer_forms(sides: Sides, text: str, jobs: int, *, for_host: bool = True) -> list[str]:
    """The plainest first. There are none where the compiler cannot stop after preprocessing."""
    if family_of(sides.bad.compiler.name) not in _DEVICE_AND_HOST:
        return []
    outline = Outline(text)
    marks = {at: f"{outline.words[at]}\n{_mark(at)}" for one in conditionals(outline) for at in one}
    marked, present = outline.edited(marks), filter(None, (sides.bad, sides.good))
    views = {view for side in present for view in _views(side, marked, for_host) if marks}
    products = dict(in_parallel(lambda view: product_of(*view), views, jobs)).values()
    if not all(products):
        return []
    plain = settled(outline, [set(map(int, _MARK.findall(product))) for product in products])
    return list(filter(None, (expanded(plain, sides.bad.compiler.host.path), plain)))


def _mark(at: int) -> str:
    return f"__directive_{at}__"


def _views(side: Side, text: str, for_host: bool) -> Iterator[tuple[Subject, Compiler, str, str]]:
    device, host = _DEVICE_AND_HOST[family_of(side.compiler.name)]
    # What only ptxas sees would make the same view twice.
    subject = side.holding(text).with_flags(nvcc.without(side.subject.flags, nvcc.PTXAS_OPTION))
    targets = single_targets(subject)
    yield from ((subject, side.compiler, device, target) for target in targets)
    if for_host:
        yield subject, side.compiler, host, targets[0]


def settled(outline: Outline, reached: list[set[int]]) -> str:
    """For each view of the text, `reached` has the directives after which it was read."""
    edit: dict[int, str] = {}
    for group in conditionals(outline):
        taken = {frozenset(view.intersection(group)) for view in reached} - {frozenset()}
        if len(taken) < 2:
            edit |= deletion(group)
        for opener, closer in itertools.pairwise(group):
            if not any(opener in view for view in taken):
                edit |= deletion(range(opener + 1, closer))
    return outline.edited(edit)


def expanded(text: str, host_compiler: Path) -> str:
    """Empty if it cannot be. The preprocessor sees a mark in place of every directive."""
    outline = Outline(text)
    directives = {at: word for at, word in enumerate(outline.words) if word[0] == "#"}
    macros = {at: found for at, word in directives.items() if (found := _NAMES_MACRO.match(word))}
    spans = [range(group[0], group[-1]) for group in conditionals(outline)]
    # The definitions stay, so a macro that names itself would be expanded twice.
    left_alone = {
        macro[1]
        for at, macro in macros.items()
        if any(at in span for span in spans) or macro[1] in words_in(macro[2])
    }
    edit = {at: _mark(at) for at in directives}
    edit |= {at: f"{one[0]}\n{edit[at]}" for at, one in macros.items() if one[1] not in left_alone}
    with scratch_folder() as scratch:
        Path(scratch, SOURCE).write_bytes(encoded(outline.edited(edit)))
        flags = ("-x", "c++", "-E", "-P", "-undef", "-nostdinc", "-w")
        if run_capped([host_compiler, *flags, SOURCE, "-o", _PRODUCT], Path(scratch)).status:
            return ""
        if (product := Path(scratch, _PRODUCT)).stat().st_size > MAX_BYTES:
            return ""
        tokens = tokenize(read_source(product))
    return "".join(
        f"\n{directives[int(mark[1])]}\n" if (mark := _MARK.fullmatch(word)) else gap + word
        for word, gap in tokens
    )
