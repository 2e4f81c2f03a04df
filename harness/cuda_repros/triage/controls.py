"""Changes of flags that may avoid a failure, and what each says about the stage at fault."""

import re
from collections.abc import Sequence

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.compilers import CLANG, NVCC, NVJITLINK, NVRTC, family_of
from cuda_repros.model.control import Control
from cuda_repros.toolchain.clang import BACK_END
from cuda_repros.toolchain.driver_jit import DRIVER_JIT
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.targets import machine_code_instead
from cuda_repros.triage.trial import RUN, Trial

PLAIN_PTXAS = Control(("-Xptxas", "-O0"))
DEBUG = Control(("-G",))
NO_CONTRACTION = Control(("-fmad=false",))
_PTXAS_LEVELS = (Control(("-Xptxas", "-O2")), Control(("-Xptxas", "-O1")), PLAIN_PTXAS)
_HOST_OPTIMISER = re.compile(r"-O ?[1-3]|--optimize|(-Xcompiler|--compiler-options)[ =]-O\w*$")
_SEPARATE = ("-rdc", "--relocatable-device-code", "-dlto", "--dlink-time-opt")


def _replacing(flags: Sequence[str], names: Sequence[str], *add: str) -> Control:
    return Control(add, nvcc.only(flags, names))


def _by_ptxas(flags: Sequence[str], target: Architecture | None) -> list[Control]:
    flag = machine_code_instead(flags, target)
    return [_replacing(flags, nvcc.ARCHITECTURE, flag)] if flag else []


def unoptimised_host(flags: Sequence[str]) -> Control:
    """The host compiler optimises only when it is told to."""
    levels = [o for o in nvcc.options_in(flags) if _HOST_OPTIMISER.match(" ".join(o))]
    return Control(drop=nvcc.words_of(levels))


def telling_the_stage(
    flags: Sequence[str], target: Architecture | None, compiler: str = NVCC
) -> dict[Control, str]:
    """Each switches off a stage's optimiser. The first that makes a program right names it."""
    by_ptxas, is_clang = _by_ptxas(flags, target), family_of(compiler) == CLANG
    return {
        **dict.fromkeys([*by_ptxas, PLAIN_PTXAS], DRIVER_JIT if by_ptxas else "ptxas"),
        _replacing(flags, _SEPARATE): "nvlink",
        DEBUG: BACK_END if is_clang else "nvvm",
        _without_optimiser(flags, compiler): BACK_END if is_clang else "host-compiler",
    }


def _without_optimiser(flags: Sequence[str], compiler: str) -> Control:
    """One level serves both of clang's sides, and it is given -O3 where the flags name none."""
    levels = unoptimised_host(flags)
    return Control(("-O0",), levels.drop) if family_of(compiler) == CLANG else levels


def controls_for(failure: Trial, subject: Subject, target: Architecture | None) -> list[Control]:
    """Those that can bear on this failure, the mildest first."""
    flags = subject.flags
    whole_program = _replacing(flags, _SEPARATE)
    if failure.stage == RUN:
        return controls_for_a_run(subject, target, on_gpu=failure.used_gpu)
    if failure.stage == DRIVER_JIT:
        found = list(_PTXAS_LEVELS)
    elif failure.stage in ("ptxas", "nvvm", "nvlink", NVRTC, NVJITLINK, BACK_END):
        levels = _PTXAS_LEVELS if failure.stage in ("ptxas", NVJITLINK) else ()
        others = [_replacing(flags, nvcc.ARCHITECTURE, f"-arch=sm_{n}") for n in (80, 90)]
        # PTX with no debugging information in it gains nothing from -G but -O0.
        debug = [DEBUG] if subject.language == "cuda" else []
        found = [*levels, *debug, whole_program, *others]
        if failure.stage == BACK_END:
            found.append(_without_optimiser(flags, subject.compiler))
    else:
        found = [_replacing(flags, nvcc.STANDARD, f"-std=c++{year}") for year in (17, 20)]
        if subject.compiler == NVCC:
            found.append(Control(("--expt-relaxed-constexpr",)))
    return [control for control in found if _changes(control, flags)]


def controls_for_a_run(
    subject: Subject, target: Architecture | None, *, on_gpu: bool
) -> list[Control]:
    flags = subject.flags
    device = [*_by_ptxas(flags, target), *_PTXAS_LEVELS, NO_CONTRACTION, DEBUG] if on_gpu else []
    found = [*device, _without_optimiser(flags, subject.compiler), _replacing(flags, _SEPARATE)]
    return [control for control in found if _changes(control, flags)]


def without_tuning(flags: Sequence[str]) -> Control:
    """What is left is what a build usually cannot do without: paths and the architecture."""
    tuning = (
        option
        for option in droppable(flags)
        if not nvcc.names_path(option) and nvcc.name_of(option) not in nvcc.ARCHITECTURE
    )
    return Control(drop=nvcc.words_of(tuning))


def _changes(control: Control, flags: Sequence[str]) -> bool:
    return set(nvcc.options_in(control.applied_to(flags))) != set(nvcc.options_in(flags))


def droppable(flags: Sequence[str]) -> list[nvcc.Option]:
    """All but the phase, which says what is judged, and the last architecture."""
    options = nvcc.options_in(nvcc.without(flags, nvcc.PHASE))
    targets = [option for option in options if nvcc.name_of(option) in nvcc.ARCHITECTURE]
    several = sum("arch=" in nvcc.value_of(option) for option in targets) > 1
    return [option for option in options if several or option not in targets]
