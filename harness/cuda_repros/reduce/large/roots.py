"""Finds the declarations that a failure starts from, and keeps only what they need.

Each candidate is a few of them with their dependencies, so tests get cheaper as the search goes on.
Each function takes the search's text or a plainer form of it, and says whether a slice passed.
"""

import re
from collections.abc import Sequence

from cuda_repros.reduce.clues import blamed_tokens
from cuda_repros.reduce.dependencies import Dependencies, Part
from cuda_repros.reduce.edits import is_main
from cuda_repros.reduce.includes import without_costly_includes
from cuda_repros.reduce.search import Search
from cuda_repros.triage.trial import SOURCE

_LINE_OF_AN_ERROR = re.compile(rf"{re.escape(SOURCE)}[(:](\d+)\S* error")


def keep_main(search: Search, text: str) -> bool:
    graph = Dependencies(text)
    main = [part for part in graph.parts if is_main(graph.outline, part.unit)]
    return any(search.accept(graph.text_of(roots)) for roots in (main, graph.used_parts) if roots)


def keep_kernels(search: Search, text: str, instances: Sequence[str]) -> bool:
    """`instances` stand for the host code that launches templates."""
    graph = Dependencies("\n".join([text, *instances]))
    kernels = [part for part in graph.used_parts if "__global__" in part.head]
    return _narrow(search, graph, _halves(kernels))


def keep_functions(search: Search, text: str, addresses: Sequence[str]) -> bool:
    """`addresses` stand for all the callers. Those that the compiler refuses are left out."""
    own_parts = len(Dependencies(text).parts)
    while addresses:
        graph = Dependencies("\n".join([text, *addresses]))
        kernels = [part for part in graph.parts[own_parts:] if part.is_function]
        together = graph.text_of(kernels)
        if search.accept(together):
            # The first half is then of those that need least.
            kernels.sort(key=lambda part: len(graph.needed_by([part])))
            _narrow(search, graph, _halves(kernels))
            return True
        lines = together.splitlines()
        blamed = map(int, _LINE_OF_AN_ERROR.findall(search.oracle.said(together)))
        refused = {line for number in blamed for line in lines[number - 1 : number]}
        if refused.isdisjoint(addresses):
            break
        addresses = [one for one in addresses if one not in refused]
    return False


def keep_blamed_parts(search: Search, text: str) -> bool:
    search.test([text])
    graph = Dependencies(text)
    blamed = blamed_tokens(graph.outline, search.oracle.said(text))
    parts = [part for part in graph.parts if any(at in part.unit.span for at in blamed)]
    return bool(_first_to_pass(search, graph, [parts]))


def keep_any(search: Search, text: str) -> bool:
    graph = Dependencies(text)
    needed = graph.needed_by(graph.used_parts)
    idle = [part for part in graph.parts if part not in needed and part.is_code]
    return _narrow(search, graph, [graph.used_parts, idle])


def _narrow(search: Search, graph: Dependencies, groups: list[list[Part]]) -> bool:
    found = roots = _first_to_pass(search, graph, groups)
    while len(roots) > 1:
        roots = _first_to_pass(search, graph, _halves(roots))
    return bool(found)


def _halves(parts: list[Part]) -> list[list[Part]]:
    """The third is for a failure that needs neighbours on both sides of the middle."""
    middle, quarter = len(parts) // 2, len(parts) // 4
    return [parts[:middle], parts[middle:], parts[quarter:-quarter]]


def _first_to_pass(search: Search, graph: Dependencies, groups: list[list[Part]]) -> list[Part]:
    slices = {graph.text_of(group): group for group in groups if group}
    texts, at_once = list(slices), min(search.jobs, 2)
    batches = [texts[start : start + at_once] for start in range(0, len(texts), at_once)]
    for attempt in (_accept_lean, _accept_whole):
        for batch in batches:
            if passed := attempt(search, batch):
                return slices[passed]
    return []


def _accept_lean(search: Search, texts: list[str]) -> str:
    """Headers are most of a slice's time, so it gets the costly ones only after an error."""
    wholes = {without_costly_includes(text): text for text in texts}
    if passed := _accept_whole(search, list(wholes)):
        return wholes[passed]
    return _accept_whole(search, [wholes[lean] for lean in wholes if search.oracle.said(lean)])


def _accept_whole(search: Search, texts: list[str]) -> str:
    """The shortest that passes, if any does."""
    search.test(texts)
    return next(filter(search.accept, sorted(texts, key=len)), "")
