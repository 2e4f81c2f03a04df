"""Runs clang-format and clang-tidy on all C++ but the repro.cu files, whose bugs are fragile.

Given files, it checks only those.
"""

import re
import subprocess
import sys
from pathlib import Path

from cuda_repros.engine.harness import Harness
from cuda_repros.engine.harness_build import SOURCES
from cuda_repros.system.files import DATA, scratch_folder
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.toolkit import ask


def all_assertions_in_one(tests: list[Path]) -> str:
    """Parsing GoogleTest once instead of for each test.cpp saves minutes."""
    headers = {line for test in tests for line in re.findall("#include <.*>", test.read_text())}
    parts = (
        f'namespace test{number} {{\n#include "{test}"  // NOLINT(*-suspicious-include)\n}}'
        for number, test in enumerate(tests)
    )
    return "\n".join(['#include "repro.hpp"', *sorted(headers), *parts, ""])


def main() -> int:
    files = [Path(name).absolute() for name in sys.argv[1:]] or [
        *sorted(DATA.glob("harness/**/*.[ch]pp")),
        *sorted(DATA.glob("repros/*/*/test.cpp")),
    ]
    formatted = subprocess.run(["clang-format", "--dry-run", "--Werror", *files])
    tests = [path for path in files if path.name == "test.cpp"]
    units = [path for path in files if path.suffix == ".cpp" and path not in tests]

    harness = Harness(Cache())
    with scratch_folder() as scratch:
        harness.build.configure_in_place(SOURCES, Path(scratch))
        # A file that compile_commands.json lacks gets the flags of one that it has.
        command = ["clang-tidy", "--quiet", f"--config-file={DATA}/.clang-tidy", f"-p={scratch}"]
        if sysroot := ask(harness.cxx.path, "-print-sysroot").stdout.strip():
            command.append(f"--extra-arg=--sysroot={sysroot}")
            command.append(f"--extra-arg=--gcc-toolchain={harness.sdk}")
        if tests:
            together = Path(scratch, "all_tests.cpp")
            together.write_text(all_assertions_in_one(tests))
            units.insert(0, together)

        def tidy(source: Path) -> subprocess.CompletedProcess[str]:
            return subprocess.run([*command, source], capture_output=True, text=True)

        failures = [done for _, done in in_parallel(tidy, units) if done.returncode]
    for done in failures:
        print(done.stdout or done.stderr)
    print(f"clang-tidy: {len(units)} translation units, {len(failures)} with findings")
    return int(bool(failures or formatted.returncode))


if __name__ == "__main__":
    sys.exit(main())
