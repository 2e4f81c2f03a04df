"""The releases and host compilers that a user's file is tried with."""

import contextlib
import shutil
from collections.abc import Sequence

from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit
from cuda_repros.toolchain.hosts import is_at_hand, resolve_host, system_host
from cuda_repros.toolchain.pairing import hosts_to_vary
from cuda_repros.toolchain.toolkit import Toolkit
from cuda_repros.triage.subject import Subject


def choose_releases(subject: Subject, wishes: Sequence[str]) -> dict[str, Toolkit]:
    """By version, oldest first."""
    releases = list(map(resolve_toolkit, wishes)) or _at_hand(subject)
    chosen: dict[str, Toolkit] = {}
    for release in sorted(releases, key=lambda one: one.number):
        if (twin := chosen.setdefault(release.version, release)).bin != release.bin:
            raise UserError(f"{twin.nvcc} and {release.nvcc} have the same version")
    if not chosen:
        raise UserError("no CUDA toolkit is on this machine: run `cuda-repros toolkits install`")
    return chosen


def _at_hand(subject: Subject) -> list[Toolkit]:
    found = find_toolkits()
    with contextlib.suppress(UserError):
        found += map(resolve_toolkit, filter(None, [subject.pasted_toolkit]))
    return list({release.version: release for release in found}.values())


def distinct_hosts(wishes: Sequence[str]) -> list[str]:
    """Raises UserError for a wish that names no compiler."""
    by_name: dict[str, str] = {}
    for wish in wishes:
        host = resolve_host(wish)
        if resolve_host(by_name.setdefault(host.name, wish)).path.resolve() != host.path.resolve():
            raise UserError(f"{by_name[host.name]} and {wish} are both {host.name}")
    return list(by_name.values())


def further_hosts(compiler: Compiler, *, at_hand: bool) -> list[str]:
    """Those worth trying that are on this machine, or else those that would be downloaded."""
    assert isinstance(compiler.toolkit, Toolkit)
    own = {host.name: str(host.path) for host in map(system_host, ("g++", "clang++")) if host}
    wishes = {name: name for name in hosts_to_vary(compiler.toolkit)} | own
    return [
        wish
        for name, wish in sorted(wishes.items())
        if name != compiler.host.name and (name in own or is_at_hand(name)) == at_hand
    ]


def as_ccbin(compiler: Compiler, wish: str) -> str:
    """The user's own word for it, if nvcc would find the same program by that."""
    return wish if shutil.which(wish) == str(compiler.host.path) else str(compiler.host.path)
