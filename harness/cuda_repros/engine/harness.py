"""Builds the C++ harness and the repros' assertions, for glibc 2.28 and later."""

import functools
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from cuda_repros.engine.sources import Sources
from cuda_repros.model.catalogue import Repro
from cuda_repros.model.pack import PROGRAM, BuildOutcome
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA, cache_folder
from cuda_repros.system.processes import in_parallel, run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.environments import conda_environment, create_once
from cuda_repros.toolchain.headers import LIST_HEADERS
from cuda_repros.toolchain.hosts import CONDA_GXX, OLDEST_GLIBC, open_host, resolve_host

SOURCES = DATA / "harness/cpp"
_SDK_PACKAGES = (
    "gxx_impl_linux-64 13.*",
    OLDEST_GLIBC,
    "gtest 1.17.*",
    "nlohmann_json 3.12.*",
    "cli11 2.*",
    "zlib",
    "cuda-cudart-dev_linux-64 12.9.*",  # For cuda.h alone.
)
# The pack brings these, so that it needs only glibc and the driver.
_LIBRARIES = ("libstdc++.so.6", "libgcc_s.so.1", "libgtest.so.1.17.0", "libz.so.1")


class Harness:
    def __init__(self, cache: Cache, jobs: int | None = None) -> None:
        self._cache, self._jobs = cache, jobs
        given = os.environ.get("CUDA_REPROS_SDK")
        self.sdk = (
            Path(given).absolute()
            if given
            else conda_environment(f"sdk-{key_of(_SDK_PACKAGES)[:8]}", _SDK_PACKAGES)
        )
        own = self.sdk / CONDA_GXX
        self.cxx = open_host(own) if own.exists() else resolve_host("g++")
        self.flags = [
            "-std=c++20",
            "-fPIC",
            "-ffp-contract=off",  # Assertions compute wanted values, on any processor.
            *("-isystem", str(self.sdk / "include")),
            *("-isystem", str(self.sdk / "targets/x86_64-linux/include")),
            *shlex.split(os.environ.get("CUDA_REPROS_CXXFLAGS", "")),
        ]
        self._api = (SOURCES / "include/repro.hpp").read_bytes()

    def _compile(self, arguments: Sequence[str | Path], folder: Path, what: object) -> Step:
        command = [self.cxx.path, *self.flags, *arguments, "-o", "product"]
        finished = run_capped(command, folder, cpu_seconds=600, env=LIST_HEADERS)
        if finished.status:
            raise UserError(f"{what} does not compile:\n{finished.output[:4000]}")
        product = self._cache.store((folder / "product").read_bytes())
        return Step(BuildOutcome("ok"), product, finished.cpu_seconds)

    @functools.cached_property
    def program(self) -> Path:
        """The harness's executable, with its libraries in lib/ beside it."""
        options = ["-O1", "-Wall", "-Wextra", "-I.", "-c"]
        files = {
            str(path.relative_to(SOURCES / part)): path.read_bytes()
            for part in ("src", "include")
            for path in (SOURCES / part).rglob("*pp")
            if path.is_file()
        }
        units = {name: Sources.reachable(name, files) for name in files if name.endswith(".cpp")}
        keys = {
            name: key_of(self.cxx.fingerprint, self.flags, options, units[name].key)
            for name in sorted(units, key=len)  # main.cpp takes longest.
        }

        def build(name: str) -> Step:
            def compile_it(folder: Path) -> Step:
                units[name].copy_to(folder)
                return self._compile([*options, name], folder, SOURCES / "src" / name)

            return self._cache.perform(keys[name], compile_it)

        if not all(map(self._cache.find, keys.values())):
            print("Compiling the harness", file=sys.stderr)
        objects = sorted(step.product for _, step in in_parallel(build, keys, self._jobs))
        folder = cache_folder("harness") / key_of(self.cxx.fingerprint, self.flags, objects)
        return create_once(folder, lambda draft: self._link(objects, draft)) / PROGRAM

    def _link(self, objects: list[str], folder: Path) -> None:
        (folder / "lib").mkdir()
        for name in _LIBRARIES:
            shutil.copy(self.sdk / "lib" / name, folder / "lib")
        strip = str(self.cxx.path).removesuffix("g++") + "strip"
        # An RPATH, unlike a RUNPATH, outranks the LD_LIBRARY_PATH of a cluster's modules.
        link = ["-rdynamic", "-pthread", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib", "-ldl"]
        inputs = [
            *(str(self._cache.path(blob)) for blob in objects),
            *(f"lib/{name}" for name in _LIBRARIES),
        ]
        commands: list[list[str | Path]] = [
            [strip, "--strip-unneeded", *(f"lib/{name}" for name in _LIBRARIES)],
            [self.cxx.path, *self.flags, *inputs, *link, "-o", PROGRAM],
        ]
        for command in commands:
            if (finished := run_capped(command, folder)).status:
                raise UserError(f"the harness does not link:\n{finished.output[:4000]}")

    def precompiled_api(self) -> Path:
        """A folder with repro.hpp precompiled: GoogleTest's headers are most of a test's cost."""

        def precompile(folder: Path) -> None:
            (folder / "repro.hpp").write_bytes(self._api)
            command = [str(self.cxx.path), *self.flags, "-fvisibility=hidden", "repro.hpp"]
            if (finished := run_capped(command, folder)).status:
                raise UserError(f"repro.hpp does not compile:\n{finished.output[:4000]}")

        key = key_of(self.cxx.fingerprint, self.flags, self._api)
        return create_once(cache_folder("harness") / f"api-{key}", precompile)

    def assertion_key(self, sources: Sources) -> str:
        return key_of(self.cxx.fingerprint, self.flags, self._api_key, sources.key)

    @functools.cached_property
    def _api_key(self) -> str:
        return key_of(self._api)

    def assertion(self, repro: Repro, sources: Sources) -> Step:
        """test.cpp as a shared object that the harness loads."""

        def build(folder: Path) -> Step:
            sources.copy_to(folder)
            options = [f"-I{self.precompiled_api()}", "-fvisibility=hidden", "-pipe", "-shared"]
            return self._compile([*options, "-s", "test.cpp"], folder, repro.test)

        return self._cache.perform(self.assertion_key(sources), build)
