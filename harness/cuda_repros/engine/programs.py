"""Has the harness run users' programs, which can write only in their own folder."""

import functools
import sys
from pathlib import Path

import msgspec

from cuda_repros.engine.native import call_harness, harness_program


@functools.cache
def can_confine() -> bool:
    """Where this machine cannot, the user is told so, once."""
    can = msgspec.json.decode(call_harness(harness_program(), "can-confine"), type=bool)
    if not can:
        print(
            "warning: this machine has neither Landlock nor a working bubblewrap, "
            "so programs run unconfined",
            file=sys.stderr,
        )
    return can


def confined(*command: str) -> list[str | Path]:
    """The same command, which can then write only in the folder where it starts."""
    return [harness_program(), "confine", "--", *command] if can_confine() else [*command]
