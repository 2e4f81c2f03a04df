"""Who built a binary, how it runs on a GPU, and which wrong answers its compilers can give."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from cuda_repros.advise.fat_binaries import FatBinary, Image
from cuda_repros.advise.items import (
    Item,
    by_importance,
    follows,
    item_of,
    presence,
)
from cuda_repros.advise.members import Member, read_members
from cuda_repros.advise.support import Driver, cuda_of_ptx, first_toolkit
from cuda_repros.lookup.history import History, presence_in
from cuda_repros.lookup.timelines import spans
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.compilers import NVRTC
from cuda_repros.model.conditions import parse_driver
from cuda_repros.model.versions import Version, format_version
from cuda_repros.system.errors import UserError

Runs = Literal["sass", "jit", "partly", "no"]

_ROUTES = {"elf": "sass", "ptx": "jit"}
_BEFORE_PTX = ("front-end", "nvvm", "headers", "runtime")


class Part(msgspec.Struct, frozen=True):
    """The fat binaries of one file that are alike."""

    file: str
    toolkits: tuple[str, ...]
    sass: tuple[str, ...]
    ptx: tuple[str, ...]
    runs: Runs | Literal["unused"] | None
    detail: str  # The image that runs, or why none does.
    count: int = 0


class BinaryAdvice(msgspec.Struct):
    file: str
    arch: str | None
    driver: str | None
    toolkits: list[str] = []
    runs: Runs | None = None
    needs_cuda: str | None = None  # The oldest driver that runs what can run.
    parts: list[Part] = []
    bugs: list[Item] = []
    jit_bugs: list[Item] = []
    unknown: list[Item] = []
    warnings: list[str] = []

    @property
    def fails(self) -> bool:
        return self.runs in ("partly", "no")


class _Fate(NamedTuple):
    image: Image | None
    needs: Version = ()  # Of the driver.
    obstacle: str = ""


class _Use(NamedTuple):
    toolkit: Version
    image: Image | None  # None where no GPU was named.


def advise_binary(
    path: Path, histories: Sequence[History], arch: Architecture | None, driver: Driver | None
) -> BinaryAdvice:
    members = read_members(path)
    files = {member.name: list(_loaded(member)) for member in members}
    loaded = [(name, one) for name, some in files.items() for one in some]
    others = {name: _told_apart(some, arch) if arch else set() for name, some in files.items()}
    advice = BinaryAdvice(str(path), str(arch) if arch else None, str(driver) if driver else None)
    if any(member.calls_nvrtc for member in members):
        advice.warnings.append(
            "It calls NVRTC: what that compiles at run time has the bugs of the NVRTC installed."
        )
    if not loaded:
        raise UserError(" ".join([f"{path} holds no device code.", *advice.warnings]))
    if any(not one.toolkits for _, one in loaded):
        advice.warnings.append(
            "Code that names no toolkit is given the one that brought its PTX version."
        )
    if unjudged := {image.kind for _, one in loaded for image in one.images} - _ROUTES.keys():
        advice.warnings.append(f"Its {' and '.join(sorted(unjudged))} code is not counted.")
    named = {toolkit for _, one in loaded for toolkit in one.toolkits}
    parts, built_by, uses, needs = Counter[Part](), set[Version](), set[_Use](), set[Version]()
    for name, one in loaded:
        toolkits = _toolkits_of(one, named)
        fate = _fate(one, toolkits, arch, driver) if arch else None
        part = _part(name, one, toolkits, fate)
        if _generations(one) & others[name] and arch and not _fitting(one, arch):
            part = msgspec.structs.replace(part, runs="unused", detail="it is for other GPUs")
        parts[part] += 1
        built_by.update(toolkits)
        if fate is None or fate.image:
            uses.update(_Use(toolkit, fate.image if fate else None) for toolkit in toolkits)
        if fate and fate.needs:
            needs.add(fate.needs)
    advice.toolkits = list(map(format_version, sorted(built_by)))
    advice.runs = _overall({part.runs for part in parts}) if arch else None
    advice.needs_cuda = format_version(max(needs)) if needs else None
    advice.parts = [msgspec.structs.replace(part, count=count) for part, count in parts.items()]
    _add_bugs(advice, histories, uses, driver)
    return advice


def _loaded(member: Member) -> Iterator[FatBinary]:
    """Separately compiled code is loaded as it was linked, or else linked again by the driver."""
    found = [one for one in member.fat_binaries if not one.is_empty]
    objects = [one for one in found if one.is_relocatable]
    names = {name for one in objects for name in one.functions}
    nameless = any(not one.functions for one in objects)

    def is_linked(one: FatBinary) -> bool:
        only_sass = all(image.kind == "elf" for image in one.images)
        from_objects = nameless or 2 * len(one.functions & names) > len(one.functions)
        return not one.is_relocatable and only_sass and from_objects

    if not any(map(is_linked, found)):
        yield from found
        return
    ptx = [[image for image in one.images if image.kind == "ptx"] for one in objects]
    for one in found:
        if is_linked(one):
            yield FatBinary(one.images + _common(ptx), one.toolkits)
        elif not one.is_relocatable:
            yield one


def _common(ptx: Sequence[list[Image]]) -> list[Image]:
    """For each architecture that every object's PTX can serve, the newest version among them."""
    common = []
    for arch in sorted({image.arch for images in ptx for image in images}):
        serving = [[one for one in images if _executes(one, arch)] for images in ptx]
        if all(serving):
            chosen = [max(images) for images in serving]
            narrowest = min(chosen, key=lambda one: one.arch.runs_on("jit")[1]).arch.suffix
            version = max(one.version for one in chosen)
            common.append(Image("ptx", arch._replace(suffix=narrowest), version))
    return common


