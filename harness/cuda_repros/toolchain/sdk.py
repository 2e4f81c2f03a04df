"""The compiler and the libraries that the harness is built with."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.system.files import cache_entry
from cuda_repros.toolchain.cache import key_of
from cuda_repros.toolchain.environments import NotPackagedError, UnreachableError, conda_environment
from cuda_repros.toolchain.hosts import HostCompiler, gcc_packages, open_host, resolve_host
from cuda_repros.toolchain.platforms import conda_compiler, conda_package

SYSTEM = Path("/usr")

_PACKAGES = (
    *gcc_packages(13),
    "gtest 1.17.*",
    "nlohmann_json 3.12.*",
    "cli11 2.*",
    conda_package("cuda-cudart-dev", "12.9.*"),  # For cuda.h alone.
)
_NAME = f"sdk-{key_of(_PACKAGES)[:8]}"


@dataclass(frozen=True)
class Sdk:
    prefix: Path
    why_not_portable: str = ""  # Set when the system's libraries stand in for conda-forge's.

    @property
    def cxx(self) -> HostCompiler:
        own = conda_compiler(self.prefix)
        return open_host(own) if own else resolve_host("g++")


def sdk_at_hand() -> Sdk | None:
    """The one that the user named, or the portable one if it is installed."""
    if given := os.environ.get("CUDA_REPROS_SDK"):
        return Sdk(Path(given).absolute())
    installed = cache_entry("environments", _NAME)
    return Sdk(installed) if installed.is_dir() else None


def fetch_sdk() -> Sdk:
    """The portable one, which builds for glibc 2.28; or the system's if that cannot be had."""
    try:
        return Sdk(conda_environment(_NAME, _PACKAGES))
    except (UnreachableError, NotPackagedError) as error:
        return Sdk(SYSTEM, str(error))


if __name__ == "__main__":  # For the root CMakeLists.txt.
    sdk = sdk_at_hand() or fetch_sdk()
    if sdk.why_not_portable:
        print(f"{sdk.why_not_portable}\nTrying this system's libraries.", file=sys.stderr)
    print(sdk.prefix, sdk.cxx.path, sep=";")
