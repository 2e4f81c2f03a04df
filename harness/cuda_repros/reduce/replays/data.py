"""Zeroes more of a replay's memory, which takes no compile."""

import dataclasses
import re
from collections.abc import Callable, Sequence

from cuda_repros.reduce.draft import deletion
from cuda_repros.reduce.edits import is_main
from cuda_repros.reduce.extraction.replay import fill
from cuda_repros.reduce.extraction.zeroing import zeroed
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.replays.reading import Call
from cuda_repros.source.literals import width_of
from cuda_repros.source.program import Main


def with_least_data(text: str, call: Call, holds: Callable[[Call], bool], jobs: int) -> str:
    """`call` is that of `text`."""
    contents = [region.content for region in call.regions]
    widths = [width_of(region.array.type) for region in call.regions]
    least = zeroed(contents, widths, lambda data: holds(with_contents(call, data)), jobs)
    if least == contents:
        return text
    outline = Outline(text)
    edit: dict[int, str] = {}
    statements = next(unit for unit in outline.units if is_main(outline, unit)).children
    for region, content in zip(call.regions, least, strict=True):
        if content == region.content:
            continue
        name, setting = region.array.name, Main()
        fill(setting, region.array, content)
        sets = rf"{name} \[|memcpy \( {name} |const [a-z ]+ {name}_at_\d+ \["
        for unit in statements:
            spaced = " ".join(outline.words[unit.span.start : unit.span.stop])
            if re.match(sets, spaced):
                edit |= deletion(unit.span)
            elif re.match(rf"static [a-z ]+ {name} \[", spaced):
                edit[unit.span[-1]] = "\n".join([";", *setting.statements])
    return outline.edited(edit)


def with_contents(call: Call, contents: Sequence[bytes]) -> Call:
    pairs = zip(call.regions, contents, strict=True)
    regions = tuple(region._replace(content=content) for region, content in pairs)
    return dataclasses.replace(call, regions=regions)
