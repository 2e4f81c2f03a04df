"""Stand-alone programs that call a library once. An export carries their source."""

import functools
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_entry
from cuda_repros.system.processes import run_capped
from cuda_repros.toolchain.cache import key_of
from cuda_repros.toolchain.calls import Place
from cuda_repros.toolchain.environments import create_once
from cuda_repros.toolchain.hosts import install_gcc, system_host

_SPARE_GCC = 12


@dataclass(frozen=True)
class Caller:
    name: str

    @functools.cached_property
    def source(self) -> str:
        return Path(__file__).with_name(f"{self.name}.cpp").read_text()

    @property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.cpp": self.source}

    @property
    def build_line(self) -> str:
        return f'"${{CXX:-c++}}" {self.name}.cpp -o {self.name} -ldl || exit 2'

    @functools.cached_property
    def program(self) -> Place:
        system = system_host()
        host = system or install_gcc(_SPARE_GCC)

        def build(folder: Path) -> None:
            (folder / "main.cpp").write_text(self.source)
            libraries = ("-ldl",) if system else ("-ldl", "-static-libstdc++")
            done = run_capped([host.path, "main.cpp", "-o", self.name, *libraries], folder)
            if done.status or not (folder / self.name).exists():
                raise UserError(f"{host.path} cannot build {self.name}.cpp: {done.output[:2000]}")

        entry = f"{self.name}-{key_of(self.source, host.fingerprint)[:8]}"
        built = create_once(cache_entry("environments", entry), build) / self.name
        return Place(str(built), f"./{self.name}")


NVRTC_COMPILE = Caller("nvrtc_compile")
NVJITLINK_LINK = Caller("nvjitlink_link")
JIT_LOAD = Caller("jit_load")
