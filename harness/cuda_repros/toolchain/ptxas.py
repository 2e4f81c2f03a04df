"""ptxas by itself. For CUDA C++, the nearest nvcc that is no newer writes the PTX."""

import contextlib
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.compilers import PTXAS
from cuda_repros.model.kinds import Product
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.ptx import target_of
from cuda_repros.system.errors import UserError
from cuda_repros.system.processes import Finished
from cuda_repros.toolchain import translation as asked
from cuda_repros.toolchain.cache import Step, key_of
from cuda_repros.toolchain.calls import Call, Place, Translating
from cuda_repros.toolchain.compiler import Compiler, Image, Order, Script, Steps
from cuda_repros.toolchain.diagnostics import read_outcome
from cuda_repros.toolchain.sources import Sources
from cuda_repros.toolchain.toolkit import ask

_CANARY = b".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry canary() { ret; }\n"
_TOO_NEW = r"Unsupported \.version [\d.]+; current version is '[\d.]+'|Unsupported \.target '\w+'"
_OWN_TARGET = "--gpu-name"
_BEFORE_PTX = (
    *(*nvcc.MACRO, *nvcc.INCLUDE_FOLDER, *nvcc.PRE_INCLUDE, *nvcc.STANDARD, "-U", "-isystem"),
    *(*asked.FAST_MATH, *asked.RDC),
)


@dataclass(frozen=True, eq=False)
class Ptxas(Translating):
    find_front: Callable[[], Compiler] | None = None

    @property
    def name(self) -> str:
        return PTXAS

    @property
    def command(self) -> list[str]:
        return [str(self.toolkit.ptxas)]

    @functools.cached_property
    def front(self) -> Compiler:
        """Raises UserError where there is none."""
        if not self.find_front:
            raise UserError("ptxas takes only PTX")
        return self.find_front()

    @functools.cached_property
    def _architectures(self) -> set[str]:
        return set(re.findall(r"'(sm_\w+)'", ask(self.toolkit.ptxas, "--help").stdout))

    def supports(self, architecture: Architecture) -> bool:
        return str(architecture) in self._architectures

    def partner(self, sources: Sources) -> str:
        with contextlib.suppress(UserError):
            if not sources.are_ptx:
                return f"nvcc-{self.front.toolkit.version}"
        return super().partner(sources)

    def canary(self) -> Sources:
        return Sources({"canary.ptx": _CANARY}, ("canary.ptx",))

    def preparation(self) -> Script:
        setup = 'PTXAS=${PTXAS:-ptxas}\n"$PTXAS" --version | grep release || exit 2'
        unfit = "Unknown option|is not defined for option|Unsupported .(version|target)"
        return Script(setup, {"PTXAS": self.command[0]}, f"{unfit}|higher than default SM")

    def calls(self, arguments: Sequence[str]) -> list[Call]:
        sources = [word for word in nvcc.inputs_in(arguments) if word.endswith(".ptx")]
        if not sources:
            raise nvcc.FlagError("ptxas needs a file whose name ends in .ptx")
        options = _options(arguments)
        own_target = any(word.startswith((_OWN_TARGET, "-arch")) for word in options)
        named = [] if own_target else asked.architectures_in(arguments)
        program = Place(self.command[0], '"$PTXAS"')
        return [
            Call(self, (program, *target, *options, source, "-o", product), product)
            for source in sources
            for product in [asked.product_name(arguments, source, ".cubin")]
            for target in [[f"-arch={arch}"] for arch in named] or [[]]
        ]

    def read(self, call: Call, finished: Finished, folder: Path, cpu_seconds: int) -> BuildOutcome:
        return too_new_for(self, finished) or read_outcome(finished, folder, PTXAS)

    def script(self, arguments: Sequence[str]) -> Script:
        if not (split := _split_at_ptx(arguments)):
            return super().script(arguments)
        first, second = self.front.script(split[0]), super().script(split[1])
        return first.joined(second)

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        *,
        cpu_seconds: int = 120,
        env: Mapping[str, str] | None = None,
    ) -> Step:
        """With no architecture among the arguments, it builds for the file's `.target`."""
        spent = 0.0
        try:
            if split := _split_at_ptx(arguments):
                ptx = self.front.run(split[0], folder, cpu_seconds=cpu_seconds, env=env)
                if ptx.outcome.status != "ok":
                    return ptx
                arguments, spent = split[1], ptx.cpu_seconds
            if not nvcc.only(arguments, nvcc.ARCHITECTURE):
                arguments = (*arguments, *_targets_of(nvcc.inputs_in(arguments), folder))
        except UserError as error:
            return Step(BuildOutcome("error", summary=str(error)))
        step = super().run(arguments, folder, cpu_seconds=cpu_seconds, env=env)
        return replace(step, cpu_seconds=spent + step.cpu_seconds)

    def image(self, order: Order, steps: Steps) -> Image:
        source = order.sources.compiled[0]
        if order.product is Product.LIBRARY or order.listing:
            return super().image(order._replace(product=Product.LIBRARY), steps)
        if source.endswith(".ptx"):
            ptx = Image(BuildOutcome("ok"), steps.store(order.sources.files[source]))
            return self.finish(ptx, order, steps)
        flags = nvcc.without(order.flags, nvcc.PHASE)
        to_ptx = order._replace(product=Product.MODULE, route="jit", flags=flags)
        try:
            ptx = self.front.image(to_ptx, steps)
        except UserError as error:
            return Image(BuildOutcome("skipped", summary=str(error)))
        told = ptx.command.replace("nvcc", self.partner(order.sources), 1)
        if ptx.outcome.status == "failed":
            summary = f"nvcc {self.front.toolkit.version} gives no PTX: {ptx.outcome.summary}"
            return Image(BuildOutcome("skipped", summary=summary), "", told)
        ours = nvcc.only(order.flags, (*_SHARED_WITH_NVCC, *asked.TO_RELOCATABLE))
        return self.finish(ptx._replace(command=told), order._replace(flags=ours), steps)

    def finish(self, ptx: Image, order: Order, steps: Steps) -> Image:
        """Takes PTX, whoever wrote it, the rest of the order's way."""
        if ptx.outcome.status != "ok":
            return ptx
        if order.route == "jit":
            return asked.for_jit(ptx, order.flags)
        arguments = (f"-arch={order.arch}", *order.flags, "repro.ptx")

        def assemble(folder: Path) -> Step:
            (folder / "repro.ptx").symlink_to(steps.path(ptx.blob))
            step = self.run(arguments, folder, cpu_seconds=order.cpu_seconds)
            if step.outcome.status != "ok":
                return step
            return replace(step, product=steps.store((folder / "repro.cubin").read_bytes()))

        (call,) = self.calls(arguments)
        cubin = steps.step(key_of(self.key, ptx.blob, call.here, order.cpu_seconds), assemble)
        blob = cubin.product if order.product is Product.MODULE else ""
        return Image(cubin.outcome, blob, " && ".join(filter(None, (ptx.command, call.for_reader))))


