"""Times `sweep` of the wrong-code programs in buried/ on one toolkit. It needs a GPU.

Run: python harness/benchmarks/sweep.py [TOOLKIT]
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from timing import time_command

BURIED = Path(__file__).resolve().with_name("buried")
PROGRAMS = ("radio", "stripes", "coldchain")


def main(toolkit: str = "default") -> None:
    for name in PROGRAMS:
        source = BURIED / f"{name}.cu"
        arguments = ["sweep", str(source), "--json", "--toolkit", toolkit]
        arguments += ["--", f"-I{BURIED / 'include'}"]
        start = time.perf_counter()
        command = [sys.executable, "-m", "cuda_repros", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        first = time.perf_counter() - start
        if done.returncode != 1:
            print(f"{name}: it does not go wrong with this toolkit and GPU")
            continue
        found = json.loads(done.stdout)
        print(
            f"{name}: first in {first:.2f} s; {found['stage']}",
            *found["own_fault"],
            *found["notes"],
        )
        time_command(f"sweep {name}.cu, {len(source.read_text().splitlines())} lines", *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
