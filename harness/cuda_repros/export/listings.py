"""The PTX and SASS of a case, for a report of wrong code."""

import re
from pathlib import Path

from cuda_repros.export.case import Case
from cuda_repros.system.processes import run_capped
from cuda_repros.toolchain.tools import find_tools

_STAGES_OF_DEVICE_CODE = ("nvvm", "ptxas", "driver-jit")


def device_listings(case: Case, folder: Path) -> dict[str, str]:
    """`folder` is private, and holds the case's files. What cannot be made is left out."""
    if not case.is_program or case.fails_to_build or case.stage not in _STAGES_OF_DEVICE_CODE:
        return {}
    listings = {}
    flags = [flag for flag in case.flags if flag not in case.files]
    if case.compiler.run([*flags, "-ptx", "repro.cu"], folder).outcome.status == "ok":
        ptx = (folder / "repro.ptx").read_text(errors="replace")
        listings["PTX"] = re.sub(r"^\s*(//.*|\.file.*)?\n", "", ptx, flags=re.MULTILINE)
    disassembler = next(iter(find_tools("nvdisasm", case.compiler.toolkit)), None)
    if (
        disassembler
        and case.compiler.run([*flags, "-cubin", "repro.cu"], folder).outcome.status == "ok"
    ):
        sass = run_capped([disassembler, "-c", "repro.cubin"], folder)
        if sass.status == 0:
            kept = re.findall(r"^(?:\S+:|\s+/\*\w+\*/(?!\s+NOP).*)$", sass.output, re.MULTILINE)
            listings["SASS"] = re.sub(" {2,}", "  ", "\n".join(kept)) + "\n"
    return listings
