"""Drops each #include as soon as it can, since headers are most of a test's time."""

import re

from cuda_repros.reduce.clues import INCLUDE, Obstacle
from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.search import Search

# These add little to cuda_runtime.h, and device code seldom needs another.
_CHEAP = re.compile(
    r"[<\"](c?(std(int|io|def|lib|bool|arg)|assert|float|math|limits|inttypes)(\.h)?|cstring"
    r"|string\.h|type_traits|utility|cuda_(runtime(_api)?|b?fp?\d+)\.h|cuda\.h)[>\"]"
)


def without_costly_includes(text: str) -> str:
    return INCLUDE.sub(lambda line: line[0] if _CHEAP.search(line[0]) else "", text)


class Includes:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._obstacles: dict[str, Obstacle] = {}

    def forget_obstacles(self) -> None:
        self._obstacles.clear()

    def drop(self) -> None:
        """All at once if it can; a failure that does not name its header halves the group."""
        groups = [self._open_ones()]
        while groups:
            lines = groups.pop()
            if not lines:
                continue
            text = self._without(lines)
            if self._search.screen([text])[0] and self._search.accept(text):
                continue
            obstacle = Obstacle.of(self._search.text, self._search.oracle.said(text))
            namesakes = [line for line in lines if line.endswith(f"<{obstacle.name}>")]
            if namesakes or not lines[1:]:
                needed = (namesakes or lines)[0]
                self._obstacles[needed] = obstacle
                groups.append([line for line in lines if line != needed])
            elif 0 < len(cheap := list(filter(_CHEAP.search, lines))) < len(lines):
                groups += (cheap, [line for line in lines if line not in cheap])
            else:
                groups += (lines[: len(lines) // 2], lines[len(lines) // 2 :])

    def _open_ones(self) -> list[str]:
        text = self._search.text
        lines = dict.fromkeys(filter(INCLUDE.match, Outline(text).words))
        return [
            line
            for line in lines
            if line not in self._obstacles or not self._obstacles[line].stands_in(text)
        ]

    def _without(self, lines: list[str]) -> str:
        outline = Outline(self._search.text)
        return outline.edited(
            deletion(at for at, word in enumerate(outline.words) if word in lines)
        )
