"""The toolkits that have each bug, as a header and as a CMake module for a project to keep."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jinja2

from cuda_repros.advise.items import by_importance, hit_a_project
from cuda_repros.lookup.history import History
from cuda_repros.lookup.version_guard import affected_stretches, number_of
from cuda_repros.model.compilers import NVRTC
from cuda_repros.system.words import one_line


class _Guard(NamedTuple):
    id: str
    name: str
    about: str
    workaround: str
    stretches: list[tuple[str, str]]
    warns: bool
    in_driver: bool


def guards_text(histories: Iterable[History], template: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cuda_repros.advise"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number_of
    return environment.get_template(f"{template}.jinja").render(guards=list(_guards(histories)))


def _guards(histories: Iterable[History]) -> Iterator[_Guard]:
    for history in by_importance(histories):
        name, about = history.repro.id, history.repro.about
        if not history.is_in_clang and (stretches := affected_stretches(history.toolkits)):
            yield _Guard(
                name,
                "CUDA_REPROS_BUG_" + name.upper().replace("-", "_"),
                _comment(f"{about.effect}: {about.title}"),
                _comment(about.workaround),
                stretches,
                about.effect == "wrong-answer"
                and hit_a_project(about)
                and history.compiler != NVRTC,
                history.fails_on("driver"),
            )


def _comment(text: str) -> str:
    """A backslash at its end, also as a trigraph, would take the next line into it."""
    return one_line(text).rstrip("\\?/ ")
