"""The libraries that are part of a toolkit's release, but not of every installation of it."""

import enum
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.versions import format_version
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_entry
from cuda_repros.toolchain.environments import create_once, install_conda
from cuda_repros.toolchain.platforms import conda_targets, system_library_folders
from cuda_repros.toolchain.toolkit import Release, Toolkit
from cuda_repros.toolchain.wheels import Wheel, wheel_entry, wheel_folder, wheels_of


@dataclass(frozen=True)
class Library:
    title: str
    wheel: str  # Its short name among a toolkit's wheels.
    conda: str  # Before -dev and -static.
    main_header: str
    headers: str  # Patterns: of what follows #include, and of what follows -l.
    links: str = ""
    includes: tuple[str, ...] = ()  # The wheels whose headers its own include.
    loads: tuple[str, ...] = ()
    is_math: bool = False  # A pack's cells use the node's copy.


LIBRARIES = (
    Library(
        title="cuBLAS",
        wheel="cublas",
        conda="libcublas",
        main_header="cublas_api.h",
        headers=r"(cu|nv)blas\w*\.h",
        links="cublas|nvblas",
        is_math=True,
    ),
    Library(
        title="cuFFT",
        wheel="cufft",
        conda="libcufft",
        main_header="cufft.h",
        headers=r"(cufft\w*|cudalibxt)\.h",
        links="cufft",
        loads=("nvjitlink",),
        is_math=True,
    ),
    Library(
        title="cuSPARSE",
        wheel="cusparse",
        conda="libcusparse",
        main_header="cusparse.h",
        headers=r"cusparse(_v2)?\.h",
        links="cusparse(?!Lt)",
        loads=("nvjitlink",),
        is_math=True,
    ),
    Library(
        title="cuSOLVER",
        wheel="cusolver",
        conda="libcusolver",
        main_header="cusolverDn.h",
        headers=r"cusolver(?!Mp|dx)\w*\.h",
        links="cusolver(?!Mp)",
        includes=("cublas", "cusparse"),
        loads=("cublas", "cusparse", "nvjitlink"),
        is_math=True,
    ),
    Library(
        title="cuRAND",
        wheel="curand",
        conda="libcurand",
        main_header="curand.h",
        headers=r"curand\w*\.h",
        links="curand",
        is_math=True,
    ),
    Library(
        title="NVRTC",
        wheel="nvrtc",
        conda="cuda-nvrtc",
        main_header="nvrtc.h",
        headers=r"nvrtc\.h",
        links="nvrtc",
    ),
    Library(
        title="nvJitLink",
        wheel="nvjitlink",
        conda="libnvjitlink",
        main_header="nvJitLink.h",
        headers=r"nvJitLink\.h",
        links="nvJitLink",
    ),
    Library(
        title="nvFatbin",
        wheel="nvfatbin",
        conda="libnvfatbin",
        main_header="nvFatbin.h",
        headers=r"nvFatbin\.h",
        links="nvfatbin",
    ),
    Library(
        title="NPP",
        wheel="npp",
        conda="libnpp",
        main_header="npp.h",
        headers=r"npp\w*\.h",
        links="npp",
    ),
    Library(
        title="nvJPEG",
        wheel="nvjpeg",
        conda="libnvjpeg",
        main_header="nvjpeg.h",
        headers=r"nvjpeg\.h",
        links="nvjpeg(?!2k)",
    ),
    Library(
        title="cuFile",
        wheel="cufile",
        conda="libcufile",
        main_header="cufile.h",
        headers=r"cufile\.h",
        links="cufile",
    ),
    Library(
        title="CUPTI",
        wheel="cupti",
        conda="cuda-cupti",
        main_header="cupti.h",
        headers=r"(cupti|nvperf)\w*\.h",
        links="cupti|nvperf",
    ),
    Library(
        title="NVTX",
        wheel="nvtx",
        conda="cuda-nvtx",
        main_header="nvtx3/nvToolsExt.h",
        headers=r"nvtx3/.*|nvToolsExt\w*\.h",
        links="nvToolsExt|nvtx3interop",
    ),
    Library(
        title="the profiler's API",
        wheel="profiler-api",
        conda="cuda-profiler-api",
        main_header="cuda_profiler_api.h",
        headers=r"cuda_profiler_api\.h|cudaProfiler\.h",
    ),
)
_BY_WHEEL = {library.wheel: library for library in LIBRARIES}


class Need(enum.Enum):
    STUBS = enum.auto()  # And headers: a thousandth of a math library, which is not fetched.
    BUILD = enum.auto()  # The same, or else the whole library.
    RUN = enum.auto()


