"""What the first lines of a PTX file ask of whoever compiles it."""

import re

from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.versions import Version

_COMMENT = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
# Elsewhere, PTX 7.n came with CUDA 11.n, 8.n with 12.n and so on.
_OUT_OF_STEP = {(8, 6): (12, 7), (8, 7): (12, 8), (8, 8): (12, 9)}


def is_ptx(content: bytes) -> bool:
    return bool(re.match(rb"\s*\.version\s+\d+\.\d", _code(content)))


def with_lower_version(ptx: str, refusal: str) -> str | None:
    """With the newest `.version` that a ptxas knows, if that is what it has objected to."""
    known = re.search(r"Unsupported \.version [\d.]+; current version is '([\d.]+)'", refusal)
    if not known:
        return None
    return re.sub(r"(?m)^([ \t]*\.version\s+)[\d.]+", rf"\g<1>{known[1]}", ptx, count=1)


def target_of(ptx: bytes) -> Architecture | None:
    found = re.search(rb"\.target\s[\w\s,]*?\b(sm_[3-9]\d[af]?|sm_[1-9]\d\d[af]?)\b", _code(ptx))
    return parse_architecture(found[1].decode()) if found else None


def first_cuda_for(ptx: bytes) -> Version:
    """The oldest release, of a toolkit or a driver, that takes this version of PTX."""
    found = re.search(rb"\.version\s+(\d{1,2})\.(\d{1,2})\b", _code(ptx))
    if not found:
        return ()
    major, minor = int(found[1]), int(found[2])
    return _OUT_OF_STEP.get((major, minor), (major + 4, minor))


def _code(ptx: bytes) -> bytes:
    return _COMMENT.sub(b" ", ptx)
