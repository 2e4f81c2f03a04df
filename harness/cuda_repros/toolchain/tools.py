"""Where compute-sanitizer, cuda-gdb and the disassemblers are looked for."""

import os
import shutil

from cuda_repros.toolchain.install import tool_folders
from cuda_repros.toolchain.toolkit import Toolkit


def _folders(toolkit: Toolkit | None) -> list[str]:
    # The toolkit's own come first: another release's may misread its code.
    own = [toolkit.bin] if toolkit else []
    return [str(folder) for folder in (*own, *os.get_exec_path(), *tool_folders())]


def tool_search_path() -> str:
    """PATH, and then the folders that `toolkits install --tools` filled."""
    return os.pathsep.join(_folders(None))


def find_tools(name: str, toolkit: Toolkit) -> list[str]:
    """Every program of this name, the best for the toolkit's code first."""
    found = (shutil.which(name, path=folder) for folder in _folders(toolkit))
    return list(dict.fromkeys(filter(None, found)))
