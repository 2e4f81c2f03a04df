"""Lays a reduced file out for reading."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from cuda_repros.reduce.outline import Outline
from cuda_repros.source.tokens import words_in
from cuda_repros.triage.subject import encoded

_STYLE = (
    "{BasedOnStyle: Google, ColumnLimit: 100, SortIncludes: false, FixNamespaceComments: false}"
)


def find_formatter() -> str | None:
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    return shutil.which("clang-format", path=os.pathsep.join(folders))


def tidy(text: str) -> str:
    """Without comments and blank lines, and through clang-format if that is installed."""
    plain = Outline(text).edited({})
    if formatter := find_formatter():
        command = [formatter, f"--style={_STYLE}", "--assume-filename=reduced.cu"]
        done = subprocess.run(command, input=encoded(plain), capture_output=True, check=False)
        formatted = done.stdout.decode(errors="surrogateescape")
        if done.returncode == 0 and words_in(formatted) == words_in(plain):
            return formatted
    return plain
