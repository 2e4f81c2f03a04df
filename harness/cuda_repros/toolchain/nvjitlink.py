"""nvJitLink, which links PTX, cubins and LTO-IR. The NVRTC of its release compiles any C++."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import Architecture
from cuda_repros.model.compilers import NVJITLINK
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.system.processes import Finished
from cuda_repros.toolchain import translation as asked
from cuda_repros.toolchain.callers import NVJITLINK_LINK
from cuda_repros.toolchain.calls import Call, Place, Translating
from cuda_repros.toolchain.compiler import Image, Order, Script, Steps
from cuda_repros.toolchain.nvrtc import Nvrtc
from cuda_repros.toolchain.ptxas import too_new_for
from cuda_repros.toolchain.sources import Sources

_LINKABLE = (".ptx", ".cubin", ".ltoir", ".fatbin", ".o", ".a")
_LINK_OPTION = ("-Xnvlink", "--nvlink-options")
_FOR_CODE_GENERATION = re.compile(r"--?(maxrregcount|ftz|prec-div|prec-sqrt|fmad|split-compile)")


@dataclass(frozen=True, eq=False)
class NvJitLink(Translating):
    front: Nvrtc

    @property
    def name(self) -> str:
        return NVJITLINK

    @property
    def command(self) -> list[str]:
        return [NVJITLINK_LINK.program.here, str(self.toolkit.location)]

    def supports(self, architecture: Architecture) -> bool:
        return self.front.supports(architecture)

    def canary(self) -> Sources:
        return self.front.canary()

    def preparation(self) -> Script:
        setup = "NVJITLINK=${NVJITLINK:-$CUDA_HOME/lib64/libnvJitLink.so}\n"
        own = Script(
            setup + NVJITLINK_LINK.build_line,
            {"NVJITLINK": self.command[1]},
            "nvjitlink_link: cannot|Unsupported .version",
            NVJITLINK_LINK.files,
        )
        return self.front.preparation().joined(own)

    def calls(self, arguments: Sequence[str]) -> list[Call]:
        inputs, targets = nvcc.inputs_in(arguments), asked.architectures_in(arguments)
        if not inputs or not targets:
            raise nvcc.FlagError(
                "nvJitLink needs an input, and an architecture such as -arch=sm_90"
            )
        lto = bool(nvcc.only(arguments, asked.LTO)) or any(n.endswith(".ltoir") for n in inputs)
        for_front = nvcc.without(arguments, (*_LINK_OPTION, *asked.RDC, *asked.TO_RELOCATABLE))
        suffix = ".ltoir" if nvcc.only(arguments, asked.LTO) else ".ptx"
        linked = [
            name if name.endswith(_LINKABLE) else f"{Path(name).stem}.{number}{suffix}"
            for number, name in enumerate(inputs)
        ]
        product = asked.product_name(arguments, inputs[0], ".cubin")
        start = (NVJITLINK_LINK.program, Place(self.command[1], '"$NVJITLINK"'), product)
        calls: list[Call] = []
        for target in targets:
            virtual = f"-arch={target}".replace("sm_", "compute_")
            calls += (
                self.front.call(source, made, for_front, virtual, "-rdc=true")
                for source, made in zip(inputs, linked, strict=True)
                if source != made
            )
            options = (f"-arch={target}", *(["-lto"] if lto else []), *_options(arguments, lto))
            calls.append(Call(self, (*start, *options, *linked), product))
        return calls

    def read(self, call: Call, finished: Finished, folder: Path, cpu_seconds: int) -> BuildOutcome:
        return too_new_for(self, finished) or super().read(call, finished, folder, cpu_seconds)

    def image(self, order: Order, steps: Steps) -> Image:
        if order.route == "jit" or order.listing:
            return Image(BuildOutcome("skipped", summary="nvJitLink gives only machine code"))
        return super().image(order, steps)


def _options(arguments: Sequence[str], lto: bool) -> list[str]:
    """-Xnvlink carries nvJitLink's own."""
    words = [f"-Xptxas={word}" for word in asked.handed_on(arguments, nvcc.PTXAS_OPTION)]
    words += ["-g", "-O0"] if nvcc.only(arguments, asked.DEBUG) else []
    words += ["-lineinfo"] if nvcc.only(arguments, asked.LINE_INFO) else []
    for option in nvcc.options_in(arguments):
        known = _FOR_CODE_GENERATION.fullmatch(nvcc.name_of(option))
        if known and (lto or known[1] == "maxrregcount"):
            value = nvcc.value_of(option)
            value = {"true": "1", "false": "0"}.get(value, value)
            words.append(f"-{known[1].replace('fmad', 'fma')}={value}")
    return [*words, *asked.handed_on(arguments, _LINK_OPTION)]
