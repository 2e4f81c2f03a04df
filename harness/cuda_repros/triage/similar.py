"""Finds the catalogue's repros that fail as the user's file does."""

import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from cuda_repros.lookup.history import History, load_histories
from cuda_repros.lookup.logs import Log
from cuda_repros.lookup.messages import SILENT_END
from cuda_repros.lookup.search import with_message
from cuda_repros.model.compilers import NVCC, is_one_of
from cuda_repros.model.versions import parse_range, parse_version
from cuda_repros.source.tokens import without_comments
from cuda_repros.triage.trial import RUN, Trial

_MOST = 5
_RUN_EFFECTS = ("wrong-answer", "fault", "hang")
_KEYWORDS = {
    *("auto", "co_await", "concept", "consteval", "constexpr", "decltype", "friend", "inline"),
    *("no_unique_address", "noexcept", "operator", "requires", "static", "union", "virtual"),
}
# An intrinsic or a type of CUDA's, what its header is about, or an instruction with its modifier.
_DEVICE_NAME = re.compile(
    r"\b__(?!global__|device__|host__|restrict__|forceinline__)\w+|(?:(?<=\.)|(?<=cuda_))bf16"
    r"|\b(?!ld\.|st\.|cvta?\.|mov\.[bsu]32|add\.[su]|setp\.)[a-z]+\.(?:hi|lo|cc|wide|[bsuf]\d\d)\b"
)


class Similar(msgspec.Struct):
    id: str
    title: str
    workaround: str
    same_range: bool


def similar_repros(
    failure: Trial,
    stage: str,
    fails: Mapping[str, bool],
    catalogues: Sequence[Path],
    source: str = "",
    compiler: str = NVCC,
) -> list[Similar]:
    """A compiler's message is matched as `search` does it. A wrong result needs the same
    stage and range. So do a crash and a message that any typo gives, and like code too.
    `fails` holds the versions that gave an answer."""
    known = load_histories(catalogues, ())
    differences = functools.partial(_differences, fails=fails, compiler=compiler)
    alike = []
    if failure.stage != RUN:
        entries = [history.entry for history in known]
        matches = with_message(failure.stage, failure.output, failure.signature, entries)
        named = {match.entry.id for match in matches}
        alike = [history for history in known if history.repro.id in named]
    if not alike and not all(fails.values()):
        in_range = (history for history in known if not differences(history))
        alike = [history for history in in_range if _ends_alike(history, failure, stage, source)]
    alike.sort(key=differences)
    return [
        Similar(h.repro.id, h.repro.about.title, h.repro.about.workaround, not differences(h))
        for h in alike[:_MOST]
    ]


def _ends_alike(history: History, failure: Trial, stage: str, source: str) -> bool:
    if failure.stage == RUN:
        return history.repro.about.stage == stage and history.repro.about.effect in _RUN_EFFECTS
    said = Log(failure.signature).text
    same_end = any(m.stage == failure.stage and m.fits(said) for m in history.entry.messages)
    same_end |= any(
        signature.check == f"build/{failure.stage}"
        and SILENT_END.search(pattern := signature.matches or signature.got or "")
        and re.search(pattern, failure.signature)
        for signature in history.expectation.signature
    )
    return same_end and _has_like_code(without_comments(history.source), without_comments(source))


def _has_like_code(ours: str, theirs: str) -> bool:
    """Most of the repro's rarer keywords, and one of its intrinsics or instructions."""
    keywords = _KEYWORDS.intersection(re.findall(r"\w+", ours))
    missing = keywords.difference(re.findall(r"\w+", theirs))
    names = set(_DEVICE_NAME.findall(ours))
    shares_a_name = not names or not names.isdisjoint(_DEVICE_NAME.findall(theirs))
    return shares_a_name and 2 * len(missing) < max(len(keywords), 1)


def _differences(history: History, fails: Mapping[str, bool], compiler: str) -> int:
    """By its range under this compiler; where none is recorded, by that under its own."""
    rules = [rule.axes() for rule in history.expectation.fails if not rule.only_interpreted]
    rules = [rule for rule in rules if rule.get("route") != ["jit"]]
    by_compiler = (
        [rule for rule in rules if is_one_of(name, rule.get("compiler", [NVCC]))]
        for name in (compiler, history.compiler)
    )
    rules = next(filter(None, by_compiler), [])
    ranges = [parse_range(text) for rule in rules for text in rule.get("toolkit", [">=0"])]
    return sum(
        failed != any(parse_version(version) in span for span in ranges)
        for version, failed in fails.items()
    )
