"""Zeroes all of a launch's memory that its wrong value does not depend on."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cuda_repros.system.processes import in_parallel

_WAYS = 4
_MOST_PIECES = 128


class _Piece(NamedTuple):
    buffer: int
    start: int
    stop: int


def zeroed(
    contents: Sequence[bytes],
    widths: Sequence[int],
    holds: Callable[[Sequence[bytes]], bool],
    jobs: int,
) -> list[bytes]:
    """Tries whole buffers, then quarters of those that are needed, and so on down to elements."""
    kept = list(contents)

    def without(pieces: Iterable[_Piece]) -> list[bytes]:
        copies = [bytearray(content) for content in kept]
        for buffer, start, stop in pieces:
            copies[buffer][start:stop] = bytes(stop - start)
        return list(map(bytes, copies))

    pieces = [_Piece(number, 0, len(content)) for number, content in enumerate(kept)]
    while pieces := [one for one in pieces if any(kept[one.buffer][one.start : one.stop])]:
        if len(pieces) > _MOST_PIECES:
            break
        spare = dict(in_parallel(lambda piece: holds(without([piece])), pieces, jobs))
        groups = [[piece for piece in pieces if spare[piece]]]
        while groups:
            group = groups.pop()
            if group and holds(fewer := without(group)):
                kept = fewer
            elif group[1:]:
                groups += (group[: len(group) // 2], group[len(group) // 2 :])
        pieces = [part for piece in pieces for part in _split(piece, widths[piece.buffer])]
    return kept


def _split(piece: _Piece, width: int) -> list[_Piece]:
    buffer, start, stop = piece
    step = -(-(stop - start) // (_WAYS * width)) * width
    parts = [_Piece(buffer, at, min(at + step, stop)) for at in range(start, stop, step)]
    return parts if parts[1:] else []
