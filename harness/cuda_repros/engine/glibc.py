"""Which of a pack's repros need a newer glibc than the harness does."""

import functools
import re
from pathlib import Path

from cuda_repros.model.pack import read_manifest

OLDEST_MINOR = 28
# The names of the symbol versions that a shared object needs are in its string table.
_VERSION_NAME = re.compile(rb"\0GLIBC_2\.(\d+)")


def portability_warning(pack: Path) -> str:
    """Host code is linked against the glibc of the host compiler under test, not the harness's."""

    @functools.cache
    def needed_by(blob: str) -> int:
        return max(map(int, _VERSION_NAME.findall((pack / "blobs" / blob).read_bytes())), default=0)

    needs = [
        (needed_by(cell.image), cell)
        for cell in read_manifest(pack).cells
        if cell.runtime and needed_by(cell.image) > OLDEST_MINOR
    ]
    if not needs:
        return ""
    repros = ", ".join(sorted({cell.repro for _, cell in needs}))
    host = needs[0][1].host.partition(".")[0]
    return (
        f"this pack needs glibc 2.{max(minor for minor, _ in needs)}, because of {repros}. "
        f"For glibc 2.{OLDEST_MINOR}, build with --host conda-{host if 'gcc' in host else 'gcc-12'}"
    )
