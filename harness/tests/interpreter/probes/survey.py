"""Runs every build of the probes in the interpreter, with every form allowed."""

import re

from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.disassembly import disassemble
from probes.answers import answers_in, stored
from probes.runner import INTERPRETER, replies

TRUSTED = INTERPRETER / "trusted_forms.hpp"
_TRUSTED_TEXT = """\
// Written by `python -m probes trust`: the forms that the probes execute, sorted.
#pragma once

#include <string_view>

namespace repro::interpreter {{

// clang-format off
inline constexpr std::string_view trusted_forms[] = {{  // NOLINT(*-avoid-c-arrays)
{forms}}};
// clang-format on

}}  // namespace repro::interpreter
"""


def programs_of(builds):
    cache = Cache()
    steps = disassemble({build.cubin for build in builds}, cache)
    assert all(step.product for step in steps.values()), [step.outcome for step in steps.values()]
    return {str(build): cache.path(steps[build.cubin].product) for build in builds}


def differences(runner, build, program, wanted, forms):
    """Yields each probe that the interpreter answers otherwise than the GPU did."""
    with replies(runner, program, build.launches, forms=forms) as given:
        for launch, reply in zip(build.launches, given, strict=True):
            for probe, answer in answers_in(launch, reply).items():
                if answer != wanted.get(probe):
                    yield f"{build}: {probe}: {answer}, and on the GPU {wanted.get(probe)}"


def survey(runner, builds):
    """The differences from the GPU, and the forms that ran."""
    programs, wanted, forms = programs_of(builds), stored(), set()

    def check(build):
        return list(differences(runner, build, programs[str(build)], wanted, forms))

    return sorted(line for _, lines in in_parallel(check, builds) for line in lines), forms


def trusted_forms():
    return re.findall(r'^"(.*)",$', TRUSTED.read_text(), re.MULTILINE)


def trust(forms):
    lines = "".join(f'"{form}",\n' for form in sorted(forms))
    TRUSTED.write_text(_TRUSTED_TEXT.format(forms=lines))
