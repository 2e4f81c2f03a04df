"""nvcc's common flags, as clang spells them. Any other is taken for clang's own."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cuda_repros.model import flags as nvcc
from cuda_repros.toolchain import translation as asked

_FLUSH = "-fcuda-flush-denormals-to-zero"
_SWITCHES = {
    asked.DEBUG: ("-g", "--cuda-noopt-device-debug"),
    asked.LINE_INFO: ("-gline-tables-only",),
    asked.FAST_MATH: (_FLUSH, "-fcuda-approx-transcendentals"),
    asked.LTO: ("-foffload-lto",),
    ("--shared", "-shared"): ("-shared",),
    ("--preprocess", "-E"): ("-E",),
}
_BY_VALUE = {
    ("fmad", "true"): (),
    ("fmad", "false"): ("-ffp-contract=off", "-Xcuda-ptxas", "--fmad=false"),
    ("ftz", "true"): (_FLUSH,),
    ("ftz", "false"): (),
    ("prec-div", "true"): (),
    ("prec-sqrt", "true"): (),
    ("x", "cu"): ("-x", "cuda"),
    ("default-stream", "per-thread"): ("-fgpu-default-stream=per-thread",),
    ("default-stream", "legacy"): (),
    ("Werror", "all-warnings"): ("-Werror",),
}
_PREFIXES = {
    nvcc.STANDARD: "-std=",
    nvcc.MACRO: "-D",
    nvcc.INCLUDE_FOLDER: "-I",
    nvcc.LIBRARY_FOLDER: "-L",
    ("--pre-include",): "-include",
    ("--system-include", "-isystem"): "-isystem",
}
_DROPPED = (
    *(*asked.ONLY_FOR_NVCC, *asked.RUNTIME, *asked.RDC, *nvcc.ARCHITECTURE, *nvcc.OUTPUT),
    *("-diag-suppress", "--diag-suppress", "-Xcudafe", "-Xfatbin"),
)
_LINKING = ("-shared", "--shared", *nvcc.LINK)
_SHARED_RUNTIME, _STATIC_RUNTIME = ("-lcudart",), ("-lcudart_static", "-ldl", "-lrt", "-pthread")


class ClangArguments(NamedTuple):
    words: list[str]
    product: str
    links: bool


def clang_arguments(arguments: Sequence[str]) -> ClangArguments:
    inputs = nvcc.inputs_in(arguments)
    if not inputs:
        raise nvcc.FlagError("clang needs a source file")
    words = [f"--cuda-gpu-arch={arch}" for arch in asked.architectures_in(arguments)]
    # nvcc optimises device code unless it is told not to, and clang only when it is told to.
    words += [] if _level(arguments) or nvcc.only(arguments, asked.DEBUG) else ["-O3"]
    if asked.is_relocatable(arguments) or nvcc.only(arguments, asked.LTO):
        words += ["-fgpu-rdc", "--offload-new-driver"]
    for option in nvcc.options_in(arguments):
        words += _translated(option)
    phases = set(nvcc.only(arguments, nvcc.PHASE))
    if phases.intersection(nvcc.PRINTING_PHASE):
        named = asked.product_name(arguments, "", "")
        return ClangArguments([*words, *(("-o", named) if named else ())], named, False)
    if phases.issubset(_LINKING) and not {"-S", "-fsyntax-only"}.intersection(arguments):
        product = asked.product_name(arguments, "a", ".out")
        runtime = nvcc.values_of(arguments, asked.RUNTIME)[-1:]
        if runtime != ["none"]:
            words += _SHARED_RUNTIME if runtime == ["shared"] else _STATIC_RUNTIME
        return ClangArguments([*words, "-o", product], product, True)
    if phases.intersection(asked.TO_PTX):
        words, suffix = [*words, "--cuda-device-only", "-S"], ".ptx"
    elif phases.intersection(asked.TO_CUBIN):
        words, suffix = [*words, "--cuda-device-only", "-c"], ".cubin"
    else:
        words, suffix = [*words, "-c"], ".o"
    # With several sources clang names the products itself.
    if len(inputs) > 1 or "-fsyntax-only" in arguments:
        return ClangArguments(words, "", False)
    product = asked.product_name(arguments, inputs[0], suffix)
    return ClangArguments([*words, "-o", product], product, False)


def level_for_ptxas(arguments: Sequence[str]) -> tuple[str, ...]:
    """What clang would tell ptxas, in nvcc's spelling. The last level given to ptxas holds."""
    if nvcc.only(arguments, asked.DEBUG):
        return ()
    level = _level(arguments) or "3"
    return ("-Xptxas", f"-O{level if level.isdigit() else 2}")


def _level(arguments: Sequence[str]) -> str:
    spelt = (re.fullmatch(r"-O(\w+)", "".join(option)) for option in nvcc.options_in(arguments))
    return next(reversed([level[1] for level in spelt if level]), "")


def _translated(option: nvcc.Option) -> Sequence[str]:
    name, value = nvcc.name_of(option), nvcc.value_of(option)
    for names, words in _SWITCHES.items():
        if name in names:
            return words
    if name in _DROPPED or (name in nvcc.PHASE and name not in nvcc.PRINTING_PHASE):
        return ()
    if (name.lstrip("-"), value) in _BY_VALUE:
        return _BY_VALUE[name.lstrip("-"), value]
    for spellings, prefix in _PREFIXES.items():
        if name in spellings:
            return [prefix + value]
    if name in (*nvcc.PTXAS_OPTION, *asked.REGISTERS):
        given = asked.handed_on(option, nvcc.PTXAS_OPTION) or [f"--maxrregcount={value}"]
        return [word for one in given for word in ("-Xcuda-ptxas", one)]
    if name in nvcc.HOST_OPTION:
        return asked.handed_on(option, nvcc.HOST_OPTION)
    if name in asked.LINKER_OPTION:
        return [f"-Wl,{value}"]
    return ["".join(option)] if name == "-O" else option