def _toolkits_of(fat_binary: FatBinary, exact: set[Version]) -> list[Version]:
    """A release takes the patch level that the rest of the file gives it."""
    ptx = {cuda_of_ptx(image.version) for image in fat_binary.images if image.kind == "ptx"}
    toolkits = set()
    for toolkit in fat_binary.toolkits or ptx:
        longer = [one for one in exact if one[:2] == toolkit and one[2:]]
        toolkits.add(longer[0] if len(longer) == 1 else toolkit)
    return sorted(toolkits)


def _executes(image: Image, gpu: Architecture) -> bool:
    lowest, highest = image.arch.runs_on(_ROUTES.get(image.kind, "jit"))
    return image.kind in _ROUTES and lowest <= gpu.capability <= highest


def _fitting(fat_binary: FatBinary, gpu: Architecture) -> list[Image]:
    return [image for image in fat_binary.images if _executes(image, gpu)]


def _generations(fat_binary: FatBinary) -> set[int]:
    return {image.arch.capability // 10 for image in fat_binary.images if image.kind == "elf"}


def _told_apart(fat_binaries: Sequence[FatBinary], gpu: Architecture) -> set[int]:
    """The other generations for which a library such as cuBLAS keeps kernels of their own.

    It shows that it picks by GPU: it has code for this generation alone, and other code for both.
    """
    own = {gpu.capability // 10}
    native = [_generations(one) for one in fat_binaries if _fitting(one, gpu)]
    if own not in native:
        return set()
    return {generation for some in native if own < some for generation in some}


def _fate(
    fat_binary: FatBinary, toolkits: Sequence[Version], gpu: Architecture, driver: Driver | None
) -> _Fate:
    if not (fitting := _fitting(fat_binary, gpu)):
        return _Fate(None, obstacle=f"no code for sm_{gpu.capability}")
    image = max(fitting, key=lambda one: (one.kind == "elf", one.arch))
    # Machine code runs under any driver of its major version, and PTX under none that is older.
    demands = {
        "this GPU": first_toolkit(Architecture(gpu.capability)),
        "its toolkit": (max(toolkits, default=(0,))[0], 0),
    }
    if image.kind == "ptx":
        demands = {f"its PTX {format_version(image.version)}": cuda_of_ptx(image.version)} | demands
    what, needs = max(demands.items(), key=lambda demand: demand[1])
    if driver and driver.cuda < needs:
        return _Fate(None, needs, f"{what} needs a driver for CUDA {format_version(needs)}")
    return _Fate(image, needs)


def _part(name: str, fat_binary: FatBinary, toolkits: list[Version], fate: _Fate | None) -> Part:
    def listed(kind: str) -> tuple[str, ...]:
        return tuple(map(str, sorted({one.arch for one in fat_binary.images if one.kind == kind})))

    runs: Runs | None = None
    detail = ""
    if fate and fate.image:
        runs, detail = "sass" if fate.image.kind == "elf" else "jit", str(fate.image.arch)
    elif fate:
        runs, detail = "no", fate.obstacle
    versions = tuple(map(format_version, toolkits))
    return Part(name, versions, listed("elf"), listed("ptx"), runs, detail)


def _overall(each: Collection[str | None]) -> Runs:
    if "no" in each:
        return "partly" if "sass" in each or "jit" in each else "no"
    return "jit" if "jit" in each else "sass"


def _add_bugs(
    advice: BinaryAdvice, histories: Sequence[History], uses: set[_Use], driver: Driver | None
) -> None:
    is_jitted = any(use.image and use.image.kind == "ptx" for use in uses)
    for history in by_importance(h for h in histories if h.repro.about.effect == "wrong-answer"):
        stage, states = history.repro.about.stage, {}
        for toolkit, image in sorted(uses):
            archs = (image.arch,) if image else ()
            made_it = stage in _BEFORE_PTX or not image or image.kind == "elf"
            if made_it and history.compiler != NVRTC and follows(history, "toolkit", archs):
                states[presence(history, toolkit, archs).affected] = (toolkit, archs)
        for affected, group in ((True, advice.bugs), (None, advice.unknown)):
            if affected in states:
                toolkit, archs = states[affected]
                note = format_version(toolkit) if advice.toolkits[1:] else ""
                group.append(item_of(history, [toolkit], archs, note))
                break
        if is_jitted and stage in ("ptxas", "nvlink") and history.fails_on("driver"):
            _add_jit_bug(advice, history, driver)


def _add_jit_bug(advice: BinaryAdvice, history: History, driver: Driver | None) -> None:
    drivers = history.timelines["driver"]
    item = item_of(history, (), (), f"seen with {spans(drivers, failing=True)}")
    if not driver:
        advice.jit_bugs.append(item)
        return
    found = presence_in(history.driver_releases, driver.release) if driver.release else None
    if not found or not found.measured:
        found = presence_in(
            {parse_driver(d).cuda: fails for d, fails in drivers.items()}, driver.cuda
        )
    if found.affected:
        advice.jit_bugs.append(msgspec.structs.replace(item, note="", measured=found.measured))
    elif found.affected is None and all(one.id != item.id for one in advice.unknown):
        advice.unknown.append(msgspec.structs.replace(item, measured=False))
