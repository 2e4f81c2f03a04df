"""Spells out the instances of a file's kernel templates, so that they need no host code."""

import re
from pathlib import Path

from cuda_repros.reduce.extraction.signature import spelt
from cuda_repros.reduce.shortcuts import NO_CODE, product_of, single_targets
from cuda_repros.reduce.sides import Sides
from cuda_repros.toolchain.toolkit import ask

_SYMBOL = re.compile(r'(?:, "|\.entry )(_Z\w+)')
_LOCAL_TYPE = re.compile(r"[{#]|\)::|__nv_h?dl_")
_SYMBOLS_A_CALL = 200


def kernel_instances(sides: Sides, text: str) -> list[str]:
    """As explicit instantiations. One that depends on a lambda or a local class is left out."""
    ways = [(sides.bad, f"-cuda {NO_CODE}")] if sides.bad.subject.compiler == "nvcc" else []
    if maker := sides.bad if sides.bad.trial.stage == "ptxas" else sides.good:
        ways.append((maker, "-ptx"))
    products = (
        product_of(side.holding(text), side.compiler, phase, single_targets(side.subject)[0])
        for side, phase in ways
    )
    symbols = list(dict.fromkeys(_SYMBOL.findall(next(filter(None, products), ""))))
    names: list[str] = []
    for start in range(0, len(symbols), _SYMBOLS_A_CALL):
        names += ask(Path("c++filt"), *symbols[start : start + _SYMBOLS_A_CALL]).stdout.splitlines()
    # Only a template's symbol has the type that it returns.
    instances = (name for name in map(spelt, names) if name.startswith("void "))
    return [f"template __global__ {name};" for name in instances if not _LOCAL_TYPE.search(name)]
