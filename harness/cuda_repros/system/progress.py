"""Shows how far long work is: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10


def with_progress(finished: Iterable[T], total: int, label: str) -> Iterator[T]:
    if total and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(finished, label, total, console=Console(stderr=True))
    elif total:
        print(label, file=sys.stderr)
        said = time.monotonic()
        for done, item in enumerate(finished, 1):
            if time.monotonic() > said + _SECONDS_BETWEEN_LINES:
                print(f"  {done:,} of {total:,}", file=sys.stderr)
                said = time.monotonic()
            yield item
