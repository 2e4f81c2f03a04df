"""A toolkit with a host compiler that is seen to work with it."""

import functools
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cuda_repros.model.flags import PRINTING_PHASE, STANDARD, only, values_of
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.results import CompilerInfo
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import Finished, run_capped
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.diagnostics import ignored_standard, read_outcome
from cuda_repros.toolchain.headers import HEADER_LISTS, LIST_HEADERS
from cuda_repros.toolchain.hosts import HostCompiler, install_gcc, resolve_host, system_host
from cuda_repros.toolchain.toolkit import Toolkit, ask

_CANARY = "#include <cmath>\n__global__ void canary(float* x) { *x = std::sqrt(*x); }\n"
_STANDARDS = ("c++14", "c++17", "c++20", "c++23")
# GCC 10 takes the flag, but lacks `using enum` and coroutines, and its default is C++14.
_FIRST_GCC_WITH_CXX20 = 11


@dataclass(frozen=True, eq=False)
class Compiler:
    toolkit: Toolkit
    host: HostCompiler
    _obstacles: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    @functools.cached_property
    def key(self) -> str:
        key = key_of(self.toolkit.fingerprint, self.host.fingerprint)
        # Steps that earlier releases kept for the others may not have compiled anything.
        return key if self._is_bare_nvcc_and_gcc() else key_of(key, "checked")

    def _is_bare_nvcc_and_gcc(self) -> bool:
        """Each says where it really is, whatever wrapper it was called through."""
        gcc = re.search(r"^COLLECT_GCC=(.+)$", ask(self.host.path, "-v").stdout, re.MULTILINE)
        bare_gcc = gcc is not None and Path(gcc[1]).resolve() == self.host.path.resolve()
        return bare_gcc and self.toolkit.nvcc.resolve() == (self.toolkit.bin / "nvcc").resolve()

    @functools.cached_property
    def command(self) -> list[str]:
        command = [str(self.toolkit.nvcc), "-ccbin", str(self.host.path)]
        # A GCC with a sysroot of its own must see a distribution's CUDA, and not its glibc.
        if (headers := self.toolkit.system_headers) and self._ask_host("-print-sysroot"):
            command += ["-Xcompiler", f"-idirafter{headers}"]
            for library in ("libc.so", "libgcc_s.so.1"):
                command.append(f"-L{Path(self._ask_host(f'-print-file-name={library}')).parent}")
        return command

    def _ask_host(self, question: str) -> str:
        answer = ask(self.host.path, question)
        return "" if answer.returncode else answer.stdout.strip()

    def info(self) -> CompilerInfo:
        toolkit, host = self.toolkit, self.host
        return CompilerInfo(
            toolkit.version, str(toolkit.nvcc), host.name, str(host.path), host.version
        )

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        *,
        cpu_seconds: int = 120,
        env: Mapping[str, str] | None = None,
    ) -> Step:
        """One capped nvcc call in `folder`, which must be private: temporaries go there too."""
        command = [*self.command, "-v", *arguments]
        before = _files_in(folder)
        finished = run_capped(command, folder, cpu_seconds=cpu_seconds, env=env)
        outcome = read_outcome(finished, folder)
        if outcome.status == "ok" and not _did_its_work(arguments, finished, folder, before):
            outcome = BuildOutcome("error", summary="nvcc reported success, and made nothing")
        return Step(outcome, cpu_seconds=finished.cpu_seconds)

    def obstacle_to(self, flags: Sequence[str], cache: Cache) -> str:
        """Why this pair cannot do the standard of C++ that the flags ask for."""

        def dry_run(_: Path) -> Step:
            nvcc, *host = self.command
            said = ask(Path(nvcc), *host, "-dryrun", f"-std={standard}", "-c", "probe.cu").stdout
            obstacle = ignored_standard(said)
            if f"Value '{standard}' is not defined" in said:
                obstacle = f"nvcc {self.toolkit.version} cannot do -std={standard}"
            return Step(BuildOutcome("ok" if "#$ " in said or obstacle else "error", "", obstacle))

        standard = next(reversed(values_of(flags, STANDARD)), "")
        if standard not in _STANDARDS:
            return ""
        if standard not in self._obstacles:
            step = cache.perform(key_of(self.key, "standard", standard), dry_run)
            self._obstacles[standard] = step.outcome.summary
        return self._obstacles[standard]

    def try_canary(self, cache: Cache, flags: Sequence[str] = ()) -> BuildOutcome:
        """Builds a file that has no bug, to tell a bad set-up or flag from a finding."""

        def build(folder: Path) -> Step:
            (folder / "canary.cu").write_text(_CANARY)
            return self.run([*flags, "-c", "canary.cu"], folder, env=LIST_HEADERS)

        return cache.perform(key_of(self.key, _CANARY, tuple(flags)), build, flags).outcome


def _files_in(folder: Path) -> set[tuple[Path, int]]:
    """Those that could be a product, with the time of their last change."""
    found = ((path, path.lstat()) for path in folder.iterdir() if path.name not in HEADER_LISTS)
    return {(path, stat.st_mtime_ns) for path, stat in found if stat.st_size}


def _did_its_work(
    arguments: Sequence[str], finished: Finished, folder: Path, before: set[tuple[Path, int]]
) -> bool:
    """A wrapper, or a flag such as -dryrun, can end with status 0 and compile nothing."""
    if outputs := values_of(arguments, ("-o", "--output-file")):
        product = folder / outputs[-1]
        return product.is_char_device() or product in dict(_files_in(product.parent) - before)
    if only(arguments, PRINTING_PHASE):
        return any(not line.startswith("#$ ") for line in finished.output.splitlines())
    return bool(_files_in(folder) - before)


class UnsupportedHostError(UserError):
    def __init__(self, compiler: Compiler, outcome: BuildOutcome) -> None:
        super().__init__(
            f"nvcc {compiler.toolkit.version} cannot build a trivial file with "
            f"{compiler.host.name}: {outcome.summary}"
        )
        self.compiler = compiler


def working_compiler(toolkit: Toolkit, cache: Cache, host: str = DEFAULT) -> Compiler:
    """By default the system's g++ or, where the toolkit refuses it, the newest GCC it accepts."""
    if host != DEFAULT:
        return _proved(Compiler(toolkit, resolve_host(host)), cache)
    if system := system_host():
        compiler = Compiler(toolkit, system)
        if compiler.try_canary(cache).status == "ok":
            return compiler
    return _proved(Compiler(toolkit, install_gcc(toolkit.newest_gcc())), cache)


def catalogue_compiler(toolkit: Toolkit, cache: Cache, host: str = DEFAULT) -> Compiler:
    """As `working_compiler`, but the default host is one that can build every repro."""
    compiler = working_compiler(toolkit, cache, host)
    major = int(compiler.host.version.partition(".")[0])
    if host != DEFAULT or major >= _FIRST_GCC_WITH_CXX20 or major >= toolkit.newest_gcc():
        return compiler
    try:
        return _proved(Compiler(toolkit, install_gcc(toolkit.newest_gcc())), cache)
    except UserError as error:
        print(f"warning: going on with {compiler.host.name}, as {error}", file=sys.stderr)
        return compiler


def _proved(compiler: Compiler, cache: Cache) -> Compiler:
    outcome = compiler.try_canary(cache)
    if outcome.status == "error":
        raise UserError(
            f"nvcc {compiler.toolkit.version} does not work with {compiler.host.path}: "
            f"{outcome.summary}"
        )
    if outcome.status != "ok":
        raise UnsupportedHostError(compiler, outcome)
    return compiler
