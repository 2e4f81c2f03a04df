"""What `advise` prints of a binary."""

from pathlib import Path

from cuda_repros.advise.binary import BinaryAdvice, Part
from cuda_repros.advise.items import group_lines, legend_lines
from cuda_repros.advise.support import oldest_driver
from cuda_repros.model.versions import parse_version
from cuda_repros.system.words import columns, counted, one_line

_MOST_ROWS = 20


def binary_text(advice: BinaryAdvice, *, everything: bool = False) -> str:
    toolkits = ", ".join(advice.toolkits) or "(unknown)"
    jit = f"The JIT of {advice.driver}" if advice.driver else "The driver's JIT"
    groups = {
        f"CUDA {toolkits} can give {counted(len(advice.bugs), 'wrong answer')}": advice.bugs,
        f"{jit} can give {counted(len(advice.jit_bugs), 'wrong answer')}": advice.jit_bugs,
    }
    untested = f"Cannot tell for {counted(len(advice.unknown), 'wrong answer')}"
    if everything:
        groups[untested] = advice.unknown
    lines = [line for heading, items in groups.items() for line in group_lines(heading, items)]
    if advice.unknown and not everything:
        lines.append(f"{untested}, which were not measured there: --all lists them.")
    if items := [item for items in groups.values() for item in items]:
        lines += [*legend_lines(items), "Whether this file's code meets any of them is not known."]
    lines += advice.warnings
    if lines:
        lines.append("")
    parts = sorted(advice.parts, key=lambda part: (part.runs != "no", part.runs == "unused"))
    shown = parts if everything else parts[:_MOST_ROWS]
    lines += [line for part in shown for line in _part_lines(part)]
    if len(shown) < len(parts):
        lines.append(f"And {len(parts) - len(shown):,} more: --all lists them.")
    name = one_line(Path(advice.file).name)
    return "\n".join([*lines, "", f"{name} was built by CUDA {toolkits}.", _verdict(advice)])


def _part_lines(part: Part) -> list[str]:
    words = {
        "sass": "as SASS for ",
        "jit": "through the JIT, from PTX for ",
        "no": "no: ",
        "unused": "not needed: ",
    }
    rows = [["SASS", " ".join(part.sass) or "none"], ["PTX", " ".join(part.ptx) or "none"]]
    if part.runs:
        rows.append(["Runs", words[part.runs] + part.detail])
    count = "1 fat binary" if part.count == 1 else f"{part.count:,} fat binaries"
    by = f" by CUDA {', '.join(part.toolkits)}" if part.toolkits else ""
    return [f"{one_line(part.file)}: {count}{by}", *columns(rows, "  ")]


def _verdict(advice: BinaryAdvice) -> str:
    if not advice.runs:
        return "--arch sm_NN says whether it runs on a GPU."
    where = f"{advice.arch} with {advice.driver}" if advice.driver else advice.arch
    failing = sum(part.count for part in advice.parts if part.runs == "no")
    total = sum(part.count for part in advice.parts)
    jitted = sum(part.count for part in advice.parts if part.runs == "jit")
    share = f" for {jitted:,} of its {total:,} fat binaries" if jitted < total else ""
    said = {
        "sass": f"It runs on {where} as SASS.",
        "jit": f"It runs on {where} through the driver's JIT{share}.",
        "no": f"It will not run on {where}.",
        "partly": f"On {where}, {failing:,} of its {total:,} fat binaries will not run. "
        "A launch from one fails; a library that picks its kernels by GPU may never make one.",
    }[advice.runs]
    if unused := sum(part.count for part in advice.parts if part.runs == "unused"):
        said += f" It seems to pick kernels by GPU: {unused:,} fat binaries are for others."
    if not advice.needs_cuda or (advice.driver and not advice.fails):
        return said
    needed = oldest_driver(parse_version(advice.needs_cuda))
    return f"{said} It needs {'' if needed.release else 'a driver for '}{needed} or newer."
