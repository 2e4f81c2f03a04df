"""From a kernel that failed in a module to a small one, with its stage, control and versions."""

import itertools
import time
from collections.abc import Sequence

import msgspec

from cuda_repros.hunt.bench import Bench, Compilers, Setting
from cuda_repros.hunt.terms import terms_of_kernels
from cuda_repros.hunt.tool import ALL_LANES, Kernel, Outcome, language_of
from cuda_repros.system.errors import UserError

UNOPTIMISED, DEBUG, DISARMED = ("-Xptxas", "-O0"), ("-G",), ("-DWORKAROUND",)
HANG_SECONDS = 5


class Form(msgspec.Struct, frozen=True):
    """Of a kernel that fails: what the generator and what its PTX say of it."""

    traits: frozenset[str]
    terms: frozenset[str]


class Specimen(msgspec.Struct):
    kernel: Kernel
    failure: Outcome
    operations: list[str]
    traits: frozenset[str]
    is_given_nan: bool
    shrink_seconds: float = 0.0
    stage: str = ""
    is_bare_ptx: bool = False  # It is not known to fail inside a file for nvcc.
    control: tuple[str, ...] = ()  # Empty if none was found.
    right: list[int] = []  # The buffer, as it should be left.
    versions: dict[str, bool] = {}  # True where it fails; oldest first.
    terms: frozenset[str] = frozenset()
    resembles: str | None = None  # A repro, though not enough to be known by that alone.
    relatives: list[Form] = []  # They differ in one operation, and fail with the same toolkits.

    @property
    def is_crash(self) -> bool:
        return self.failure.state == "crash"

    @property
    def forms(self) -> list[Form]:
        return [Form(self.traits, self.terms), *self.relatives]

    @property
    def last_failing(self) -> str:
        return next((name for name in reversed(self.versions) if self.versions[name]), "")

    @property
    def fixed_in(self) -> str:
        """The version after the last that fails, if one is at hand."""
        return dict(itertools.pairwise(self.versions)).get(self.last_failing, "")


