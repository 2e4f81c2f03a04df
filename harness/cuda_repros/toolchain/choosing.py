"""Turns a compiler's name, and a wish for a toolkit and a host compiler, into a Compiler."""

import contextlib
import functools
import sys

from cuda_repros.model.compilers import CLANG, NVCC, NVRTC, PTXAS, check_compiler
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.versions import format_version
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.clang import Clang
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.environments import NotPackagedError
from cuda_repros.toolchain.find import (
    find_toolkits,
    resolve_toolkit,
    toolkit_before,
)
from cuda_repros.toolchain.find_parts import coming_with, find_parts, resolve_part
from cuda_repros.toolchain.hosts import NO_HOST, resolve_host, system_host
from cuda_repros.toolchain.nvjitlink import NvJitLink
from cuda_repros.toolchain.nvrtc import Nvrtc
from cuda_repros.toolchain.pairing import working_compiler
from cuda_repros.toolchain.parts import KINDS, Part, install_headers, part_at
from cuda_repros.toolchain.ptxas import Ptxas
from cuda_repros.toolchain.toolkit import Release, Toolkit

RECENT_CLANG = "clang-23"  # It takes the headers of CUDA 12.1 to 13.5.


def releases_at_hand(name: str) -> list[Release]:
    """Oldest first. A toolkit that was installed without NVRTC or nvJitLink is given its own."""
    if check_compiler(name) not in KINDS:
        return [*find_toolkits()]
    found = {part.version: part for part in find_parts(name)}
    for toolkit in find_toolkits():
        if toolkit.number[0] >= KINDS[name].first_major:
            try:
                part = coming_with(toolkit, name)
                found.setdefault(part.version, part)
            except UserError as error:
                print(f"warning: going on without {toolkit.version}: {error}", file=sys.stderr)
    return sorted(found.values(), key=lambda release: release.number)


def resolve_release(name: str, wish: str = DEFAULT, *, install: bool = False) -> Release:
    """`wish` is `default`, a version or a path. A part is small, and installed unasked."""
    if check_compiler(name) in KINDS:
        return resolve_part(name, wish)
    return resolve_toolkit(wish, install=install)


def open_compiler(
    name: str,
    toolkit: str | Release = DEFAULT,
    host: str = DEFAULT,
    *,
    cache: Cache | None = None,
) -> Compiler:
    """Raises UserError unless it works. Only nvcc uses `host`, for itself or to write PTX.

    A clang that is named by its version may reject a toolkit's headers: that is a finding, which
    `try_canary` tells from a file's own.
    """
    cache, name = cache or Cache(), check_compiler(name)
    release = resolve_release(name, toolkit) if isinstance(toolkit, str) else toolkit
    if name in KINDS:
        part = coming_with(release, name) if isinstance(release, Toolkit) else release
        assert isinstance(part, Part)
        return _proved(_of_part(name, part, host, cache), cache)
    assert isinstance(release, Toolkit)
    if name == NVCC:
        return working_compiler(release, cache, host)
    if name != CLANG:
        return _proved(Clang(release, resolve_host(name)), cache, may_fail=True)
    with contextlib.suppress(UserError):
        if system := system_host("clang++"):
            return _proved(Clang(release, system), cache)
    return _proved(Clang(release, resolve_host(RECENT_CLANG)), cache)


def _of_part(name: str, part: Part, host: str, cache: Cache) -> Compiler:
    if name == PTXAS:
        return Ptxas(part, NO_HOST, lambda: _nvcc(toolkit_before(part.number), host, cache))
    if name == NVRTC:
        return Nvrtc(_with_headers(part), NO_HOST)
    try:
        front = part_at(part.path.parent, NVRTC) or resolve_part(NVRTC, part.version)
    except NotPackagedError:
        front = resolve_part(NVRTC, format_version(part.number[:2]))
    return NvJitLink(part, NO_HOST, Nvrtc(_with_headers(front), NO_HOST))


@functools.cache
def _nvcc(toolkit: Toolkit, host: str, cache: Cache) -> Compiler:
    return working_compiler(toolkit, cache, host)


def _with_headers(part: Part) -> Part:
    if part.include_folders:
        return part
    twins = [toolkit for toolkit in find_toolkits() if toolkit.number[:2] == part.number[:2]]
    later = [toolkit for toolkit in twins if toolkit.number >= part.number] or twins[-1:]
    headers = later[0].headers if later else install_headers(part.number)
    return Part.at(part.path, part.version, headers)


def _proved(compiler: Compiler, cache: Cache, *, may_fail: bool = False) -> Compiler:
    outcome = compiler.try_canary(cache)
    if outcome.status == "ok" or (may_fail and outcome.status == "failed"):
        return compiler
    raise UserError(f"{compiler.title} cannot build a trivial file: {outcome.summary}")
