"""Keeps people's home folders out of what gets published."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from cuda_repros.model.results import Results

_USUAL_HOMES = r"(?:/[\w.-]+)*?/(?:home|homes|users|Users)/[\w.@+-]+|/root"


def home_hider(runs: Sequence[Results]) -> Callable[[str], str]:
    """Writes ~ for this user's home, the usual ones, and those where the runs had their caches."""
    homes = {str(Path.home())}
    for results in runs:
        for path in (results.run.pack, *(compiler.nvcc for compiler in results.run.compilers)):
            home, cached, _ = path.partition("/.cache/")
            homes.add(home * bool(cached))
    known = map(re.escape, sorted(homes - {"", "/"}, key=len, reverse=True))
    # A path may follow an option, as in -I/home/..., but not a host or another folder.
    start = r"(?<!:/)(?<![\w.~-])(-[A-Za-z]+)?"
    pattern = re.compile(rf"{start}(?:{'|'.join([*known, _USUAL_HOMES])})(?![\w.-])")
    return lambda text: pattern.sub(r"\1~", text) if "/" in text else text
