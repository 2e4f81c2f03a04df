"""A report replaces an earlier report, and no other file."""

import re
from pathlib import Path

from cuda_repros.system.errors import UserError

# How the page, the JUnit file and the Markdown begin.
_OPENING = re.compile(
    rb"<title>\w+: CUDA toolchain report</title>"
    rb'|<testsuites name="cuda-repros"'
    rb"|\A# CUDA toolchain report\n"
)
_OPENING_BYTES = 1000


def check_destination(path: Path) -> None:
    # /dev/stdout leads to a log that the user has chosen to write to.
    if not path.is_file() or path.is_relative_to("/dev"):
        return
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if opening and not _OPENING.search(opening):
        raise UserError(f"{path} exists and is not a report; name another file, or delete it")
