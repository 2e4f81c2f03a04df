"""Finds the catalogue's repros that fail as the user's file does."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from cuda_repros.engine import native
from cuda_repros.model.catalogue import Repro, load_catalogue
from cuda_repros.model.expectations import Expectation, Signature, load_expectation
from cuda_repros.model.results import CellResult, Failure, Observation
from cuda_repros.model.versions import parse_range, parse_version
from cuda_repros.source.literals import as_pattern
from cuda_repros.triage.trial import RUN, Trial

_MOST = 5
_QUOTED_NAME = re.compile(r"""(?<!\w)(?:"[^"]*\w[^"]*"|'[^' ]*\w[^']*')""")
_RUN_EFFECTS = ("wrong-answer", "fault", "hang")


class Similar(msgspec.Struct):
    id: str
    title: str
    workaround: str
    same_range: bool


def similar_repros(
    failure: Trial, stage: str, fails: Mapping[str, bool], catalogues: Sequence[Path]
) -> list[Similar]:
    """A failed build is matched by signature. A wrong result has none that carries over to other
    code, so it is matched by stage and range. `fails` holds the versions that gave an answer."""
    known = [(r, load_expectation(r.expected_file)) for r in load_catalogue(catalogues)]
    if failure.stage != RUN:
        alike = _with_signature(failure, known)
    elif all(fails.values()):
        alike = []
    else:
        alike = [
            (repro, expectation)
            for repro, expectation in known
            if repro.about.stage == stage
            and repro.about.effect in _RUN_EFFECTS
            and not _differences(expectation, fails)
        ]
    alike.sort(key=lambda pair: _differences(pair[1], fails))
    return [
        Similar(r.id, r.about.title, r.about.workaround, not _differences(expectation, fails))
        for r, expectation in alike[:_MOST]
    ]


def _with_signature(
    failure: Trial, known: Sequence[tuple[Repro, Expectation]]
) -> list[tuple[Repro, Expectation]]:
    seen = Failure(f"build/{failure.stage}", failure.signature)
    asked = [pair for pair in known if any(s.check == seen.check for s in pair[1].signature)]
    if not asked:
        return []
    axes = dict.fromkeys(("toolkit", "host", "arch", "flags", "route", "target"), "")
    observation = Observation("fail", checks=1, failures=(seen,))
    cells = [
        msgspec.convert(
            {"id": r.id, "repro": r.id, "observation": observation, "verdict": "error", **axes},
            CellResult,
        )
        for r, _ in asked
    ]
    judgements = native.judge({r.id: [_loosened(e).plain()] for r, e in asked}, cells)
    return [pair for pair, said in zip(asked, judgements, strict=True) if not said.unexplained]


def _loosened(expectation: Expectation) -> Expectation:
    """A message quotes the repro's own names, and the user's are others."""

    def loosen(signature: Signature) -> Signature:
        if signature.got is None or "internal" in signature.got.lower():
            return signature
        parts = map(as_pattern, _QUOTED_NAME.split(signature.got))
        return Signature(signature.check, matches=f"^{'.*'.join(parts)}$")

    return Expectation(list(map(loosen, expectation.signature)), expectation.fails)


def _differences(expectation: Expectation, fails: Mapping[str, bool]) -> int:
    rules = [rule.axes() for rule in expectation.fails if not rule.only_interpreted]
    rules = [rule for rule in rules if rule.get("route") != ["jit"]]
    ranges = [parse_range(text) for rule in rules for text in rule.get("toolkit", [">=0"])]
    return sum(
        failed != any(parse_version(version) in span for span in ranges)
        for version, failed in fails.items()
    )
