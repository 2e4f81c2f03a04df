"""The PTX and SASS of a bug report, for a report of wrong code."""

import re
import sys
from pathlib import Path

from cuda_repros.engine.tools import find_tools
from cuda_repros.export.bug_report import BugReport
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import run_capped
from cuda_repros.system.redaction import Redactor
from cuda_repros.toolchain.disassembly import installed_nvdisasm
from cuda_repros.toolchain.toolkit import Release

_STAGES_OF_NO_DEVICE_CODE = (
    "runtime",
    "driver",
    "library",
    "sanitizer",
    "debugger",
    "host-compiler",
)
# Debugging data spells out the folder of the build, byte by byte.
_CLUTTER = re.compile(r"^\s*(//.*|\.file.*|\.section\s+\.debug[^}]*\}.*)?\n", re.MULTILINE)
# So does a string, such as the __FILE__ of an assertion in a header.
_BYTES = re.compile(r"(\.b8 \S+)\[\d+\] = \{(\d+(?:, \d+)*)\}")


def device_listings(bug: BugReport, folder: Path, redactor: Redactor) -> dict[str, str]:
    """`folder` is private, and holds the report's files. What cannot be made is left out."""
    if not bug.is_program or bug.fails_to_build or bug.stage in _STAGES_OF_NO_DEVICE_CODE:
        return {}
    flags, listings = [flag for flag in bug.flags if flag not in bug.files], {}

    def builds(phase: str) -> bool:
        return bug.compiler.run([*flags, phase, "repro.cu"], folder).outcome.status == "ok"

    if builds("-ptx"):
        ptx = (folder / "repro.ptx").read_text(errors="replace")
        if ".entry" not in ptx:
            return {}
        listings["PTX"] = _for_reading(ptx, redactor)
    if builds("-cubin") and (disassembler := _disassembler(bug.compiler.toolkit)):
        sass = run_capped([disassembler, "-c", "repro.cubin"], folder)
        if sass.status == 0:
            kept = re.findall(r"^(?:\S+:|\s+/\*\w+\*/(?!\s+NOP).*)$", sass.output, re.MULTILINE)
            listings["SASS"] = re.sub(" {2,}", "  ", "\n".join(kept)) + "\n"
    return listings


def _disassembler(toolkit: Release) -> str | None:
    try:
        return next(iter(find_tools("nvdisasm", toolkit)), None) or str(installed_nvdisasm())
    except UserError as error:
        print(f"warning: the report has no SASS: {error}", file=sys.stderr)
        return None


def _for_reading(ptx: str, redactor: Redactor) -> str:
    def without_homes(array: re.Match[str]) -> str:
        text = bytes(map(int, array[2].split(","))).decode(errors="surrogateescape")
        if (hidden := redactor.without_homes(text)) == text:
            return array[0]
        values = [*hidden.encode(errors="surrogateescape").rstrip(b"\0"), 0]
        return f"{array[1]}[{len(values)}] = {{{', '.join(map(str, values))}}}"

    return redactor.without_homes(_BYTES.sub(without_homes, _CLUTTER.sub("", ptx)))