def too_new_for(compiler: Compiler, finished: Finished) -> BuildOutcome | None:
    if finished.status and (said := re.search(_TOO_NEW, finished.output)):
        return BuildOutcome("skipped", summary=f"{compiler.title} cannot take this PTX: {said[0]}")
    return None


_SHARED_WITH_NVCC = (
    *(*nvcc.PTXAS_OPTION, *asked.DEBUG, *asked.LINE_INFO),
    *(*asked.REGISTERS, *asked.FMAD, *asked.RDC),
)


def _options(arguments: Sequence[str]) -> list[str]:
    """What nvcc would pass on. A flag that nvcc does not have is taken for ptxas's own."""
    words = ["-c"] if asked.is_relocatable(arguments) else []
    for option in asked.device_options(arguments):
        name = nvcc.name_of(option)
        if name in nvcc.PTXAS_OPTION:
            words += asked.handed_on(option, nvcc.PTXAS_OPTION)
        elif name in asked.DEBUG:
            words += ("-g", "--dont-merge-basicblocks", "--return-at-end")
        elif name not in _BEFORE_PTX and not option[0].endswith(".ptx"):
            words += option
    return words


def _split_at_ptx(arguments: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """For a source in C++: nvcc's arguments, and then ptxas's."""
    source = next((word for word in nvcc.inputs_in(arguments) if word.endswith(".cu")), None)
    if not source:
        return None
    target = [f"-arch={arch}" for arch in asked.architectures_in(arguments)[:1]]
    before = nvcc.without(arguments, (*nvcc.ARCHITECTURE, *nvcc.PHASE, *nvcc.OUTPUT))
    after = nvcc.only(arguments, (*_SHARED_WITH_NVCC, *nvcc.OUTPUT))
    return [*target, *before, "-ptx"], [*target, *after, f"{Path(source).stem}.ptx"]


def _targets_of(inputs: Sequence[str], folder: Path) -> list[str]:
    texts = ((folder / name).read_bytes() for name in inputs if (folder / name).is_file())
    return [f"-arch={target}" for target in map(target_of, texts) if target][:1]
