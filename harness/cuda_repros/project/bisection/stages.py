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
_DEFINITION = re.compile(r"\.(entry|func|global|const)\b")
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

    def spelt(self, lines: list[str]) -> list[str]:
        return [line.replace(str(self.folder), "") for line in lines]


class Stages:
    def __init__(self, compile_: Compile, sides: Sides, folder: Path) -> None:
        self._sides, self._lock = sides, threading.Lock()
        self._bad = _Plan(compile_, sides.bad, folder / "bad")
        self._good = _Plan(compile_, sides.good, folder / "good")
        self._bad.write_ptx()
        self._good.write_ptx(named_as=self._bad)

    @property
    def kernels(self) -> set[str]:
        return {name for text in self._bad.ptx.values() for name in _ENTRY.findall(text)}

    @property
    def is_cuda(self) -> bool:
        return bool(self._bad.ptx)

    @property
    def maker_of_machine_code(self) -> str:
        packed = self._bad.fatbinary
        return "driver-jit" if packed and "kind=elf" not in packed[0] else "ptxas"

    @property
    def differing(self) -> set[str]:
        """Of `front-end`, `ptx`, `ptxas` and `host-compiler`: those that may change the product."""
        bad, good = self._bad, self._good

        def differ(of_bad: list[str], of_good: list[str]) -> bool:
            return not self._sides.share_a_toolkit or bad.spelt(of_bad) != good.spelt(of_good)

        found = set()
        if bad.host and differ(bad.front, good.front):
            found.add("front-end")
        if bad.host and differ(bad.host, good.host):
            found.add("host-compiler")
        if any(map(_DEFINITION.search, (*bad.ptx.values(), *good.ptx.values()))):
            if bad.ptx != good.ptx:
                found.add("ptx")
            is_left_to_nvlink = any("kind=nvvm" in line for line in bad.fatbinary)
            last_steps = bad.ptxas + bad.fatbinary, good.ptxas + good.fatbinary
            if last_steps[0] and not is_left_to_nvlink and differ(*last_steps):
                found.add("ptxas")
        return found

    def build(self, mix: Mix) -> bytes:
        with self._lock:
            writer = self._good if mix.good_ptx else self._bad
            packer = self._good if mix.good_ptxas else self._bad
            if mix.bad_kernels is not None:
                packer = self._join(writer, packer, set(mix.bad_kernels))
            else:
                packer.take_ptx(writer.ptx)
                packer.run(*packer.ptxas)
            packer.run(*packer.fatbinary)
            if not self._bad.host:
                return packer.product.read_bytes()
            for embedded in packer.folder.glob("*.fatbin.c") if packer is self._good else ():
                shutil.copy(embedded, self._bad.folder)
            if mix.captures:
                return self._capturing()
            self._bad.run(*self._bad.host)
            return self._bad.product.read_bytes()

    def _join(self, writer: _Plan, assembler: _Plan, bad_kernels: set[str]) -> _Plan:
        """Each side compiles a module of its own, and nvlink makes one of the two."""
        halves: list[list[Path]] = []
        for plan, texts, unwanted in (
            (self._bad, self._bad.ptx, self.kernels - bad_kernels),
            (assembler, writer.ptx, bad_kernels),
        ):
            tag = f"half{len(halves)}"
            plan.take_ptx({name: _linkable(text, unwanted, tag) for name, text in texts.items()})
            plan.run(*(f"{line} --compile-only" for line in plan.ptxas))
            halves.append([one.rename(f"{one}.{tag}.cubin") for one in plan.cubins])
        linker = self._good if self._sides.newer is self._sides.good else self._bad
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
        plan = self._bad
        host = shlex.split(plan.host[0])[0]
        saver, whole = str(plan.folder / "capture.o"), str(plan.folder / "capturing.o")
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
