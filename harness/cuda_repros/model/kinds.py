"""The kinds of repro: what is built for each, and where it runs."""

import enum
from dataclasses import dataclass
from typing import Literal

Axis = Literal["arch", "flags", "rdc", "lto", "c++17", "c++20", "host", "glibc-2.41", "glibc-2.42"]
KindName = Literal["compile", "kernel", "runtime", "host"]

INTERPRETED = "interpreted"  # The route by which a kernel's machine code runs on no GPU.
DEVICE_ROUTES = ("sass", "jit", INTERPRETED)


class Product(enum.Enum):
    """What a compiler is asked for."""

    AS_FLAGS_SAY = enum.auto()  # By default an object. Only a listing of it is kept.
    MODULE = enum.auto()  # PTX or machine code, which the driver loads.
    LIBRARY = enum.auto()  # A shared object, which calls the CUDA runtime.


@dataclass(frozen=True)
class Kind:
    product: Product
    own_route: str = ""  # Where no GPU takes part. The others go by `sass` and `jit`.
    axes: tuple[Axis, ...] = ()  # Swept unless a repro names its own.

    @property
    def needs_gpu(self) -> bool:
        return not self.own_route

    @property
    def runs(self) -> bool:
        return self.product is not Product.AS_FLAGS_SAY

    @property
    def can_link(self) -> bool:
        return self.product is not Product.MODULE

    @property
    def needs_runtime(self) -> bool:
        return self.runs and self.can_link


KINDS: dict[KindName, Kind] = {
    "compile": Kind(Product.AS_FLAGS_SAY, own_route="build"),
    "kernel": Kind(Product.MODULE, axes=("arch", "flags")),
    "runtime": Kind(Product.LIBRARY),
    "host": Kind(Product.LIBRARY, own_route="host"),
}
