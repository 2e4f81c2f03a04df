"""What a sweep reads in a PTX file."""

import re

from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.source.tokens import without_comments

_VERSION = re.compile(r"^([ \t]*\.version\s+)\d+\.\d+", re.MULTILINE)
_TARGET = re.compile(
    r"(?<![\w.])\.target\s+(?:\w+\s*,\s*)*?(?:sm|compute)_([3-9]\d|1\d\d)([af]?)\b"
)
_CURRENT_VERSION = re.compile(r"Unsupported \.version [\d.]+; current version is '([\d.]+)'")


def is_ptx(text: str) -> bool:
    return bool(_VERSION.match(without_comments(text).lstrip()))


def own_target(text: str) -> Architecture | None:
    found = _TARGET.search(without_comments(text))
    return parse_architecture(found[1] + found[2]) if found else None


def with_lower_version(text: str, refusal: str) -> str | None:
    """With the newest `.version` that a ptxas knows, if that is all that it has objected to."""
    known = _CURRENT_VERSION.search(refusal)
    return _VERSION.sub(rf"\g<1>{known[1]}", text, count=1) if known else None
