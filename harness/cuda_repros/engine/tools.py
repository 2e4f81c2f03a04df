"""Asks the harness where compute-sanitizer, cuda-gdb or a disassembler is."""

import os
import subprocess

import msgspec

from cuda_repros.engine.native import harness_program
from cuda_repros.toolchain.toolkit import Release
from cuda_repros.toolchain.tools import tool_search_path


def find_tools(name: str, toolkit: Release) -> list[str]:
    """The toolkit's own comes first: another release's may misread its code."""
    environment = {**os.environ, "PATH": tool_search_path(toolkit.bin)}
    found = subprocess.check_output([harness_program(), "find-tool", name], env=environment)
    return msgspec.json.decode(found, type=list[str])
