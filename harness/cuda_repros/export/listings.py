"""The PTX and SASS of a bug report, for a report of wrong code."""

import re
from pathlib import Path

from cuda_repros.engine.tools import find_tools
from cuda_repros.export.bug_report import BugReport
from cuda_repros.system.processes import run_capped
from cuda_repros.system.redaction import Redactor

_STAGES_OF_DEVICE_CODE = ("nvvm", "ptxas", "driver-jit")
# Debugging data spells out the folder of the build, byte by byte.
_CLUTTER = re.compile(r"^\s*(//.*|\.file.*|\.section\s+\.debug[^}]*\}.*)?\n", re.MULTILINE)
# So does a string, such as the __FILE__ of an assertion in a header.
_BYTES = re.compile(r"(\.b8 \S+)\[\d+\] = \{(\d+(?:, \d+)*)\}")


def device_listings(bug: BugReport, folder: Path, redactor: Redactor) -> dict[str, str]:
    """`folder` is private, and holds the report's files. What cannot be made is left out."""
    if not bug.is_program or bug.fails_to_build or bug.stage not in _STAGES_OF_DEVICE_CODE:
        return {}
    flags, listings = [flag for flag in bug.flags if flag not in bug.files], {}

    def builds(phase: str) -> bool:
        return bug.compiler.run([*flags, phase, "repro.cu"], folder).outcome.status == "ok"

    if builds("-ptx"):
        listings["PTX"] = _for_reading((folder / "repro.ptx").read_text(errors="replace"), redactor)
    if (disassemblers := find_tools("nvdisasm", bug.compiler.toolkit)) and builds("-cubin"):
        sass = run_capped([disassemblers[0], "-c", "repro.cubin"], folder)
        if sass.status == 0:
            kept = re.findall(r"^(?:\S+:|\s+/\*\w+\*/(?!\s+NOP).*)$", sass.output, re.MULTILINE)
            listings["SASS"] = re.sub(" {2,}", "  ", "\n".join(kept)) + "\n"
    return listings


def _for_reading(ptx: str, redactor: Redactor) -> str:
    def without_homes(array: re.Match[str]) -> str:
        text = bytes(map(int, array[2].split(","))).decode(errors="surrogateescape")
        if (hidden := redactor.without_homes(text)) == text:
            return array[0]
        values = [*hidden.encode(errors="surrogateescape").rstrip(b"\0"), 0]
        return f"{array[1]}[{len(values)}] = {{{', '.join(map(str, values))}}}"

    return redactor.without_homes(_BYTES.sub(without_homes, _CLUTTER.sub("", ptx)))
