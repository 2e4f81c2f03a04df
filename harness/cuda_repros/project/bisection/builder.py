"""Runs the user's build so that each source gets the side, or the mix, that is wanted for it."""

import contextlib
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.project.bisection.calls import Call, Compile, read_call
from cuda_repros.project.bisection.objects import BuildError, Objects, for_newer_runtime
from cuda_repros.project.bisection.shell import run_shell, tail_of
from cuda_repros.project.bisection.sides import Side, Sides
from cuda_repros.project.bisection.stages import Mix, Stages
from cuda_repros.project.bisection.stand_in import Answer, standing_in
from cuda_repros.project.bisection.tree import Tree, mark_stale
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder, write_output
from cuda_repros.system.words import counted, some_of

_COARSEST_FILE_TIME = 1.1  # Seconds.


@dataclass(frozen=True)
class Configuration:
    rest: Side
    linker: Side
    files: Mapping[Path, Side | Mix] = field(default_factory=dict)

    def of(self, source: Path) -> Side | Mix:
        return self.files.get(source, self.rest)


class Builder(contextlib.ExitStack):
    """When its block ends, the next build compiles every file again."""

    def __init__(self, command: str, sides: Sides, state: Path, log: Path) -> None:
        super().__init__()
        self._command, self._sides, self._log = command, sides, log
        self.objects = Objects()
        self.compiles: dict[Path, dict[Compile, None]] = defaultdict(dict)
        self.good_products: set[str] = set()
        self.links: dict[Path, bool] = {}  # Each output, and whether it links device code.
        self.left_out: set[Path] = set()  # Only the good side compiles these.
        self._is_building = False
        self._outputs: dict[Path, set[Path]] = defaultdict(set)
        self._built: dict[Path, Side | Mix] = {}
        self._linker: Side | None = None
        self._wanted = Configuration(sides.good, sides.good)
        self._stages: dict[Compile, Stages] = {}
        self._lock = threading.Lock()
        self._scratch = Path(self.enter_context(scratch_folder()))
        self._to_link = self.enter_context(contextlib.ExitStack())
        self.callback(lambda: self._mark_stale(list(self._outputs)))
        self.stand_in = self.enter_context(standing_in(sides.home, state, self._answer))

    @property
    def files(self) -> list[Path]:
        return sorted(self.compiles.keys() - self.left_out)

    def build_first(self) -> None:
        """With the good side. The tree may be up to date, and its sources are not known yet."""
        tree = Tree(self._command)
        if tree.has_cmake_cache:
            self.stand_in.redirect_direct_calls()
        with tree.all_stale():
            self._run(self._wanted)
        if self.files:
            return
        if bypassed := self.stand_in.bypassed():
            raise UserError(
                f"the build bypasses the stand-in: it calls a real nvcc for {some_of(bypassed)}. "
                'Have it call `nvcc` or "$CUDACXX", as in --build \'make NVCC="$CUDACXX"\''
            )
        raise UserError(
            "the build compiled nothing with the stand-in for nvcc: either it bypasses PATH and "
            "CUDACXX, or it is up to date and should be cleaned first" + tail_of(self._log)
        )

    def build_second(self) -> None:
        """With the bad side. A file that the build will not compile again is left out."""
        missed = self._try_to_build(Configuration(self._sides.bad, self._sides.bad))
        self.left_out.update(missed)
        if not self.files:
            raise UserError(_not_rebuilt(missed))

    def build(self, wanted: Configuration) -> None:
        if missed := self._try_to_build(wanted):
            raise UserError(_not_rebuilt(missed))

    def stages_of(self, compile_: Compile) -> Stages:
        with self._lock:
            if compile_ not in self._stages:
                folder = Path(tempfile.mkdtemp(dir=self._scratch))
                self._stages[compile_] = Stages(compile_, self._sides, folder)
            return self._stages[compile_]

    def _try_to_build(self, wanted: Configuration) -> list[Path]:
        """Returns the sources that the build did not ask for."""
        if self.links and self._linker is not wanted.linker:
            self._built.pop(self.files[0], None)
            mark_stale((), self.links)
        self._wanted = wanted
        if stale := self._stale(wanted):
            self._rebuild(stale)
        if stale := self._stale(wanted):
            # The build may count whole seconds, or only ask whether an object is there.
            time.sleep(_COARSEST_FILE_TIME)
            for output in {path for source in stale for path in self._outputs[source]}:
                if output.is_file():
                    output.unlink()
            self._rebuild(stale)
        return self._stale(wanted)

    def _rebuild(self, stale: list[Path]) -> None:
        self._mark_stale(stale)
        self.compiles |= {file: {} for file in stale}  # Their commands may change.
        self._run(self._wanted)

    def _stale(self, wanted: Configuration) -> list[Path]:
        return [file for file in self.files if self._built.get(file) != wanted.of(file)]

    def _mark_stale(self, sources: list[Path]) -> None:
        mark_stale(sources, [path for source in sources for path in self._outputs[source]])

    def _run(self, wanted: Configuration) -> None:
        def sign_of_life() -> None:
            print(f"  {counted(self.objects.compiled, 'compile')} so far", file=sys.stderr)

        self._linker = None
        self._to_link.close()
        environment = self.stand_in.build_environment
        self._is_building = True
        run = run_shell(self._command, environment, self._log, sign_of_life=sign_of_life)
        self._is_building = False
        if run.failed:
            which = "objects of both sides" if wanted.files else f"the {wanted.rest.name} side"
            raise BuildError(f"the build {run}, with {which}:{tail_of(self._log)}")
        self._linker = wanted.linker

    def _answer(self, directory: Path, words: list[str], environment: dict[str, str]) -> Answer:
        call = read_call(directory, words, environment)
        if call is None:
            names_host = bool(nvcc.only(words, nvcc.HOST_COMPILER))
            command = [*self._sides.home.command(names_host=names_host), *words]
            return Answer(command=command, environment=environment)
        objects = {one.typed: self._compile(call, one) for one in call.compiles}
        if not call.links:
            return Answer()
        on_device = nvcc.links_device_code(call.words) or "dlink" in " ".join(call.words)
        self.links[directory / call.output_of(None)] = on_device
        command, variables = self._wanted.linker.calling(call.linking(objects), call.environment)
        return Answer(command=command, environment=variables)

    def _compile(self, call: Call, compile_: Compile) -> Path:
        source, good = compile_.source, self._sides.good
        if not self._is_building and source not in self.compiles:
            self.left_out.add(source)  # The test compiles it.
        wanted = good if source in self.left_out else self._wanted.of(source)
        output = call.directory / call.output_of(compile_)
        self.compiles[source][compile_] = None
        self._outputs[source].add(output)
        product = self.objects.product(compile_, wanted if isinstance(wanted, Side) else good)
        if wanted is good:
            self.good_products.add(product.blob.name)
        if rule := call.dependency_file(compile_):
            text = call.dependency_target(compile_) + product.prerequisites
            write_output(rule, os.fsencode(text))
        if call.links:
            folder = self._to_link.enter_context(scratch_folder())
            output = Path(folder, f"{source.stem}.o")
        if isinstance(wanted, Side):
            content = product.blob.read_bytes()
        else:
            content = self.stages_of(compile_).build(wanted)
        write_output(output, for_newer_runtime(content, self._sides))
        self._built[source] = wanted
        return output


def _not_rebuilt(sources: list[Path]) -> str:
    return (
        f"the build does not compile {some_of(map(str, sources))} again, even with a new time. "
        "Turn off any cache of its own, and have it keep its sources in one place"
    )
