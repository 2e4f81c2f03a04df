"""Fills in the templates of an export."""

import re
import shlex

import jinja2

from cuda_repros.triage.outputs import TIMING_UNITS


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_<>\[\]|&#~$]", r"\\\g<0>", " ".join(text.split()))


def _path(path: str) -> str:
    return "~/" + shlex.quote(path[2:]) if path.startswith("~/") else shlex.quote(path)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cuda_repros.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.globals["timing_units"] = TIMING_UNITS
_TEMPLATES.filters.update(
    word=shlex.quote, words=shlex.join, path=_path, fenced=_fenced, markdown=_markdown
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)