class LibraryError(UserError):
    """It cannot be had, which is no fault of the file that wants it."""


def library_with_header(header: str) -> Library | None:
    return next((one for one in LIBRARIES if re.fullmatch(one.headers, header)), None)


def library_linked_as(name: str) -> Library | None:
    return next((one for one in LIBRARIES if one.links and re.match(one.links, name)), None)


def own_library_folders(toolkit: Toolkit) -> tuple[Path, ...]:
    return (*toolkit.library_folders, *(system_library_folders() if toolkit.system_headers else ()))


def own_header_folders(toolkit: Toolkit) -> tuple[Path, ...]:
    return (toolkit.system_headers,) if toolkit.system_headers else toolkit.include_folders


def comes_with(toolkit: Toolkit, library: Library) -> bool:
    return any((folder / library.main_header).exists() for folder in own_header_folders(toolkit))


def fetch_library(library: Library, toolkit: Toolkit, need: Need) -> list[Path]:
    """Folders with an `include` and a `lib`, for it and for what it needs, where the toolkit has
    none."""
    needed = map(_BY_WHEEL.__getitem__, library.loads if need is Need.RUN else library.includes)
    try:
        wheels = wheels_of(toolkit.version)
        if library.wheel not in wheels:
            raise UserError("that release has no such package")
        return [
            _fetch(one, wheels[one.wheel], toolkit, need)
            for one in (library, *needed)
            if one.wheel in wheels and not comes_with(toolkit, one)
        ]
    except UserError as error:
        raise _lacking(library.title, toolkit, error) from error


def fetch_archives(library: Library, toolkit: Toolkit) -> Path:
    """The static libraries, which no wheel has."""
    try:
        if not (wheel := wheels_of(toolkit.version).get(library.wheel)):
            raise UserError("that release has no such package")
        return _from_conda(f"{library.conda}-static", wheel.version)
    except UserError as error:
        raise _lacking(f"static {library.title}", toolkit, error) from error


def _lacking(title: str, toolkit: Toolkit, cause: UserError) -> LibraryError:
    return LibraryError(
        f"CUDA {toolkit.version} is installed without {title}, and another toolkit's must not "
        f"stand in for it: {' '.join(str(cause).split())}"
    )


def _fetch(library: Library, wheel: Wheel, toolkit: Toolkit, need: Need) -> Path:
    if need is Need.RUN or not library.is_math or wheel_entry(*wheel).is_dir():
        return wheel_folder(*wheel)
    try:
        # conda-forge skips some updates, so an earlier one of the same release will do.
        release = f"cuda-version {format_version(toolkit.number[:2])}.*"
        return _from_conda(f"{library.conda}-dev", wheel.version, "<=", release)
    except UserError as error:
        if need is Need.STUBS:
            raise UserError(
                f"conda-forge gave no headers for {library.title} {wheel.version}, and a pack is "
                "not worth the download of the whole library"
            ) from error
        return wheel_folder(*wheel)


def _from_conda(package: str, version: str, relation: str = "==", *constraints: str) -> Path:
    def fill(folder: Path) -> None:
        install_conda([f"{package} {relation}{version}", *constraints], folder, alone=True)

    return conda_targets(create_once(cache_entry("environments", f"{package}-{version}"), fill))


def loader_folders(toolkit: Release) -> list[Path]:
    """For the LD_LIBRARY_PATH of a program that this toolkit built."""
    wheels = wheels_of(toolkit.version, fetch=False)
    fetched = (wheel_entry(*wheels[name]) / "lib" for name in _BY_WHEEL if name in wheels)
    own = (folder for folder in toolkit.library_folders if folder.name != "stubs")
    return [*own, *filter(Path.is_dir, fetched)]


def libraries_to_load(image: bytes, toolkit: Release) -> tuple[str, ...]:
    """What a cell's shared object needs: a math library by its soname, so that it is the node's,
    and any other by the path of this toolkit's copy. Those that need others come first."""
    sonames = dict.fromkeys(name.decode() for name in re.findall(rb"\0(lib\w+\.so\.\d+)", image))
    linked = {name: one for name in sonames if (one := library_linked_as(name[3:]))}
    return tuple(
        name if linked[name].is_math else str(find_file(name, loader_folders(toolkit)) or name)
        for name in sorted(linked, key=lambda name: -len(linked[name].loads))
    )


def find_file(name: str, folders: Iterable[Path]) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).exists()), None)
