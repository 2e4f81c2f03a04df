"""The three files of a repro, from a specimen."""

import hashlib
import re
import struct
import textwrap

import tomlkit

from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.examination import DISARMED, HANG_SECONDS, Specimen
from cuda_repros.hunt.tool import language_of
from cuda_repros.model.catalogue import FOUND_HERE

_EFFECTS = {"wrong": "wrong-answer", "fault": "fault", "endless": "hang", "crash": "crash"}
_DEEDS = {
    "wrong": "miscompiles",
    "fault": "makes a faulting kernel of",
    "endless": "makes an endless loop of",
    "crash": "fails on",
}
_NAMED_OPERATIONS = 4


def name_of(specimen: Specimen) -> str:
    stems = dict.fromkeys(name.partition(".")[0] for name in specimen.operations)
    digest = hashlib.sha256(specimen.kernel.encode()).hexdigest()[:6]
    return "-".join([*list(stems)[-_NAMED_OPERATIONS:], digest])


def title_of(specimen: Specimen) -> str:
    names = list(dict.fromkeys(specimen.operations))
    listed = ", ".join(names[:_NAMED_OPERATIONS])
    if len(names) > _NAMED_OPERATIONS:
        listed += " and more"
    return f"{specimen.stage} {_DEEDS[specimen.failure.state]} {listed}"


def files_of(specimen: Specimen, bench: Bench) -> dict[str, str]:
    source = bench.source([specimen.kernel], "inline")
    if specimen.control == DISARMED:
        disarmed = bench.source([specimen.kernel], "disarmed")
        source = f"#ifndef WORKAROUND\n{source}#else\n{disarmed}#endif\n"
    files = (
        {"repro.ptx": bench.source([specimen.kernel])}
        if specimen.is_bare_ptx
        else {"repro.cu": source}
    )
    files["repro.toml"] = _settings(specimen, bench)
    return files if specimen.is_crash else files | {"test.cpp": _test(specimen, bench)}


def _settings(specimen: Specimen, bench: Bench) -> str:
    workaround = f"Pass {' '.join(specimen.control)}." if specimen.control else "None is known."
    if specimen.control == DISARMED:
        workaround = "As -DWORKAROUND does, hide the constants and branch in place of guards."
    settings: dict[str, object] = {
        "title": title_of(specimen),
        "source": FOUND_HERE,
        "stage": specimen.stage,
        "effect": _EFFECTS[specimen.failure.state],
        "kind": "compile" if specimen.is_crash else "kernel",
        "mechanism": "Not known. The kernel was generated, and shrunk while it still failed.",
        "workaround": workaround,
        "tags": ["inline-ptx" if language_of(specimen.kernel) == "ptx" else "plain-cuda"],
        "control": specimen.control,
        "axes": [],
    }
    if specimen.is_crash:
        settings["flags"] = ["-cubin"]
    if specimen.failure.capped:
        settings |= {"effect": "hang", "compile_seconds": HANG_SECONDS}
    if specimen.failure.state == "fault":
        settings["faults"] = True
    if bench.arch != REFERENCE_ARCHITECTURE:
        settings["architectures"] = [str(bench.arch)]
    elif not specimen.is_crash:
        settings["requires"] = {"capability": "9.0"}
    return tomlkit.dumps(settings)


def _words(content: list[int]) -> str:
    words = ", ".join(f"{word:#x}" for (word,) in struct.iter_unpack("<I", bytes(content)))
    lines = textwrap.wrap(words, 90)
    return "{" + "".join(f"\n      {line}" if len(lines) > 1 else line for line in lines) + "}"


def _test(specimen: Specimen, bench: Bench) -> str:
    about = bench.tool.describe(specimen.kernel)
    scalars = "".join(f", std::uint{width}_t{{{bits:#x}U}}" for width, bits in about.parameters)
    return (
        f'#include "repro.hpp"\n\nREPRO(found_{re.sub("-", "_", name_of(specimen))}) {{\n'
        f"  const auto data = gpu.input<unsigned>({_words(about.given)});\n"
        f'  gpu.launch("k0", {{.grid = 1, .block = {about.threads}}}, data{scalars});\n'
        f"  EXPECT_HOLDS(data, {_words(specimen.right)});\n}}\n"
    )
