"""Builds runner.cpp from the interpreter's sources, as cached objects, and runs it."""

import contextlib
import functools
import subprocess
import tempfile
from pathlib import Path

from cuda_repros.engine.harness import Harness
from cuda_repros.engine.harness_build import SOURCES
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.processes import in_parallel, run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from probes.on_gpu import read_reply

INTERPRETER = SOURCES / "src/interpreter"


@functools.cache
def _compiler():
    harness = Harness(Cache())
    return [str(harness.cxx.path), "-std=c++20", "-Wall", "-Wextra", "-D_GLIBCXX_ASSERTIONS"]


def _made(arguments, source="", key=""):
    cache = Cache()

    def build(folder):
        (folder / "source.cpp").write_text(source)
        finished = run_capped([*_compiler(), *arguments, "-o", "product"], folder)
        assert finished.status == 0, finished.output
        return Step(BuildOutcome("ok"), cache.store((folder / "product").read_bytes()))

    step = cache.perform(key_of("runner", _compiler(), arguments, source, key), build)
    return str(cache.path(step.product))


def object_of(source, level="-O1"):
    headers = [path.read_text() for path in sorted(INTERPRETER.glob("*.hpp"))]
    if "trusted_forms.hpp" not in source:  # It changes often, and one file includes it.
        headers = [text for text in headers if "trusted_forms[]" not in text]
    return _made([level, f"-I{INTERPRETER.parent}", "-c", "source.cpp"], source, headers)


@functools.cache
def objects():
    """By the name of the source."""
    paths = [*sorted(INTERPRETER.glob("*.cpp")), Path(__file__).parents[1] / "runner.cpp"]
    made = dict(in_parallel(lambda path: object_of(path.read_text()), paths))
    return {path.name: made[path] for path in paths}


def link(object_files, program):
    linking = [*_compiler(), "-static-libstdc++", "-static-libgcc", *object_files, "-o", program]
    subprocess.run(linking, check=True)
    return program


@contextlib.contextmanager
def replies(runner, program, launches, *, forms=None):
    """Yields them one by one. With a set of `forms` it is a survey, which adds to that set."""
    with tempfile.TemporaryFile("w+") as lines, tempfile.TemporaryFile("w+") as listed:
        lines.writelines(launch.as_line() for launch in launches)
        lines.seek(0)
        command = ["prlimit", "--cpu=60", "--core=0", runner, program]
        command += [] if forms is None else ["survey"]
        with subprocess.Popen(command, stdin=lines, stdout=subprocess.PIPE, stderr=listed) as child:
            try:
                yield (read_reply(child.stdout, launch.size) for launch in launches)
            finally:
                child.kill()
        if forms is not None:
            listed.seek(0)
            forms.update(listed.read().splitlines())
