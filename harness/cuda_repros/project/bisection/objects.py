"""Compiles a source on one side, unless the cache has that side's product."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cuda_repros.model import flags as nvcc
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.project.bisection.calls import Compile
from cuda_repros.project.bisection.sides import Side, Sides
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import PROJECT_SECONDS, run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.headers import HEADER_LISTS, headers_listed
from cuda_repros.toolchain.project_cache import ProjectCache, identity_of

_TARGET = "TARGET"


class BuildError(UserError):
    """With what the build or the compiler printed."""


class Product(NamedTuple):
    blob: Path
    prerequisites: str  # A rule for make, from the colon on.


class Objects:
    def __init__(self) -> None:
        self._cache = Cache()
        self._kept = ProjectCache(self._cache)
        self.compiled = 0

    def product(self, compile_: Compile, side: Side) -> Product:
        words = (*compile_.flags, compile_.typed)
        command, environment = side.calling(words, compile_.environment)
        key = key_of(
            "object",
            identity_of(side.compiler),
            compile_,
            command,
            environment.get("CPLUS_INCLUDE_PATH"),
        )
        step = self._kept.find(key) or self._compile(compile_, command, environment, key)
        return Product(self._cache.path(step.product), step.outcome.output)

    def _compile(
        self, compile_: Compile, command: list[str], environment: Mapping[str, str], key: str
    ) -> Step:
        started, directory = time.time_ns(), compile_.directory
        with scratch_folder() as scratch:
            product, rule = (
                Path(scratch, f"product{compile_.suffix}"),
                Path(scratch, HEADER_LISTS[0]),
            )
            listing = ["-MD", "-MP", "-MT", _TARGET, "-MF", str(rule)]
            run_tool([*command, *listing, "-o", str(product)], directory, environment, scratch)
            if not product.exists():
                raise BuildError(f"{command[0]} reported success, and made nothing")
            text = rule.read_text(errors="replace") if rule.exists() else ":\n"
            outcome = BuildOutcome("ok", output=text.removeprefix(_TARGET))
            step = Step(outcome, self._cache.store(product.read_bytes()))
            listed = (
                str(directory / one) for one in (compile_.typed, *headers_listed(Path(scratch)))
            )
        searched = nvcc.with_paths(compile_.flags, lambda path: str(directory / path))
        self._kept.keep(key, step, filter(os.path.isfile, listed), searched, started)
        self.compiled += 1
        return step


def for_newer_runtime(content: bytes, sides: Sides) -> bytes:
    """An object of CUDA 12, made fit to be linked with those of a later major version."""
    old = sides.older.compiler
    same_major = old.toolkit.number[0] == sides.newer.compiler.toolkit.number[0]
    if same_major or b"cudaGetDeviceProperties_v2\0" not in content:
        return content
    bridge = Path(__file__).with_name("old_runtime.cpp")
    runtime = f"-DOLD_RUNTIME={json.dumps(str(old.toolkit.runtime_library))}"
    with scratch_folder() as scratch:
        Path(scratch, "old.o").write_bytes(content)
        joining = [str(old.host.path), "-r", "-nostdlib", "-fPIC", runtime, str(bridge), "old.o"]
        run_tool([*joining, "-o", "new.o"], Path(scratch), {}, scratch)
        return Path(scratch, "new.o").read_bytes()


def run_tool(
    command: Sequence[str], directory: Path, environment: Mapping[str, str], scratch: str | Path
) -> str:
    variables = {**environment, "TMPDIR": str(scratch)}
    finished = run_capped(command, directory, cpu_seconds=PROJECT_SECONDS, env=variables)
    if finished.status:
        raise BuildError(finished.output.strip() or f"{command[0]}: status {finished.status}")
    return finished.output
