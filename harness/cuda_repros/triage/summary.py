"""A sweep's result as text."""

import shlex
from collections.abc import Iterator, Sequence

from cuda_repros.system.words import printable
from cuda_repros.triage.sweep import UNKNOWN_STAGE, Span, Sweep

_EXCERPT_LINES = 8
_JUDGED_BY = {
    "build": "whether it builds",
    "status": "its exit status",
    "output": "its exit status and output",
}
_STAGES = {
    "front-end": "front end",
    "nvvm": "NVVM",
    "host-compiler": "host compiler",
    "host-linker": "host linker",
    "driver-jit": "driver JIT",
    UNKNOWN_STAGE: "unknown: no optimiser's flag changes the result",
}


def describe(result: Sweep) -> str:
    return printable("\n".join(_lines(result)))


def _lines(result: Sweep) -> Iterator[str]:
    yield f"{result.file} with {shlex.join(result.flags)}, by {_JUDGED_BY[result.judged_by]}:"
    for toolkit in result.toolkits:
        stage = f"{toolkit.stage}: " if toolkit.outcome == "fail" else ""
        yield f"  {toolkit.version:<9} {toolkit.outcome:<8} {stage}{toolkit.signature}".rstrip()
    yield ""
    if result.toolkit:
        yield from _finding(result)
    elif passed := sum(toolkit.outcome == "pass" for toolkit in result.toolkits):
        yield f"It fails nowhere: {passed} of {len(result.toolkits)} toolkits tried it and passed."
    yield from _section("Note", result.notes)


def _finding(result: Sweep) -> Iterator[str]:
    yield from _section("Affected", [", ".join(map(_span, result.affected))])
    yield from _section("Stage", [_STAGES.get(result.stage, result.stage)])
    yield from _section("Fewest flags", [shlex.join(result.fewest_flags)])
    yield from _section(
        "Avoided by", list(map(str, result.avoided_by)) or ["no flag that was tried"]
    )
    yield from _section(
        "Like",
        [
            f"{one.id}{' (same range)' if one.same_range else ''}: {one.title}"
            for one in result.similar
        ],
    )
    printed, right = result.output.splitlines(), (result.right_output or "").splitlines()
    if result.right_output is None:
        yield from _section(f"{result.toolkit} says", _excerpt(printed))
    else:
        yield from _section("Got", _excerpt([line for line in printed if line not in right]))
        yield from _section("Want", _excerpt([line for line in right if line not in printed]))
    if result.own_fault:
        yield "\nThis looks like the file's own fault:"
        yield from (f"  {evidence}" for evidence in result.own_fault)


def _span(span: Span) -> str:
    return span.first if span.first == span.last else f"{span.first} to {span.last}"


def _excerpt(lines: Sequence[str]) -> list[str]:
    first = next((at for at, line in enumerate(lines) if "error" in line.lower()), None)
    shown = lines[-_EXCERPT_LINES:] if first is None else lines[first : first + _EXCERPT_LINES]
    return [line[:300] for line in shown if line.strip()]


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"{'' if number else title:<14} {line}"
