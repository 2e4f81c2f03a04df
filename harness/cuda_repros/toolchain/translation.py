"""What nvcc's flags ask for, in terms that another compiler can be given."""

import re
from collections.abc import Sequence
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.toolchain.compiler import FULL_OPTIMISATION, Image

DEBUG = ("-G", "--device-debug")
LINE_INFO = ("-lineinfo", "--generate-line-info")
FAST_MATH = ("-use_fast_math", "--use_fast_math")
REGISTERS = ("-maxrregcount", "--maxrregcount")
FMAD = ("-fmad", "--fmad")
RDC = ("-rdc", "--relocatable-device-code")
LTO = ("-dlto", "--dlink-time-opt")
TO_PTX = ("-ptx", "--ptx")
TO_CUBIN = ("-cubin", "--cubin")
TO_RELOCATABLE = ("-dc", "--device-c")
LINKER_OPTION = ("-Xlinker", "--linker-options")
RUNTIME = ("-cudart", "--cudart")
# They steer nvcc itself, or switch on what the others always do.
ONLY_FOR_NVCC = (
    *nvcc.HOST_COMPILER,
    *("-expt-relaxed-constexpr", "--expt-relaxed-constexpr", "-t", "--threads"),
    *("-extended-lambda", "--extended-lambda", "-expt-extended-lambda", "--expt-extended-lambda"),
    *("-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler"),
    *("-allow-unsupported-compiler", "--allow-unsupported-compiler"),
    *("-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets"),
)
_NO_DEVICE_CODE = (
    *(*nvcc.HOST_OPTION, *LINKER_OPTION, *RUNTIME, *nvcc.LANGUAGE, *nvcc.LIBRARY_FOLDER),
    *(*ONLY_FOR_NVCC, *nvcc.ARCHITECTURE, *nvcc.PHASE, *nvcc.OUTPUT),
)


def device_options(arguments: Sequence[str]) -> list[nvcc.Option]:
    """Without what concerns host code, and what the functions below read."""
    return [
        option
        for option in nvcc.options_in(arguments)
        if nvcc.name_of(option) not in _NO_DEVICE_CODE and not _is_library(option)
    ]


def _is_library(option: nvcc.Option) -> bool:
    return option[0].startswith("-l") and option[0] not in ("-lineinfo", "-lto")


def architectures_in(arguments: Sequence[str]) -> list[Architecture]:
    """Those whose machine code is asked for, or else those whose PTX is."""
    named = " ".join(nvcc.values_of(arguments, nvcc.ARCHITECTURE))
    found = re.findall(r"sm_(\w+)", named) or re.findall(r"(?:compute|lto)_(\w+)", named)
    try:
        return list(dict.fromkeys(map(parse_architecture, found or named.split())))
    except ValueError as error:
        raise nvcc.FlagError(str(error)) from error


def wants_only_ptx(arguments: Sequence[str]) -> bool:
    named = " ".join(nvcc.values_of(arguments, nvcc.ARCHITECTURE))
    return bool(nvcc.only(arguments, TO_PTX)) or ("compute_" in named and "sm_" not in named)


def is_relocatable(arguments: Sequence[str]) -> bool:
    last = nvcc.values_of(arguments, RDC)[-1:]
    return last == ["true"] or bool(nvcc.only(arguments, TO_RELOCATABLE))


def handed_on(arguments: Sequence[str], names: Sequence[str]) -> list[str]:
    """The words that options such as -Xptxas carry."""
    values = nvcc.values_of(arguments, names)
    return [word for value in values for word in re.split(r"[,\s]+", value) if word]


def product_name(arguments: Sequence[str], source: str, suffix: str) -> str:
    """As nvcc would name it."""
    named = nvcc.values_of(arguments, nvcc.OUTPUT_FILE)
    return named[-1] if named else f"{Path(source).stem}{suffix}"


def jit_settings(arguments: Sequence[str]) -> tuple[int, bool]:
    """The level of optimisation, and whether to debug: all of ptxas's options that a JIT takes."""
    options = handed_on(arguments, nvcc.PTXAS_OPTION)
    if "-g" in options or nvcc.only(arguments, DEBUG):
        return 0, True
    levels = re.findall(r"(?:-O|--opt-level[= ])(\d)", " ".join(options))
    return int(levels[-1]) if levels else FULL_OPTIMISATION, False


def for_jit(ptx: Image, arguments: Sequence[str]) -> Image:
    level, debug = jit_settings(arguments)
    return ptx._replace(jit_level=level, jit_debug=debug)
