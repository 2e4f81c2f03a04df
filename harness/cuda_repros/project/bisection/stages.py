"""Builds one source with some of nvcc's stages, or some of its kernels, from each side."""

import re
import shlex
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.project.bisection.calls import Compile
from cuda_repros.project.bisection.objects import BuildError, run_tool
from cuda_repros.project.bisection.sides import Side, Sides
from cuda_repros.reduce.extraction.launches import CAPTURE_MACRO, CAPTURE_SOURCE, CAPTURE_WRAPS

_ENTRY = re.compile(r"^(?:\.visible |\.weak )?\.entry\s+([\w$]+)", re.MULTILINE)
_VERSION = re.compile(r"^\.version\s+\S+", re.MULTILINE)
# A program's own variables. The compiler's, such as strings, may differ under one name.
_VARIABLE = re.compile(
    r"^(?:\.visible )?(?=\.(?:global|const)\b[^=;]* (?!\$|__const|__unnamed|__cudart)[\w$]+[\[; ]"
    r"(?:[^=;$]*[=;]|$))",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Mix:
    """The host's code is the bad side's, and so are the `bad_kernels`, whatever the rest says."""

    good_ptx: bool
    good_ptxas: bool
    bad_kernels: tuple[str, ...] | None = None  # With a tuple, even an empty one, two are linked.
    captures: bool = False  # It saves its launches.


class _Plan:
    """The commands that one side's nvcc would run, with their files kept in a folder."""

    def __init__(self, compile_: Compile, side: Side, folder: Path) -> None:
        folder.mkdir()
        self.side, self.folder, self._directory = side, folder, compile_.directory
        self.product = folder / f"product{compile_.suffix}"
        keep = ("-dryrun", "-keep", "--keep-dir", str(folder), "-o", str(self.product))
        words = (*compile_.flags, compile_.typed, *keep)
        command, self._environment = side.calling(words, compile_.environment)
        steps: dict[str, list[str]] = {"front": [], "ptxas": [], "fatbinary": [], "host": []}
        for line in re.findall(r"^#\$ (.*)$", self.run(shlex.join(command)), re.MULTILINE):
            if variable := re.fullmatch(r"(\w+)=(.*)", line):
                self._environment[variable[1]] = variable[2]
            elif not line.startswith(("rm ", "-- ")):
                program, *arguments = shlex.split(line)
                is_host = "-c" in arguments and str(self.product) in arguments
                name = "host" if is_host else Path(program).name
                steps.get(name, steps["front"]).append(line)
        self.front, self.ptxas, self.fatbinary, self.host = steps.values()
        self.ptx: dict[str, str] = {}  # By the file's name.

    def run(self, *lines: str) -> str:
        script = " &&\n".join(lines) or ":"
        return run_tool(["sh", "-c", script], self._directory, self._environment, self.folder)

    def write_ptx(self, named_as: "_Plan | None" = None) -> None:
        """Names in unnamed namespaces hold the module's id, so both sides need the same."""
        lines = self.front
        for module_id in named_as.folder.glob("*.module_id") if named_as else ():
            shutil.copy(module_id, self.folder)
            lines = [line.replace(" --gen_module_id_file", "") for line in lines]
        self.run(*lines)
        files = sorted(self.folder.glob("*.ptx"))
        self.ptx = {path.name: path.read_text(errors="surrogateescape") for path in files}

    def take_ptx(self, texts: dict[str, str]) -> None:
        """A ptxas refuses a later version, even where nothing in the text is new to it."""
        if texts.keys() != self.ptx.keys():
            raise BuildError("the two sides build for different architectures")
        for name, text in texts.items():
            versions = (line for one in (text, self.ptx[name]) for line in _VERSION.findall(one))
            lower = min(versions, key=lambda line: [*map(int, re.findall(r"\d+", line))])
            (self.folder / name).write_text(_VERSION.sub(lower, text), errors="surrogateescape")

    @property
    def cubins(self) -> list[Path]:
        return [Path(shlex.split(line)[-1]) for line in self.ptxas]

    def spelt(self, stage: str) -> list[str]:
        lines = {"front": self.front, "ptxas": self.ptxas + self.fatbinary, "host": self.host}
        return [line.replace(str(self.folder), "") for line in lines[stage]]


class Stages:
    def __init__(self, compile_: Compile, sides: Sides, folder: Path) -> None:
        self._sides, self._lock = sides, threading.Lock()
        self.bad = _Plan(compile_, sides.bad, folder / "bad")
        self.good = _Plan(compile_, sides.good, folder / "good")
        self.bad.write_ptx()
        self.good.write_ptx(named_as=self.bad)

    @property
    def kernels(self) -> set[str]:
        return {name for text in self.bad.ptx.values() for name in _ENTRY.findall(text)}

    @property
    def has_device_code(self) -> bool:
        texts = (*self.bad.ptx.values(), *self.good.ptx.values())
        return any(re.search(r"\.(entry|func|global|const)\b", text) for text in texts)

    @property
    def has_machine_code(self) -> bool:
        return any("kind=elf" in line for line in self.bad.fatbinary) or not self.bad.fatbinary

    @property
    def is_optimised_at_link(self) -> bool:
        """Its machine code is then made by nvlink, and not by this ptxas."""
        return any("kind=nvvm" in line for line in self.bad.fatbinary)

    def differ_in(self, stage: str) -> bool:
        """`front`, `ptxas` or `host`."""
        bad, good = (plan.spelt(stage) for plan in (self.bad, self.good))
        return bad != good or (bool(bad) and not self._sides.share_a_toolkit)

    def build(self, mix: Mix) -> bytes:
        with self._lock:
            writer = self.good if mix.good_ptx else self.bad
            packer = self.good if mix.good_ptxas else self.bad
            if mix.bad_kernels is not None:
                packer = self._join(writer, packer, set(mix.bad_kernels))
            else:
                packer.take_ptx(writer.ptx)
                packer.run(*packer.ptxas)
            packer.run(*packer.fatbinary)
            if not self.bad.host:
                return packer.product.read_bytes()
            for embedded in packer.folder.glob("*.fatbin.c") if packer is self.good else ():
                shutil.copy(embedded, self.bad.folder)
            if mix.captures:
                return self._capturing()
            self.bad.run(*self.bad.host)
            return self.bad.product.read_bytes()

    def _join(self, writer: _Plan, assembler: _Plan, bad_kernels: set[str]) -> _Plan:
        """Each side compiles a module of its own, and nvlink makes one of the two."""
        halves: list[list[Path]] = []
        for plan, texts, unwanted in (
            (self.bad, self.bad.ptx, self.kernels - bad_kernels),
            (assembler, writer.ptx, bad_kernels),
        ):
            tag = f"half{len(halves)}"
            plan.take_ptx({name: _linkable(text, unwanted, tag) for name, text in texts.items()})
            plan.run(*(f"{line} --compile-only" for line in plan.ptxas))
            halves.append([one.rename(f"{one}.{tag}.cubin") for one in plan.cubins])
        linker = self.good if self._sides.newer is self._sides.good else self.bad
        linker.take_ptx(linker.ptx)
        for line, cubin, *pair in zip(linker.ptxas, linker.cubins, *halves, strict=True):
            arch = next(word for word in shlex.split(line) if word.startswith("-arch"))
            if arch.startswith("-arch=compute"):  # ptxas only checks the text.
                continue
            again = ["--relocatable-link"] if "--compile-only" in line else []
            linker.run(shlex.join(["nvlink", arch, *again, *map(str, pair), "-o", str(cubin)]))
        return linker

    def _capturing(self) -> bytes:
        """Inside the one object, so the build's link needs no change."""
        plan = self.bad
        host, saver, whole = shlex.split(plan.host[0])[0], "capture.o", "capturing.o"
        saver, whole = str(plan.folder / saver), str(plan.folder / whole)
        if not Path(saver).exists():
            plan.run(shlex.join([host, "-c", "-fPIC", str(CAPTURE_SOURCE), "-o", saver]))
        joining = [host, "-r", "-nostdlib", f"-Wl,{CAPTURE_WRAPS}", str(plan.product), saver]
        plan.run(f"{plan.host[0]} {CAPTURE_MACRO}", shlex.join([*joining, "-o", whole]))
        return Path(whole).read_bytes()


def _linkable(ptx: str, unwanted: set[str], tag: str) -> str:
    """Its variables are shared with the other half. Unwanted kernels stay, under other names."""
    ptx = _ENTRY.sub(r".visible .entry \1", _VARIABLE.sub(".weak ", ptx))
    ptx = re.sub(r"^\.visible \.func", ".weak .func", ptx, flags=re.MULTILINE)
    return re.sub(
        r"[\w$]+", lambda word: f"{word[0]}_{tag}" if word[0] in unwanted else word[0], ptx
    )
