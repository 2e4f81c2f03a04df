"""Times `build` and `run` on the catalogue, and on ten copies of it, for the quick matrix.

The copies share their compiles, so this shows the runner's own cost.
Run: python harness/benchmarks/catalogue.py
"""

import shutil
import tempfile
from pathlib import Path

from timing import time_command

from cuda_repros.model.catalogue import find_repros
from cuda_repros.system.files import DATA

TIMES = 10


def write_copies(folder: Path) -> None:
    (folder / "expected").mkdir(parents=True)
    shutil.copy(DATA / "expected/_sets.toml", folder / "expected")
    for name, source in find_repros().items():
        for copy in (f"{name}-copy{number}" for number in range(1, TIMES)):
            shutil.copytree(source, folder / "repros" / source.parent.name / copy)
            if (expected := DATA / "expected" / f"{name}.toml").exists():
                shutil.copy(expected, folder / "expected" / f"{copy}.toml")


def main(folder: Path) -> None:
    write_copies(folder / "copies")
    for times, more in ((1, []), (TIMES, [f"--catalogue={folder / 'copies'}"])):
        size, pack = f"{times * len(find_repros())} repros", folder / f"pack{times}"
        time_command(f"build, nothing to compile, {size}", "build", "-o", pack, *more)
        time_command(f"run, {size}", "run", "--pack", pack, "--results", folder / "results.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
