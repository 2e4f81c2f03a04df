"""The folders that the runner adds to the harness's search for tools."""

import os
from pathlib import Path

from cuda_repros.toolchain.install import tool_folders


def tool_search_path(*first: Path) -> str:
    """PATH, and then the folders that `toolkits install --tools` filled."""
    return os.pathsep.join(map(str, (*first, *os.get_exec_path(), *tool_folders())))
