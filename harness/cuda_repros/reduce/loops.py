"""Gives a candidate's loops a time limit on the GPU, as an edit can make any of them endless."""

import re
from dataclasses import replace
from pathlib import Path

from cuda_repros.source.tokens import tokenize
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import Trial

OVERRAN = "REDUCE_LOOP_OVERRAN"
_HEADER = Path(__file__).with_name("bounded_loops.h")
_LOOP = re.compile(r'"(?:\\.|[^"\\\n])*"|\b(for(?=\s*\()|while(?=\s*\()|goto\b)')


def loop_seconds(usual: Trial) -> float:
    assert usual.execution
    return 1 + 2 * usual.execution.seconds


def with_bounded_loops(subject: Subject, seconds: float) -> Subject:
    """The subject itself if it has no loop."""

    def bounded(word: str, following: str) -> str:
        if re.match(r"#\s*define", word):
            return _LOOP.sub(lambda found: f"REDUCE_{found[1]}" if found[1] else found[0], word)
        is_loop = word == "goto" or (word in ("for", "while") and following == "(")
        return f"REDUCE_{word}" if is_loop else word

    tokens = tokenize(subject.text)
    followers = [token.text for token in tokens[1:]] + [""]
    words = [bounded(token.text, after) for token, after in zip(tokens, followers, strict=False)]
    if words == [token.text for token in tokens]:
        return subject
    text = "".join(token.gap + word for token, word in zip(tokens, words, strict=True)) + "\n"
    flags = ("-include", str(_HEADER), f"-DREDUCE_NANOSECONDS={int(seconds * 1e9)}ULL")
    return replace(subject, text=text, flags=(*subject.flags, *flags))
