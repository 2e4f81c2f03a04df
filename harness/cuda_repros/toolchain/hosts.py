"""Host compilers: the system's, one named by the user, or a GCC or clang from conda-forge."""

import functools
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.system.files import in_cache
from cuda_repros.toolchain.environments import NotPackagedError, conda_environment
from cuda_repros.toolchain.glibc_headers import (
    GLIBCS,
    NEWEST_SYSROOT,
    add_glibc,
    check_glibc,
    glibc_added_to,
)
from cuda_repros.toolchain.platforms import conda_compiler, conda_package
from cuda_repros.toolchain.releases import packaged_releases
from cuda_repros.toolchain.toolkit import ask, fingerprint

WITH_GLIBC = "+glibc-"
# A few of the releases, of which every toolkit accepts one.
CLANGS = (14, 17, 19, 21)
_OLDEST_GLIBC = "2.28"  # That clusters use.
_GCC_OF_CLANG = 12  # Every toolkit can read its libstdc++.


@dataclass(frozen=True, eq=False)
class HostCompiler:
    path: Path
    name: str  # Family and major version, as expectations know it: gcc-12, gcc-12+glibc-2.41.
    version: str
    fingerprint: str

    @property
    def family(self) -> str:
        return self.name.partition("-")[0]

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def exact_name(self) -> str:
        """Such as gcc-12.4: GCC's headers change between the releases of one major version."""
        if self.is_clang or self.glibc:
            return self.name
        return f"gcc-{'.'.join(self.version.split('.')[:2])}"

    @property
    def glibc(self) -> str:
        """The release whose headers it was given in place of its own, if any."""
        return self.name.partition(WITH_GLIBC)[2]

    @property
    def is_clang(self) -> bool:
        return self.family == "clang"


NO_HOST = HostCompiler(Path("none"), "none", "0", "")


@functools.cache
def open_host(path: Path) -> HostCompiler:
    banner = ask(path, "--version").stdout
    version = ask(path, "-dumpfullversion", "-dumpversion").stdout.strip()
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        raise UserError(f"{path} is neither GCC nor Clang")
    family = "clang" if "clang" in banner else "gcc"
    backend = Path(ask(path, "-print-prog-name=cc1plus").stdout.strip())
    identity = banner + fingerprint([path, backend])
    name, glibc = f"{family}-{version.split('.')[0]}", glibc_added_to(path)
    return HostCompiler(path, name + WITH_GLIBC + glibc if glibc else name, version, identity)


def system_host(program: str = "g++") -> HostCompiler | None:
    found = shutil.which(program)
    return open_host(Path(found).absolute()) if found else None


def gcc_packages(major: int, glibc: str = _OLDEST_GLIBC) -> list[str]:
    return [conda_package("gxx_impl", f"{major}.*"), conda_package("sysroot", f"{glibc}.*")]


def install_gcc(major: int) -> HostCompiler:
    return open_host(_gcc_in(conda_environment(f"gcc-{major}", gcc_packages(major))))


def install_gcc_with_glibc(major: int, glibc: str) -> HostCompiler:
    def finish(prefix: Path) -> None:
        add_glibc(glibc, prefix, _gcc_in(prefix))

    check_glibc(glibc)
    name, packages = f"gcc-{major}{WITH_GLIBC}{glibc}", gcc_packages(major, NEWEST_SYSROOT)
    return open_host(_gcc_in(conda_environment(name, packages, finish)))


def _gcc_in(prefix: Path) -> Path:
    if compiler := conda_compiler(prefix):
        return compiler
    raise UserError(f"{prefix} has lost its compiler; delete the folder and try again")


def install_clang(major: int) -> HostCompiler:
    def finish(prefix: Path) -> None:
        # These hold the folder's path, which is about to change, and write it into programs.
        for settings in prefix.glob("bin/*.cfg"):
            settings.unlink()
        # Where every release of clang looks for libstdc++.
        for headers in prefix.glob("lib/gcc/*/*/include/c++"):
            triplet, version = headers.parts[-4:-2]
            link = prefix / triplet / "include/c++" / version
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(Path("../../..", headers.relative_to(prefix)))

    of_gcc = (
        conda_package(f"{part}-devel", f"{_GCC_OF_CLANG}.*") for part in ("libstdcxx", "libgcc")
    )
    packages = [f"clangxx {major}.*", *of_gcc, conda_package("sysroot", f"{_OLDEST_GLIBC}.*")]
    try:
        return open_host(conda_environment(f"clangxx-{major}", packages, finish) / "bin/clang++")
    except NotPackagedError as error:
        majors = dict.fromkeys(one.partition(".")[0] for one in packaged_releases("clangxx"))
        if str(major) in majors:
            raise
        refusal = f"clang-{major} cannot be installed. These can: {', '.join(majors)}."
        raise NotPackagedError(refusal) from error


def is_at_hand(name: str) -> bool:
    """Whether `resolve_host` would download nothing for a name such as gcc-13."""
    program = name.replace("gcc", "g++").replace("clang", "clang++")
    entry = name.replace("clang", "clangxx")
    return bool(shutil.which(program) or in_cache(f"environments/{entry}"))


def from_conda(wish: str) -> str:
    """The same compiler, but never the system's."""
    return f"conda-{wish}" if re.fullmatch(r"(gcc|clang)-\d+", wish) else wish


def resolve_host(wish: str) -> HostCompiler:
    """`wish` is gcc-N, gcc-N+glibc-2.41, clang or clang-N, which are installed if need be;
    conda-gcc-N or conda-clang-N, which are never the system's; or a program's name or path."""
    if named := re.fullmatch(r"(?:conda-)?(?:gcc|g\+\+)-(\d+)\+glibc-([\d.]+)", wish):
        return install_gcc_with_glibc(int(named[1]), named[2])
    if named := re.fullmatch(r"(conda-)?(gcc|g\+\+|clang|clang\+\+)-(\d+)", wish):
        program, install = ("clang++", install_clang) if "clang" in wish else ("g++", install_gcc)
        own = None if named[1] else system_host(f"{program}-{named[3]}")
        return own or install(int(named[3]))
    if wish in ("clang", "clang++"):
        return system_host("clang++") or install_clang(CLANGS[-1])
    if host := system_host("g++" if wish == "gcc" else wish):
        return host
    raise UserError(
        f"the host compiler '{wish}' is neither gcc-N, clang-N or gcc-N{WITH_GLIBC}{GLIBCS[0]}, "
        "nor a program on this machine"
    )
