"""Has CMake build harness/cpp, in a tree in the cache that all checkouts share."""

import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from cuda_repros.model.pack import PROGRAM
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA, cache_entry, cache_folder, own_folder, scratch_folder
from cuda_repros.system.processes import compiler_environment, default_jobs
from cuda_repros.toolchain.cache import key_of
from cuda_repros.toolchain.environments import create_once
from cuda_repros.toolchain.licences import harness_licences
from cuda_repros.toolchain.sdk import Sdk
from cuda_repros.toolchain.toolkit import fingerprint

SOURCES = DATA / "harness/cpp"
_HUNTER = "hunt"
# Where a site's modules put libraries and toolkits.
_SEARCH_VARIABLES = ("CMAKE_PREFIX_PATH", "CUDA_HOME", "CUDA_PATH")


class HarnessBuild:
    """What is built is found again by a hash of its sources, with no call of CMake."""

    def __init__(self, sdk: Sdk, jobs: int | None = None, sources: Path = SOURCES) -> None:
        self.sdk, self.cxx, self._jobs = sdk, sdk.cxx, jobs or default_jobs()
        self._user_flags = os.environ.get("CUDA_REPROS_CXXFLAGS", "")
        self._toolchain = key_of(self.cxx.fingerprint, sdk.prefix, self._user_flags)
        self._files = _read_files(sources)  # Once, so that the key and the build cannot differ.
        self._held: tuple[int, ...] = ()
        cmake_files = self._key_of_files("CMakeLists.txt", "cmake/")
        self._told = cache_entry("harness", f"flags-{key_of(self._toolchain, cmake_files)}")

    def told(self, name: str) -> list[str]:
        """One of the lists that cmake/flags.cmake writes for the runner."""

        def configure(folder: Path) -> None:
            with scratch_folder() as scratch:
                self.configure(Path(scratch))
                shutil.copytree(Path(scratch, "build/for-runner"), folder, dirs_exist_ok=True)

        return (create_once(self._told, configure) / name).read_text().splitlines()

    @functools.cached_property
    def key(self) -> str:
        """Of the compiler, the flags and the libraries."""
        return key_of(self._toolchain, fingerprint(map(Path, self.told("packages"))))

    @functools.cached_property
    def _installed(self) -> Path:
        sources = self._key_of_files("CMakeLists.txt", "cmake/", "src/", "include/")
        return cache_entry("harness", key_of(self.key, sources))

    def is_built(self) -> bool:
        return self._told.is_dir() and self._installed.is_dir()

    def program(self) -> Path:
        """The harness's executable, with lib/ and licences/ beside it."""

        def install(folder: Path) -> None:
            print("Compiling the harness", file=sys.stderr)
            with self.built(PROGRAM) as program:
                self._run([_cmake(), "--install", program.parent, "--prefix", folder])
            require_product(folder / PROGRAM)
            (folder / "licences").mkdir()
            for name, text in harness_licences(self.sdk.prefix).items():
                (folder / "licences" / name).write_bytes(text)

        return create_once(self._installed, install) / PROGRAM

    def hunter(self) -> Path:
        """The executable behind `hunt`, which nothing else waits for."""

        def install(folder: Path) -> None:
            print("Compiling the generator of kernels", file=sys.stderr)
            with self.built(_HUNTER) as program:
                shutil.copy(program, folder)
                shutil.copytree(program.parent / "lib", folder / "lib")

        key = key_of(self._installed.name, self._key_of_files("hunt/"))
        return create_once(cache_entry("harness", key), install) / _HUNTER

    @contextlib.contextmanager
    def built(self, target: str) -> Iterator[Path]:
        """A program in the shared tree, which no one else changes during the block."""
        tree = cache_folder("harness", f"tree-{self.key}")
        with (tree / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._held = (lock.fileno(),)  # Compilers that outlive us go on holding it.
            try:
                # ccache keeps the objects that checkouts with different sources make in turn.
                launcher = shutil.which("ccache") or ""
                options = (f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}", "-DCMAKE_UNITY_BUILD=ON")
                self.configure(tree, *options)
                self._run([_ninja(), "-C", tree / "build", "--quiet", f"-j{self._jobs}", target])
                yield require_product(tree / "build" / target)
            finally:
                self._held = ()

    def configure(self, tree: Path, *options: str) -> None:
        """Copies the sources to tree/source, and configures them in tree/build."""
        _write_changes(self._files, tree / "source")
        self.configure_in_place(tree / "source", tree / "build", *options)

    def configure_in_place(self, source: Path, build: Path, *options: str) -> None:
        settings = {
            "CMAKE_MESSAGE_LOG_LEVEL": "WARNING",
            "CMAKE_MAKE_PROGRAM": _ninja(),
            "CMAKE_CXX_COMPILER": self.cxx.path,
            "CUDA_REPROS_SDK": self.sdk.prefix,
            "CUDA_REPROS_CXXFLAGS": self._user_flags,
            "CUDA_REPROS_INSTALL_DIR": ".",
        }
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        self._run([_cmake(), "-GNinja", "-S", source, "-B", build, *definitions, *options])

    def _key_of_files(self, *prefixes: str) -> str:
        chosen = sorted(name for name in self._files if name.startswith(prefixes))
        return key_of([(name, hashlib.sha256(self._files[name]).digest()) for name in chosen])

    def _run(self, command: Sequence[str | Path]) -> None:
        done = subprocess.run(
            command,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=self._held,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            raise UserError(f"the harness does not build:\n{done.stdout[:8000]}")


def require_product(path: Path) -> Path:
    if not path.is_file() or not path.stat().st_size:
        raise UserError(f"the compiler reported success, and made no {path.name}")
    return path


def _environment() -> dict[str, str]:
    searched = {name: os.environ[name] for name in _SEARCH_VARIABLES if name in os.environ}
    ours = {
        "TMPDIR": str(own_folder()),
        "CCACHE_DIR": str(cache_folder("harness") / "ccache"),
        "CCACHE_MAXSIZE": "500M",
        "CCACHE_DEPEND": "1",
        "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime",  # They were just copied.
    }
    return compiler_environment() | searched | ours


def _cmake() -> Path:
    import cmake  # Slow to load, and seldom needed.

    return Path(cmake.CMAKE_BIN_DIR, "cmake")


def _ninja() -> Path:
    import ninja

    return Path(ninja.BIN_DIR, "ninja")


def _read_files(folder: Path) -> dict[str, bytes]:
    code = (f"{part}/**/*pp" for part in ("include", "src", "tests", "hunt"))
    patterns = ("CMakeLists.txt", "cmake/*.cmake", *code)
    paths = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def _write_changes(files: dict[str, bytes], folder: Path) -> None:
    """Ninja goes by times, so a file whose content is right is left alone."""
    present = _read_files(folder)
    for name in present.keys() - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        if present.get(name) != content:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
