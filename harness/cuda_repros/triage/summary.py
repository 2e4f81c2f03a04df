"""A sweep's result as text."""

import re
import shlex
from collections.abc import Iterator, Sequence

from cuda_repros.model.compilers import CLANG, family_of
from cuda_repros.system.words import printable
from cuda_repros.triage.findings import UNKNOWN_STAGE, Span, Sweep, ToolkitOutcome
from cuda_repros.triage.trial import RUN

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
    "nvrtc": "NVRTC",
    "nvjitlink": "nvJitLink",
    "clang-front-end": "clang's front end",
    "clang-back-end": "clang's back end",
    UNKNOWN_STAGE: "unknown: no optimiser's flag changes the result",
}


def describe(result: Sweep) -> str:
    return printable("\n".join(_lines(result)))


def _lines(result: Sweep) -> Iterator[str]:
    flags, judged_by = shlex.join(result.flags), _JUDGED_BY[result.judged_by]
    hosts = {row.host for row in result.toolkits if row.host}
    compiler = result.compiler
    if len(hosts) == 1:
        compiler = min(hosts) if family_of(compiler) == CLANG else f"{compiler} and {min(hosts)}"
    yield f"{result.file} with {compiler}, {flags}, by {judged_by}:"
    width = max(map(len, hosts)) + 1 if len(hosts) > 1 else 0
    for row in (*result.toolkits, *filter(None, [result.jit])):
        yield f"  {row.version:<9} {row.host if width else '':<{width}}{_outcome(row)}".rstrip()
    yield ""
    yield from _finding(result) if result.stage else _no_finding(result)
    for row in result.unanswered:
        name = f"{row.version} with {row.host}" if width and row.host else row.version
        yield f"{name} {'did not run' if row.stage == RUN else 'cannot build'} it: {row.signature}"
    yield from section("Note", result.notes)


def _outcome(row: ToolkitOutcome) -> str:
    stage = f"{row.stage}: " if row.outcome == "fail" else ""
    return f"{row.outcome:<8} {stage}{row.signature}".rstrip()


def _has_several_hosts(result: Sweep) -> bool:
    return len({row.version for row in result.toolkits}) < len(result.toolkits)


def _no_finding(result: Sweep) -> Iterator[str]:
    passed = sum(row.outcome == "pass" for row in result.toolkits)
    kind = "pairs of toolkit and host" if _has_several_hosts(result) else "toolkits"
    count = f"{passed} of {len(result.toolkits)} {kind}"
    if passed and result.judged_by == "build":
        yield f"It builds with {count}. It was not run, so its results were not checked."
    elif passed and result.unanswered:
        yield f"It passes with {count}."
    elif passed:
        yield f"It fails nowhere: {count} tried it and passed."


def _finding(result: Sweep) -> Iterator[str]:
    several = _has_several_hosts(result)
    spans = [", ".join(map(_span, result.affected))] if result.affected else []
    yield from section("Affected", [f"{s}, with {result.host}" if several else s for s in spans])
    stage, at_fault = (_STAGES.get(name, name) for name in (result.stage, result.at_fault))
    yield from section(
        "Stage", [stage if stage == at_fault else f"{at_fault}; it shows in the {stage}"]
    )
    width = max((len(row.host) for row in result.hosts), default=0)
    yield from section("Hosts", [f"{row.host:<{width}}  {_outcome(row)}" for row in result.hosts])
    yield from section("Fewest flags", [shlex.join(result.fewest_flags)])
    yield from section(
        "Avoided by", list(map(str, result.avoided_by)) or ["no flag that was tried"]
    )
    yield from section(
        "Like",
        [
            f"{one.id}{' (same range)' if one.same_range else ''}: {one.title}"
            for one in result.similar
        ],
    )
    printed, right = result.output.splitlines(), (result.right_output or "").splitlines()
    if result.right_output is None:
        yield from section(f"{result.toolkit} says", excerpt(printed))
    else:
        yield from section("Got", excerpt([line for line in printed if line not in right]))
        yield from section("Want", excerpt([line for line in right if line not in printed]))
    if result.own_fault:
        yield "\nThis looks like the file's own fault:"
        yield from (f"  {evidence}" for evidence in result.own_fault)


def _span(span: Span) -> str:
    return span.first if span.first == span.last else f"{span.first} to {span.last}"


def excerpt(lines: Sequence[str]) -> list[str]:
    first = next((at for at, line in enumerate(lines) if re.search("(?i)error|fatal", line)), None)
    shown = lines[-_EXCERPT_LINES:] if first is None else lines[first : first + _EXCERPT_LINES]
    return [line[:300] for line in shown if line.strip()]


def section(title: str, lines: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"{'' if number else title:<14} {line}"
