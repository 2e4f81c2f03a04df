"""Which GPU a user's file is built for, and who makes its machine code."""

import functools
import re
from collections.abc import Sequence

from cuda_repros.engine.native import Machine, harness_program, probe_machine
from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.system.errors import UserError
from cuda_repros.triage.subject import Subject

_OLDEST_IN_EVERY_RELEASE = 75


def named_target(wish: str | None) -> Architecture | None:
    try:
        return parse_architecture(wish) if wish else None
    except ValueError as error:
        raise UserError(str(error)) from error


def gpu_target(subject: Subject, wish: str | None) -> Architecture | None:
    """The GPU named by --arch or by PTX's `.target`, or else the first one here, if it matters."""
    named = named_target(wish)
    if not subject.is_program and (named or _names_a_target(subject)):
        return named
    if (own := subject.own_target) and own.capability >= _OLDEST_IN_EVERY_RELEASE:
        return own
    # After a boot, the first user of the driver makes its devices, which a confined one cannot.
    here = this_machine().gpus
    return named or (parse_architecture(here[0].target) if here else None)


@functools.cache
def this_machine() -> Machine:
    return probe_machine(harness_program())


def _names_a_target(subject: Subject) -> bool:
    return nvcc.values_of(subject.flags, nvcc.ARCHITECTURE) not in ([], ["native"])


def with_target(subject: Subject, target: Architecture | None) -> Subject:
    """nvcc's default architecture differs between releases, so the flags always name one."""
    if _names_a_target(subject):
        return subject
    rest = nvcc.without(subject.flags, nvcc.ARCHITECTURE)
    return subject.with_flags((f"-arch={target or REFERENCE_ARCHITECTURE}", *rest))


def machine_code_instead(flags: Sequence[str], target: Architecture | None) -> str:
    """Where the driver would compile PTX for `target`: the flag that has ptxas do so instead."""
    named = " ".join(nvcc.values_of(flags, nvcc.ARCHITECTURE))
    if target is None or "all" in named:
        return ""
    for name in re.findall(r"(?:sm|lto)_(\w+)", named):
        lowest, highest = parse_architecture(name).runs_on("sass")
        if lowest <= target.capability <= highest:
            return ""
    older = [int(number) for number in re.findall(r"_(\d+)\b", named)]
    usable = [number for number in older if number <= target.capability]
    return f"-gencode=arch=compute_{max(usable)},code={target}" if usable else ""
