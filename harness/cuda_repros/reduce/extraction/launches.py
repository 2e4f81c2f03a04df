"""The launches of a program, as capture.cpp saves them."""

import itertools
from pathlib import Path

import msgspec

CAPTURE_SOURCE = Path(__file__).with_name("capture.cpp")
CAPTURE_WRAPS = "--wrap=cudaLaunchKernel,--wrap=__cudaRegisterFunction,--wrap=__cudaRegisterVar"
# CUDA 13's stubs otherwise launch through a handle that does not tell the kernel's name.
CAPTURE_MACRO = "-D__NV_LEGACY_LAUNCH"
CAPTURE_FLAGS = (
    str(CAPTURE_SOURCE),
    "-Xlinker",
    CAPTURE_WRAPS,
    "-Xcompiler",
    CAPTURE_MACRO,
    "-ldl",
)


class Buffer(msgspec.Struct):
    symbol: str  # Empty for memory that an argument points to.
    address: int
    size: int
    before: bytes = b""
    after: bytes = b""


class Launch(msgspec.Struct):
    number: int
    kernel: str  # Demangled.
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared: int
    arguments: list[list[int]]  # The bytes of each.
    buffers: list[Buffer]

    @property
    def shape(self) -> object:
        """What two builds of one program agree on, for the same launch."""
        return self.number, self.grid, self.block, [len(one) for one in self.arguments]

    def as_left_by(self, other: "Launch") -> list[bytes]:
        """Each buffer after the other build's launch; as after this one if neither wrote to it."""
        twins = {(one.symbol or number, one.size): one for number, one in enumerate(other.buffers)}
        contents = []
        for number, own in enumerate(self.buffers):
            twin = twins.get((own.symbol or number, own.size), own)
            written = own.before != own.after or twin.before != twin.after
            contents.append(twin.after if written else own.after)
        return contents


def read_launches(folder: Path) -> list[Launch]:
    launches = []
    for path in folder.glob("*.json"):
        launch = msgspec.json.decode(path.read_bytes(), type=Launch)
        before, after = (path.with_suffix(when).read_bytes() for when in (".before", ".after"))
        starts = itertools.accumulate((buffer.size for buffer in launch.buffers), initial=0)
        for buffer, start in zip(launch.buffers, starts, strict=False):
            span = slice(start, start + buffer.size)
            buffer.before, buffer.after = before[span], after[span]
        launches.append(launch)
    return sorted(launches, key=lambda launch: launch.number)
