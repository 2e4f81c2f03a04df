"""Times `list`, `search` and `advise` on ten copies of the catalogue, and how each command starts.

Run: python harness/benchmarks/lookups.py
"""

import tempfile
import time
from pathlib import Path

import typer
from timing import time_command

from catalogue import TIMES, write_copies
from cuda_repros.cli.main import app
from cuda_repros.model.catalogue import find_repros

MESSAGE = "cast.h:45:120: error: expected template-name before '<' token"
_SETTLING_SECONDS = 3  # The index leaves out files that are younger.


def write_log(path: Path, files: int) -> None:
    """In colour, with a warning for each file and an ordinary error for every fifth."""
    includes = " ".join(f"-I/home/user/project/third_party/lib{n}/include" for n in range(30))
    with path.open("w") as log:
        for n in range(files):
            print(f"\x1b[32m[{n}/{files}]\x1b[0m nvcc {includes} -c k{n}.cu", file=log)
            print(f'k{n}.cu(9): warning #177-D: variable "x" was never referenced', file=log)
            if n % 5 == 0:
                print(f'k{n}.cu(3): error: identifier "y" is undefined\n  y;\n  ^', file=log)
        print(MESSAGE, file=log)


def main(folder: Path) -> None:
    write_copies(folder / "copies")
    write_log(log := folder / "build.log", 20_000)
    time.sleep(_SETTLING_SECONDS)
    for times, more in ((1, []), (TIMES, [f"--catalogue={folder / 'copies'}"])):
        size = f"{times * len(find_repros()):,} repros"
        time_command(f"list, {size}", "list", *more)
        time_command(f"search, {size}", "search", MESSAGE, *more)
        time_command(f"show, {size}", "show", "max3-drops-negation", *more)
        time_command(f"advise, a move, {size}", "advise", "--from=12.4", "--to=13.2", *more)
        time_command(f"advise, a ranking, {size}", "advise", "--from=12.4", *more)
    time_command(f"search, a log of {log.stat().st_size >> 20} MiB", "search", log)
    time_command("--help", "--help")
    for command in typer.main.get_group(app).commands:
        time_command(f"{command} --help", command, "--help")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