class Examiner:
    def __init__(self, bench: Bench, others: Sequence[Compilers]) -> None:
        self._bench, self._toolkits = bench, others

    def examine(self, kernel: Kernel, *, is_shrunk: bool = False) -> Specimen | None:
        """Nothing if the kernel is right when it is alone."""
        bench, started = self._bench, time.monotonic()
        patient = bench.usual._replace(further_seconds=HANG_SECONDS)
        failure = bench.alone(kernel)
        if not failure.fails:
            return None
        if not is_shrunk:
            smaller = self._shrunk(kernel, failure)
            if _is_alike(again := bench.alone(smaller), failure):
                kernel, failure = smaller, again
        if failure.capped and not bench.alone(kernel, patient).capped:
            return None
        about = bench.tool.describe(kernel)
        seconds = time.monotonic() - started
        specimen = Specimen(
            kernel, failure, about.operations, about.traits, about.is_given_nan, seconds
        )
        specimen.right = about.wanted
        self._find_control(specimen)
        specimen.stage = failure.stage or _stage_by_control(specimen)
        self._survey(specimen)
        if failure.state == "wrong":
            self._find_relatives(specimen)
        return specimen

    def _shrunk(self, kernel: Kernel, failure: Outcome) -> Kernel:
        def judge(candidates: Sequence[Kernel]) -> list[int]:
            if failure.state in ("wrong", "endless"):
                outcomes = self._bench.outcomes(candidates)
                return [one.wrong if _is_alike(one, failure) else 0 for one in outcomes]
            first = self._bench.first_to_end_module(
                candidates, lambda one: _is_alike(one, failure), runs=failure.state == "fault"
            )
            return [ALL_LANES if number == first else 0 for number in range(len(candidates))]

        return self._bench.tool.shrink(kernel, failure.wrong, judge)

    def _find_control(self, specimen: Specimen) -> None:
        """In the form that its repro will have."""
        bench, kernel = self._bench, specimen.kernel
        is_ptx = language_of(kernel) == "ptx"
        inline = bench.usual._replace(form="inline")
        specimen.is_bare_ptx = is_ptx and (
            bench.route == "jit" or not _is_alike(bench.alone(kernel, inline), specimen.failure)
        )
        written = inline if is_ptx and not specimen.is_bare_ptx else bench.usual
        controls: dict[tuple[str, ...], Setting] = {
            UNOPTIMISED: written._replace(flags=UNOPTIMISED)
        }
        if not is_ptx:
            controls[DEBUG] = written._replace(flags=DEBUG)
        if not specimen.is_bare_ptx:
            controls[DISARMED] = written._replace(form="disarmed")
        for control, setting in controls.items():
            outcome = bench.alone(kernel, setting)
            if _passes(outcome, specimen):
                specimen.control = control
                specimen.right = outcome.got or specimen.right  # With the GPU's own NaNs.
                return

    def _survey(self, specimen: Specimen) -> None:
        bench, kernel = self._bench, specimen.kernel
        toolkits = [one for one in self._toolkits if _can_compile(one, kernel)]
        outcomes = bench.under_each(kernel, [Setting(one) for one in toolkits])
        specimen.versions = {
            compilers.toolkit.version: _is_alike(outcome, specimen.failure)
            for compilers, outcome in zip(toolkits, outcomes, strict=True)
            if _is_alike(outcome, specimen.failure) or _passes(outcome, specimen)
        }
        # cicc may have crashed, or folded everything away.
        ptx = bench.ptx([kernel], bench.usual)
        if not any(terms_of_kernels(ptx)):
            control = Setting(bench.usual.compilers, specimen.control)
            ptx = bench.ptx(
                [kernel],
                control._replace(form="disarmed") if specimen.control == DISARMED else control,
            )
        specimen.terms = frozenset().union(*terms_of_kernels(ptx))

    def _find_relatives(self, specimen: Specimen) -> None:
        """One that another toolkit tells from the specimen has another cause."""
        bench = self._bench
        asked = {"kernels": [specimen.kernel], "capability": bench.arch.capability}
        kernels = bench.tool.ask("relatives", list[Kernel], **asked)
        wanted = {bench.usual: "wrong"}
        for compilers in self._toolkits:
            if compilers.toolkit.version == specimen.last_failing:
                wanted[Setting(compilers)] = "wrong"
            if compilers.toolkit.version == specimen.fixed_in:
                wanted[Setting(compilers)] = "right"
        for setting, state in wanted.items():
            outcomes = bench.outcomes(kernels, setting) if kernels else []
            kernels = [k for k, one in zip(kernels, outcomes, strict=True) if one.state == state]
        if kernels:
            specimen.relatives = [
                Form(bench.tool.describe(kernel).traits, terms)
                for kernel, terms in zip(
                    kernels, terms_of_kernels(bench.ptx(kernels, bench.usual)), strict=False
                )
            ]


def _stage_by_control(specimen: Specimen) -> str:
    """What goes wrong in C++ even with ptxas at -O0 was most likely wrong in the PTX."""
    if language_of(specimen.kernel) == "ptx" or specimen.control == UNOPTIMISED:
        return "ptxas"
    return "front-end" if specimen.control == DISARMED else "nvvm"


def _can_compile(compilers: Compilers, kernel: Kernel) -> bool:
    try:
        return bool(compilers.ptxas if language_of(kernel) == "ptx" else compilers.nvcc)
    except UserError:
        return False


def _is_alike(outcome: Outcome, failure: Outcome) -> bool:
    def end(one: Outcome) -> tuple[str, ...]:
        return one.state, one.stage, one.detail

    return end(outcome) == end(failure)


def _passes(outcome: Outcome, specimen: Specimen) -> bool:
    if specimen.is_crash:
        return outcome.state not in ("crash", "rejected")
    return outcome.state == "right"
