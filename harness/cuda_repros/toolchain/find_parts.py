"""Turns a version or a path into a ptxas, an NVRTC or an nvJitLink, installed if need be."""

import contextlib
import shutil
from pathlib import Path

from cuda_repros.model.compilers import PTXAS
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.versions import Version, parse_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.availability import matching, refusal
from cuda_repros.toolchain.environments import NotPackagedError
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit
from cuda_repros.toolchain.parts import (
    KINDS,
    Part,
    install_part,
    installable_parts,
    installed_parts,
    part_at,
    part_of,
)
from cuda_repros.toolchain.toolkit import Toolkit
from cuda_repros.toolchain.wheels import wheels_of


def find_parts(name: str) -> list[Part]:
    """One for each version, oldest first. It installs nothing."""
    found = installed_parts(name)
    for toolkit in find_toolkits():
        with contextlib.suppress(UserError):
            found += filter(None, [part_of(toolkit, name)])
    if name == PTXAS and (bare := shutil.which(PTXAS)):
        with contextlib.suppress(UserError):
            found += filter(None, [part_at(Path(bare).absolute(), name)])
    by_version = {part.version: part for part in reversed(found)}
    return sorted(by_version.values(), key=lambda part: part.number)


def resolve_part(name: str, wish: str) -> Part:
    """`wish` is `default`, a version, or a path: the part's own or a toolkit's.

    The version may be nvcc's: with nvcc 12.4.131 came NVRTC 12.4.127.
    """
    try:
        version = parse_version(wish)
    except ValueError:
        return _by_path(name, wish)
    for toolkit in reversed(find_toolkits()):
        if matching(version, [toolkit.version]):
            return coming_with(toolkit, name)
    for part in reversed(find_parts(name)):
        if matching(version, [part.version]):
            return part
    return _installed(name, version)


def _by_path(name: str, wish: str) -> Part:
    path = Path(wish).expanduser().absolute()
    try:
        toolkit = resolve_toolkit(wish) if not path.is_file() or "nvcc" in path.name else None
    except UserError:
        if wish == DEFAULT:
            raise
        toolkit = None
    if part := coming_with(toolkit, name) if toolkit else part_at(path, name):
        return part
    raise UserError(
        f"the toolkit '{wish}' is neither a version nor a path to nvcc or {KINDS[name].title}"
    )


def coming_with(toolkit: Toolkit, name: str) -> Part:
    """With the toolkit's headers."""
    part = part_of(toolkit, name) or _shipped_with(toolkit.version, name)
    return part if name == PTXAS else Part.at(part.path, part.version, toolkit.headers)


def _shipped_with(nvcc_version: str, name: str) -> Part:
    for part in installed_parts(name):
        if part.version == nvcc_version:
            return part
    if wheel := wheels_of(nvcc_version).get(name):
        return install_part(name, wheel.version)
    raise NotPackagedError(f"CUDA {nvcc_version} has no {KINDS[name].title}")


def _installed(name: str, version: Version) -> Part:
    if found := matching(version, installable_parts(name, version[0])):
        return install_part(name, found[-1])
    if found := matching(version, installable_parts(PTXAS, version[0])):
        with contextlib.suppress(NotPackagedError):
            return _shipped_with(found[-1], name)
    raise NotPackagedError(refusal(KINDS[name].title, version, installable_parts(name)))
