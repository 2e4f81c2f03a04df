"""What the tests share: a catalogue writer, and ways to call the runner and a pack."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.results import Results, read_results

ROOT = Path(__file__).parents[3]

KERNEL = 'extern "C" __global__ void {name}(int* out) {{ *out = 42; }}\n'
KERNEL_TEST = """\
#include "repro.hpp"
REPRO(answer) {{
  const auto out = gpu.output<int>(1);
  gpu.launch("{name}", {{}}, out);
  EXPECT_HOLDS(out, {{42}});
}}
"""


def call(*command, env=None, cwd=None):
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        cwd=cwd,
        capture_output=True,
        text=True,
        check=False,
    )


def as_user(*command):
    """Root without its capabilities is held to a file's mode too."""
    if os.getuid() != 0:
        return command
    return ("setpriv", "--bounding-set=-all", "--inh-caps=-all", *command)


def cli(*arguments, env=None, cwd=None):
    return call(sys.executable, "-m", "cuda_repros", *arguments, env=env, cwd=cwd)


def write_repro(catalogue, name, source, test=None, *, kind="compile", settings="", expected=None):
    """Adds a repro of the component `fixture` to the catalogue at this path."""
    folder = catalogue / "repros/fixture" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "repro.cu").write_text(source)
    if test:
        (folder / "test.cpp").write_text(test)
    (folder / "repro.toml").write_text(
        f'title = "Title of {name}"\nsource = "found here"\nstage = "ptxas"\n'
        f'effect = "wrong-answer"\nmechanism = "None."\nkind = "{kind}"\n{settings}\n'
    )
    if expected:
        (catalogue / "expected").mkdir(exist_ok=True)
        (catalogue / "expected" / f"{name}.toml").write_text(expected)
    return folder


def write_kernel_repro(catalogue, name, **options):
    """A repro whose one kernel has the repro's name, and should store 42."""
    source, test = KERNEL.format(name=name), KERNEL_TEST.format(name=name)
    return write_repro(catalogue, name, source, test, kind="kernel", **options)


def build(catalogue, pack, *arguments, only="fixture/*", env=None):
    options = ["--catalogue", catalogue, "--only", only, "--arch", "sm_90"]
    done = cli("build", "-o", pack, *options, *arguments, env=env)
    assert done.returncode == 0, done.stderr
    return pack


@dataclass
class Ran:
    status: int
    output: str
    results: Results | None

    def cells(self, repro, route=None):
        return [
            cell
            for cell in self.results.cells
            if cell.repro == repro and not cell.is_control and route in (None, cell.route)
        ]

    def verdicts(self, repro, route=None):
        return {cell.verdict for cell in self.cells(repro, route)}


def run_pack(pack, results, *arguments, env=None):
    """With a memory of its own, unless `env` names one."""
    with tempfile.TemporaryDirectory() as state:
        env = {"XDG_STATE_HOME": state} | (env or {})
        done = call(pack / "cuda-repros", "run", "--results", results, *arguments, env=env)
    written = results.exists() and results.stat().st_size
    return Ran(
        done.returncode, done.stdout + done.stderr, read_results(results) if written else None
    )
