"""The PTX and SASS of a bug report, for a report of wrong code."""

import re
import sys
from pathlib import Path

from cuda_repros.engine.tools import find_tools
from cuda_repros.export.bug_report import BugReport
from cuda_repros.export.ptx_privacy import with_strings_changed, without_debug_data
from cuda_repros.model import flags as nvcc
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
_CLUTTER = re.compile(r"^\s*(//.*)?\n", re.MULTILINE)


def device_listings(bug: BugReport, folder: Path, redactor: Redactor) -> dict[str, str]:
    """`folder` is private, and holds the report's files. What cannot be made is left out."""
    if not bug.is_program or bug.fails_to_build or bug.stage in _STAGES_OF_NO_DEVICE_CODE:
        return {}
    source, listings = bug.inputs[0], {}
    flags = [flag for flag in nvcc.without(bug.flags_here, nvcc.PHASE) if flag not in bug.files]

    def builds(phase: str) -> bool:
        arguments = [*flags, phase, source, "-o", f"repro.{phase[1:]}"]
        return bug.compiler.run(arguments, folder).outcome.status == "ok"

    if not source.endswith(".ptx") and builds("-ptx"):
        ptx = (folder / "repro.ptx").read_text(errors="replace")
        if ".entry" not in ptx:
            return {}
        ptx = with_strings_changed(
            _CLUTTER.sub("", without_debug_data(ptx)), redactor.without_homes
        )
        listings["PTX"] = redactor.without_homes(ptx)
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
