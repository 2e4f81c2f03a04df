"""The C++ harness, and the repros' assertions, which are compiled to match it."""

import functools
import sys
from collections.abc import Sequence
from pathlib import Path

from cuda_repros.engine.harness_build import SOURCES, HarnessBuild, require_product
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_entry
from cuda_repros.system.processes import run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.environments import create_once
from cuda_repros.toolchain.headers import LIST_HEADERS
from cuda_repros.toolchain.hosts import system_host
from cuda_repros.toolchain.sdk import SYSTEM, Sdk, fetch_sdk, sdk_at_hand
from cuda_repros.toolchain.sources import Sources


def _choose_build(jobs: int | None, *, portable: bool) -> HarnessBuild:
    if sdk := sdk_at_hand():
        return HarnessBuild(sdk, jobs)
    # With no network, each command would otherwise wait for the registry again.
    if not portable and system_host():
        local = HarnessBuild(Sdk(SYSTEM), jobs)
        if local.is_built():
            return local
    build = HarnessBuild(fetch_sdk(), jobs)
    if reason := build.sdk.why_not_portable:
        try:
            build.told("flags")
        except UserError as error:
            raise UserError(
                f"{reason}\nOr install libgtest-dev, nlohmann-json3-dev and libcli11-dev, or their "
                f"equivalents: with this system's libraries, {error}"
            ) from error
        print(
            "warning: conda-forge's libraries cannot be had, so the harness is built with this "
            "system's, and a pack needs a glibc as new as this one",
            file=sys.stderr,
        )
    return build


class Harness:
    def __init__(self, cache: Cache, jobs: int | None = None, *, portable: bool = False) -> None:
        self._cache = cache
        self.build = _choose_build(jobs, portable=portable)
        self.sdk, self.cxx = self.build.sdk.prefix, self.build.cxx
        self.flags = self.build.told("flags")
        self._compile_flags = [*self.flags, *self.build.told("assertion-compile-flags")]
        self._link_flags = self.build.told("assertion-link-flags")
        self._api = (SOURCES / "include/repro.hpp").read_bytes()
        self.api_key = key_of(self.build.key, self._compile_flags, self._link_flags, self._api)

    @functools.cached_property
    def program(self) -> Path:
        """The harness's executable, with its libraries in lib/ beside it."""
        return self.build.program()

    def _compile(self, arguments: Sequence[str], product: Path, what: object) -> float:
        """Returns the CPU time."""
        command = [str(self.cxx.path), *self._compile_flags, *arguments, "-o", product.name]
        finished = run_capped(command, product.parent, cpu_seconds=600, env=LIST_HEADERS)
        if finished.status:
            raise UserError(f"{what} does not compile:\n{finished.output[:4000]}")
        require_product(product)
        return finished.cpu_seconds

    def precompiled_api(self) -> Path:
        """A folder with repro.hpp precompiled: GoogleTest's headers are most of a test's cost."""

        def precompile(folder: Path) -> None:
            (folder / "repro.hpp").write_bytes(self._api)
            self._compile(["-xc++-header", "repro.hpp"], folder / "repro.hpp.gch", "repro.hpp")

        return create_once(cache_entry("harness", f"api-{self.api_key}"), precompile)

    def shared_object(self, key: str, sources: Sources, what: object) -> Step:
        """Of test.cpp, for the harness to load. An error names `what`."""

        def build(folder: Path) -> Step:
            sources.copy_to(folder)
            arguments = [f"-I{self.precompiled_api()}", *self._link_flags, "test.cpp"]
            seconds = self._compile(arguments, folder / "product", what)
            product = self._cache.store((folder / "product").read_bytes())
            return Step(BuildOutcome("ok"), product, seconds)

        return self._cache.perform(key, build)
