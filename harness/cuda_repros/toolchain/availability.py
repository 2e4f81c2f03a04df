"""Which releases can be installed, and what to say of one that cannot."""

from collections.abc import Iterable

from cuda_repros.model.compilers import PTXAS
from cuda_repros.model.versions import Version, format_version, parse_version
from cuda_repros.toolchain.environments import NotPackagedError
from cuda_repros.toolchain.parts import FIRST_MAJOR_WITH_NVCC_WHEELS, KINDS, installable_parts
from cuda_repros.toolchain.releases import packaged_releases


def installable_releases(name: str) -> list[str]:
    """Of one compiler, oldest first. It asks the registries."""
    if name in KINDS:
        return installable_parts(name)
    in_wheels = installable_parts(PTXAS, FIRST_MAJOR_WITH_NVCC_WHEELS)
    return sorted({*packaged_releases("cuda-nvcc-impl"), *in_wheels}, key=parse_version)


def matching(version: Version, releases: Iterable[str]) -> list[str]:
    return [one for one in releases if parse_version(one)[: len(version)] == version]


def refusal(what: str, version: Version, releases: list[str]) -> str:
    """It names the patch levels of this release, and each of the others once."""
    near = matching(version[:2], releases) if len(version) > 1 else []
    others = (one if one in near else format_version(parse_version(one)[:2]) for one in releases)
    listed = ", ".join(dict.fromkeys(others))
    return f"{what} {format_version(version)} cannot be installed. These can: {listed}."


def check_nvcc_is_packaged(version: Version) -> None:
    releases = installable_releases("nvcc")
    if matching(version, releases):
        return
    message = refusal("nvcc", version, releases)
    if matching(version, installable_parts(PTXAS)):
        message += (
            f"\nOf {format_version(version)} there are only ptxas and NVRTC, for a PTX file or "
            "with `--compiler ptxas` or `--compiler nvrtc`."
            " Give an nvcc of your own by its path."
        )
    raise NotPackagedError(message)
