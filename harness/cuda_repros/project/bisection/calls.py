"""A build's call of nvcc, taken apart into the compile of each source and a link."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.commands import Command, split_line, with_response_files

_QUESTIONS = (
    *("-V", "--version", "-h", "--help", "-dryrun", "--dryrun", "-clean", "--clean-targets"),
    *nvcc.PRINTING_PHASE,
)
# Build systems compile these to learn about the compiler.
_PROBE = re.compile(
    r"/CMakeFiles/(CMakeScratch|CMakeTmp|[\d.]+)/|CMakeCUDACompiler|/meson-private/"
    r"|(^|/)conftest\.\w+$"
)
_SUFFIXES = {"ptx": ".ptx", "cubin": ".cubin", "fatbin": ".fatbin", "ltoir": ".ltoir"}
_SUFFIXES |= {"optix-ir": ".optixir", "cuda": ".cu.cpp.ii"}
_WRITES_DEPENDENCIES = tuple(flag for flag in nvcc.BY_PRODUCTS if re.search("MD$|compile$", flag))
_HEADER_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "NVCC_CCBIN")


@dataclass(frozen=True)
class Compile:
    """Two that are equal give the same product."""

    directory: Path
    typed: str  # The source, as the build names it.
    flags: tuple[str, ...]  # With a phase, and with no input or output.
    variables: tuple[str | None, ...]  # Those of the environment that bear on the product.
    environment: Mapping[str, str] = field(compare=False, repr=False)

    @property
    def source(self) -> Path:
        return (self.directory / self.typed).resolve()

    @property
    def suffix(self) -> str:
        return _SUFFIXES.get(nvcc.only(self.flags, nvcc.PHASE)[-1].lstrip("-"), ".o")


@dataclass(frozen=True)
class Call:
    directory: Path
    words: tuple[str, ...]  # With those of response files and of nvcc's variables.
    environment: Mapping[str, str]
    compiles: tuple[Compile, ...]
    links: bool

    def output_of(self, compile_: Compile | None) -> str:
        """As the build would spell it."""
        named = nvcc.values_of(self.words, nvcc.OUTPUT_FILE)
        folders = nvcc.values_of(self.words, nvcc.OUTPUT_FOLDER)
        if named:
            return named[-1]
        if compile_ and not self.links:
            return str(Path(*folders[-1:], Path(compile_.typed).stem + compile_.suffix))
        return "a_dlink.o" if nvcc.only(self.words, ("-dlink", "--device-link")) else "a.out"

    def dependency_file(self, compile_: Compile) -> Path | None:
        if not nvcc.only(self.words, _WRITES_DEPENDENCIES):
            return None
        named = nvcc.values_of(self.words, nvcc.DEPENDENCY_FILE)
        usual = Path(self.output_of(compile_)).with_suffix(".d")
        return self.directory / (named[-1] if named else usual)

    def dependency_target(self, compile_: Compile) -> str:
        named = nvcc.values_of(self.words, nvcc.DEPENDENCY_TARGET)
        return named[-1] if named else self.output_of(compile_).replace(" ", r"\ ")

    def linking(self, objects: Mapping[str, Path]) -> tuple[str, ...]:
        """Its words, with each source's object in the source's place."""
        dropped = (*nvcc.LANGUAGE, *nvcc.DEPENDENCY_FILE, *nvcc.DEPENDENCY_TARGET)
        options = nvcc.options_in(nvcc.without(self.words, (*dropped, *_WRITES_DEPENDENCIES)))
        return nvcc.words_of((str(objects.get(one[0], one[0])), *one[1:]) for one in options)


def is_probe(path: Path) -> bool:
    return bool(_PROBE.search(str(path)))


def read_call(directory: Path, words: Sequence[str], environment: Mapping[str, str]) -> Call | None:
    """None for one that is no part of the product: a question, or a build system's probe."""
    plain = dict(environment)
    first, last = (split_line(plain.pop(f"NVCC_{end}_FLAGS", "")) for end in ("PREPEND", "APPEND"))
    words = tuple(with_response_files([*first, *words, *last], directory))
    inputs = {directory / word: word for word in nvcc.inputs_in(words)}
    inputs = {path: word for path, word in inputs.items() if os.path.isfile(path)}  # noqa: PTH113
    if not inputs or nvcc.only(words, _QUESTIONS) or any(map(is_probe, inputs)):
        return None
    links = not nvcc.only(words, nvcc.PHASE) or bool(nvcc.only(words, nvcc.LINKING_PHASE))
    options = nvcc.options_in(nvcc.without(words, (*nvcc.OUTPUT, *nvcc.BY_PRODUCTS)))
    flags = nvcc.words_of(one for one in options if directory / one[0] not in inputs)
    if links:
        phase = "-dc" if nvcc.links_device_code(flags) else "-c"
        flags = (*nvcc.without(flags, nvcc.PHASE), phase)
    variables = tuple(map(plain.get, _HEADER_VARIABLES))
    sources = Command("nvcc", "nvcc", directory, tuple(inputs), flags).sources
    compiles = tuple(Compile(directory, inputs[one], flags, variables, plain) for one in sources)
    return Call(directory, words, plain, compiles, links) if compiles or links else None
