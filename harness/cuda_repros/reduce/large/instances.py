"""Spells out the kernels and device functions that a file instantiates, so they need no caller."""

import re
from collections.abc import Iterable
from pathlib import Path

from cuda_repros.model.compilers import NVCC
from cuda_repros.reduce.extraction.signature import spelt
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.shortcuts import NO_CODE, product_of, single_targets
from cuda_repros.reduce.sides import Side, Sides
from cuda_repros.toolchain.toolkit import ask

_KERNEL = re.compile(r'(?:"|\.entry )(_Z\w+)')
_FUNCTION = re.compile(r"\.func\b[^;{]*?\b(_Z\w+)")
_UNSPEAKABLE = re.compile(r"[{#~]|\)::|__nv_h?dl_|\boperator\b(?!\(\))")
_CAST_OF_A_NUMBER = re.compile(r"\((un)?(signed )?(short|char)\)(?=\d)")
_SYMBOLS_A_CALL = 200


def kernel_instances(sides: Sides, text: str) -> list[str]:
    """As explicit instantiations."""
    ways = [(sides.bad, f"-cuda {NO_CODE}")] if sides.bad.subject.compiler == NVCC else []
    if maker := sides.bad if sides.bad.trial.stage == "ptxas" else sides.good:
        ways.append((maker, "-ptx"))
    products = (_product(side, text, phase) for side, phase in ways)
    names = _demangled(_KERNEL.findall(next(filter(None, products), "")))
    # Only a template's symbol has the type that it returns.
    return [f"template __global__ {name};" for name in names if name.startswith("void ")]


def function_addresses(sides: Sides, text: str) -> list[str]:
    """Each is a variable and a kernel that uses it, which has the function compiled by itself."""
    ptx = _product(sides.bad, text.replace("__forceinline__", "inline"), "-G -ptx")
    outline = Outline(text)
    own = {outline.name(at) for unit in outline.walk() if unit.bodies for at in unit.declared}
    names = _demangled(_FUNCTION.findall(ptx), "--no-params")
    chosen = (name for name in names if _last_name(name) in (*own, "operator"))
    return [
        f"__device__ auto kept{n} = &{name}; __global__ void use{n}(void** p) {{ *p = &kept{n}; }}"
        for n, name in enumerate(chosen)
    ]


def _last_name(qualified: str) -> str:
    name = Outline(qualified)
    words = [name.words[at] for at in name.level(name.everything)]
    return next(filter(str.isidentifier, reversed(words)), "")


def _product(side: Side, text: str, phase: str) -> str:
    return product_of(side.holding(text), side.compiler, phase, single_targets(side.subject)[0])


def _demangled(symbols: Iterable[str], *options: str) -> list[str]:
    """But for those that source cannot spell, as of a lambda or a local class."""
    distinct, names = list(dict.fromkeys(symbols)), []
    for start in range(0, len(distinct), _SYMBOLS_A_CALL):
        batch = distinct[start : start + _SYMBOLS_A_CALL]
        names += ask(Path("c++filt"), *options, *batch).stdout.splitlines()
    plain = dict.fromkeys(_CAST_OF_A_NUMBER.sub("", spelt(name)) for name in names)
    return [name for name in plain if not _UNSPEAKABLE.search(name)]
