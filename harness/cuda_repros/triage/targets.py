"""Which GPU a user's file is built for, and who makes its machine code."""

import re
from collections.abc import Sequence

from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.toolkit import Toolkit, ask
from cuda_repros.triage.subject import Subject


def gpu_target(toolkit: Toolkit, wish: str | None = None) -> Architecture | None:
    """The GPU named by --arch, or else the one here. Asking nvcc spares building the harness."""
    if wish:
        try:
            return parse_architecture(wish)
        except ValueError as error:
            raise UserError(str(error)) from error
    plan = ask(toolkit.nvcc, "-dryrun", "-arch=native", "-cubin", "probe.cu").stdout
    found = re.search(r"ptxas .*-arch=(sm_\d+)", plan)
    return parse_architecture(found[1]) if found and "Cannot find valid GPU" not in plan else None


def with_target(subject: Subject, target: Architecture | None) -> Subject:
    """nvcc's default architecture differs between releases, so the flags always name one."""
    if nvcc.values_of(subject.flags, nvcc.ARCHITECTURE) not in ([], ["native"]):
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
