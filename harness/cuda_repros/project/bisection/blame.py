"""Inside a guilty file: the stage of the compiler, and then the kernel."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.project.bisection.builder import Builder, Configuration
from cuda_repros.project.bisection.objects import BuildError
from cuda_repros.project.bisection.search import likely_boundary
from cuda_repros.project.bisection.sides import Sides
from cuda_repros.project.bisection.stages import Mix
from cuda_repros.project.bisection.trials import Trials
from cuda_repros.system.words import one_line
from cuda_repros.triage.findings import UNKNOWN_STAGE

_ALL_BAD, _GOOD_PTXAS, _GOOD_DEVICE = Mix(False, False), Mix(False, True), Mix(True, True)


@dataclass
class Blame:
    stage: str = UNKNOWN_STAGE
    kernel: str = ""  # Mangled.
    wrong: Mix = _ALL_BAD  # It fails with this, and passes with `right`.
    right: Mix = _GOOD_DEVICE
    note: str = ""


class Suspect:
    def __init__(
        self, file: Path, guilty: Sequence[Path], sides: Sides, builder: Builder, trials: Trials
    ) -> None:
        """The test fails when all the `guilty` files are bad, of which this is one."""
        self.file, self.sides, self.trials, self._builder = file, sides, trials, builder
        self.compiles = list(builder.compiles[file])
        self.failing = Configuration(sides.good, sides.newer, dict.fromkeys(guilty, sides.bad))

    def with_mix(self, mix: Mix) -> Configuration:
        return dataclasses.replace(self.failing, files={**self.failing.files, self.file: mix})

    def blame(self) -> Blame:
        """Its kernel holds only after `check_kernel`."""
        blame = Blame()
        try:
            blame.stage, right = self._stage()
            if self._differ_only_in_macros():
                blame.stage = "preprocessor"
            if right:
                self._find_kernel(blame, right)
        except (BuildError, OSError) as error:
            blame.note = _unmixable(error)
        return blame

    def check_kernel(self, blame: Blame) -> None:
        """Linking two sides' kernels may itself change the answer, so both ends must be seen."""
        if blame.right.bad_kernels is None:
            return
        try:
            without = self._fails(blame.right, "that kernel good")
            if not without and self._fails(blame.wrong, "that kernel bad"):
                return
            blame.note = "no one kernel decides, when each side's kernels are linked together"
        except (BuildError, OSError) as error:
            blame.note = _unmixable(error)
        blame.kernel = ""

    def _differ_only_in_macros(self) -> bool:
        macros = (*nvcc.MACRO, "-U", "--undefine-macro", *nvcc.INCLUDE_FOLDER, *nvcc.PRE_INCLUDE)
        return self.sides.share_a_toolkit and not nvcc.without(self.sides.good.control, macros)

    def _stage(self) -> tuple[str, Mix | None]:
        """From the last stage back, the first whose good side mends it. With that mix, if it is
        in the device code. No test is run for a stage in which the sides do not differ."""
        if self.file.suffix == ".ptx":
            return "ptxas", None
        every = list(map(self._builder.stages_of, self.compiles))
        differing = {name for stages in every for name in stages.differing}
        unsure = False
        if "ptxas" in differing:
            try:
                if differing == {"ptxas"} or not self._fails(_GOOD_PTXAS, "good ptxas"):
                    return every[0].maker_of_machine_code, _GOOD_PTXAS
            except BuildError:
                unsure = True
        if "ptx" in differing or unsure:
            on_host = differing & {"front-end", "host-compiler"}
            if not on_host or not self._fails(_GOOD_DEVICE, "good device code"):
                return UNKNOWN_STAGE if unsure else "nvvm", _GOOD_DEVICE
        if not self.sides.share_a_toolkit:
            return "front-end" if every[0].is_cuda else "preprocessor", None
        for stage in ("host-compiler", "front-end"):
            if stage in differing:
                return stage, None
        return UNKNOWN_STAGE, None

    def _find_kernel(self, blame: Blame, right: Mix) -> None:
        every = map(self._builder.stages_of, self.compiles)
        kernels = sorted({kernel for stages in every for kernel in stages.kernels})

        def mix(bad: Sequence[str]) -> Mix:
            return dataclasses.replace(right, bad_kernels=tuple(bad))

        def fails(bad: list[str]) -> bool:
            return self._fails(mix(bad), f"{len(bad)} of its {len(kernels)} kernels bad")

        if len(kernels) == 1:
            blame.kernel, blame.right = kernels[0], right
        elif kernels:
            at = likely_boundary(kernels, fails)
            blame.kernel = kernels[at]
            blame.wrong, blame.right = mix(kernels[: at + 1]), mix(kernels[:at])

    def _fails(self, mix: Mix, label: str) -> bool:
        return self.trials.fails(self.with_mix(mix), f"{self.file.name} with {label}")


def _unmixable(error: Exception) -> str:
    return f"its two builds cannot be mixed: {one_line(str(error))}"
