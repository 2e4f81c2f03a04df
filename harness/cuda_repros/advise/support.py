"""What each CUDA release supports, from NVIDIA's release notes. No toolkit need be installed."""

from typing import NamedTuple

from cuda_repros.model.architectures import Architecture
from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.system.errors import UserError

_OLDEST_DRIVER = 100  # A driver's number has three digits, and a toolkit's two.
_FIRST_TOOLKIT = {
    **{80: (11, 0), 86: (11, 1), 87: (11, 4), 88: (13, 0), 89: (11, 8), 90: (11, 8)},
    **{100: (12, 8), 101: (12, 8), 103: (12, 9), 107: (13, 4), 110: (13, 0)},
    **{120: (12, 8), 121: (12, 9)},
}
_FIRST_WITH_SUFFIX = {"": (), "a": (12, 0), "f": (12, 9)}
_CUDA_OF_DRIVER = {
    **{450: (11, 0), 455: (11, 1), 460: (11, 2), 465: (11, 3), 470: (11, 4), 495: (11, 5)},
    **{510: (11, 6), 515: (11, 7), 520: (11, 8), 525: (12, 0), 530: (12, 1), 535: (12, 2)},
    **{545: (12, 3), 550: (12, 4), 555: (12, 5), 560: (12, 6), 565: (12, 7), 570: (12, 8)},
    **{575: (12, 9), 580: (13, 0), 590: (13, 1), 595: (13, 2)},
}


class Driver(NamedTuple):
    cuda: Version
    release: Version = ()

    def __str__(self) -> str:
        cuda = f"CUDA {format_version(self.cuda)}"
        return f"driver {name_of(self.release)} ({cuda})" if self.release else cuda


def axis_of(version: Version) -> str:
    return "driver" if version[0] >= _OLDEST_DRIVER else "toolkit"


def name_of(version: Version) -> str:
    """A driver's parts have two digits, as in 580.178.04."""
    if axis_of(version) == "driver":
        return ".".join(f"{part:02}" for part in version)
    return format_version(version)


def release_named(option: str, text: str) -> Version:
    try:
        version = parse_version(text)
    except ValueError as error:
        raise UserError(f"{option}: {error}") from error
    if len(version) < 2 and axis_of(version) == "toolkit":
        raise UserError(f"{option}: name a release, such as {version[0]}.0")
    return version


def driver_named(text: str) -> Driver:
    version = release_named("--driver", text)
    if axis_of(version) == "toolkit":
        return Driver(version[:2])
    if version[0] not in _CUDA_OF_DRIVER:
        raise UserError(
            f"--driver: the CUDA version of {text} is not known here. "
            "Give the one that nvidia-smi shows, such as 13.2"
        )
    return Driver(_CUDA_OF_DRIVER[version[0]], version)


def oldest_driver(cuda: Version) -> Driver:
    releases = (number for number, version in _CUDA_OF_DRIVER.items() if version >= cuda)
    return Driver(cuda, next(((number,) for number in releases), ()))


def first_toolkit(arch: Architecture) -> Version:
    return max(_FIRST_TOOLKIT.get(arch.capability, ()), _FIRST_WITH_SUFFIX[arch.suffix])


def can_build(toolkit: Version, arch: Architecture) -> bool:
    if arch.capability > 75 and arch.capability not in _FIRST_TOOLKIT:
        return False
    if arch.capability < 50 and toolkit >= (12,):
        return False
    if (arch.capability < 75 or arch.capability == 101) and toolkit >= (13,):
        return False
    return toolkit >= first_toolkit(arch)


def cuda_of_ptx(isa: Version) -> Version:
    """The release that brought this version of PTX: an older driver refuses it."""
    major, minor = isa
    if major < 7:
        return (10, 2)  # Or older.
    return (major + 4, minor + (major == 8 and minor >= 6))
