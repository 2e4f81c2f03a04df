"""The releases and host compilers that a user's file is tried with."""

import contextlib
import filecmp
import shutil
from collections.abc import Sequence
from pathlib import Path

from cuda_repros.model.architectures import parse_architecture
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.choosing import releases_at_hand, resolve_release
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.driver_jit import DriverJit
from cuda_repros.toolchain.hosts import NO_HOST, is_at_hand, resolve_host, system_host
from cuda_repros.toolchain.nvcc import Nvcc
from cuda_repros.toolchain.pairing import hosts_to_vary
from cuda_repros.toolchain.parts import Part
from cuda_repros.toolchain.toolkit import Release, Toolkit
from cuda_repros.toolchain.translation import is_relocatable
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.targets import this_machine


def choose_releases(subject: Subject, wishes: Sequence[str]) -> dict[str, Release]:
    """By version, oldest first."""
    releases = [resolve_release(subject.compiler, wish) for wish in wishes] or _at_hand(subject)
    chosen: dict[str, Release] = {}
    for release in sorted(releases, key=lambda one: one.number):
        if not _are_same(twin := chosen.setdefault(release.version, release), release):
            raise UserError(
                f"{twin.location} and {release.location} have the same version; sweep each alone"
            )
    if not chosen:
        raise UserError("no CUDA toolkit is on this machine: run `cuda-repros toolkits install`")
    return chosen


def _are_same(one: Release, other: Release) -> bool:
    """Triton's ptxas is a copy of some toolkit's."""
    is_copy = isinstance(one, Part) and filecmp.cmp(one.location, other.location, shallow=False)
    return is_copy or (isinstance(one, Toolkit) and one.bin == other.bin)


def _at_hand(subject: Subject) -> list[Release]:
    found = releases_at_hand(subject.compiler)
    if subject.pasted_toolkit:
        with contextlib.suppress(UserError):
            found.append(resolve_release(subject.compiler, subject.pasted_toolkit))
    return list({release.version: release for release in found}.values())


def jit_for(subject: Subject) -> DriverJit | str:
    """This machine's, or why it cannot be tried."""
    machine = this_machine()
    if not machine.gpus:
        return machine.problem if machine.hardware else "there is no GPU here"
    driver, gpu = machine.driver, parse_architecture(machine.gpus[0].target)
    library = Part.at(Path(driver.library), driver.cuda)
    jit = DriverJit(library, NO_HOST, gpu, driver.release or driver.cuda)
    if (own := subject.own_target) and not jit.supports(own):
        return f"the file is for {own}, and the GPU here is {gpu}"
    return "the code is relocatable" if is_relocatable(subject.flags) else jit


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
    if not isinstance(compiler, Nvcc):
        return []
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
