"""Runs clang-format and clang-tidy on all C++ but the repro.cu files, whose bugs are fragile."""

import re
import subprocess
import sys
from pathlib import Path

from cuda_repros.engine.harness import SOURCES, Harness
from cuda_repros.system.files import DATA, scratch_folder
from cuda_repros.system.processes import in_parallel
from cuda_repros.toolchain.cache import Cache


def all_assertions_in_one(tests: list[Path]) -> str:
    """Parsing GoogleTest once instead of for each test.cpp saves minutes."""
    headers = {line for test in tests for line in re.findall("#include <.*>", test.read_text())}
    parts = (
        f'namespace test{number} {{\n#include "{test}"  // NOLINT(*-suspicious-include)\n}}'
        for number, test in enumerate(tests)
    )
    return "\n".join(['#include "repro.hpp"', *sorted(headers), *parts, ""])


def main() -> int:
    harness_files = sorted(path for path in DATA.glob("harness/**/*.[ch]pp"))
    tests = sorted(DATA.glob("repros/*/*/test.cpp"))
    formatted = subprocess.run(["clang-format", "--dry-run", "--Werror", *harness_files, *tests])

    harness = Harness(Cache())
    target = "x86_64-conda-linux-gnu"
    flags = [*harness.flags, f"-I{SOURCES}/src", f"-I{SOURCES}/include", f"--target={target}"]
    flags += [f"--gcc-toolchain={harness.sdk}", f"--sysroot={harness.sdk}/{target}/sysroot"]

    def tidy(source: Path) -> subprocess.CompletedProcess[str]:
        command = ["clang-tidy", "--quiet", f"--config-file={DATA}/.clang-tidy", str(source)]
        return subprocess.run([*command, "--", *flags], capture_output=True, text=True)

    with scratch_folder() as scratch:
        together = Path(scratch, "assertions.cpp")
        together.write_text(all_assertions_in_one(tests))
        units = [together, *(path for path in harness_files if path.suffix == ".cpp")]
        failures = [done for _, done in in_parallel(tidy, units) if done.returncode]
    for done in failures:
        print(done.stdout or done.stderr)
    print(f"clang-tidy: {len(units)} translation units, {len(failures)} with findings")
    return int(bool(failures or formatted.returncode))


if __name__ == "__main__":
    sys.exit(main())
