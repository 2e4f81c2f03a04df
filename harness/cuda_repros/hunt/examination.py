"""From a kernel that failed in a module to a small one, with its stage, control and versions."""

import time
from collections.abc import Sequence

import msgspec

from cuda_repros.hunt.bench import Bench, Compilers, Setting
from cuda_repros.hunt.terms import terms_of_kernels
from cuda_repros.hunt.tool import ALL_LANES, Kernel, Outcome, language_of
from cuda_repros.system.errors import UserError

UNOPTIMISED, DEBUG, DISARMED = ("-Xptxas", "-O0"), ("-G",), ("-DWORKAROUND",)


class Specimen(msgspec.Struct):
    """With no control it is a doubt: nothing has shown that the evaluator is right."""

    kernel: Kernel
    failure: Outcome
    operations: list[str]
    traits: frozenset[str]
    shrink_seconds: float = 0.0
    stage: str = ""
    control: tuple[str, ...] = ()
    right: list[int] = []  # The buffer, as the control leaves it.
    fails_at_o1: bool = False
    versions: dict[str, bool] = {}  # True where it fails; oldest first.
    terms: frozenset[str] = frozenset()

    @property
    def is_crash(self) -> bool:
        return self.failure.state == "crash"

    @property
    def fixed_in(self) -> str:
        """The version after the last that fails, if one is at hand."""
        names = list(self.versions)
        after = 1 + max((n for n, name in enumerate(names) if self.versions[name]), default=0)
        return names[after] if after < len(names) else ""


class Examiner:
    def __init__(self, bench: Bench, others: Sequence[Compilers]) -> None:
        self._bench, self._toolkits = bench, others

    def examine(self, kernel: Kernel, *, is_shrunk: bool = False) -> Specimen | None:
        """Nothing if the kernel is right when it is alone."""
        bench, started = self._bench, time.monotonic()
        failure = bench.alone(kernel)
        if not failure.fails and failure.state != "endless":
            return None
        if failure.fails and not is_shrunk:
            smaller = self._shrunk(kernel, failure)
            if _is_alike(again := bench.alone(smaller), failure):
                kernel, failure = smaller, again
        about = bench.tool.describe(kernel)
        seconds = time.monotonic() - started
        specimen = Specimen(kernel, failure, about.operations, about.traits, seconds)
        if failure.fails:
            self._find_control(specimen)
        if specimen.control:
            self._survey(specimen)
        return specimen

    def _shrunk(self, kernel: Kernel, failure: Outcome) -> Kernel:
        def judge(candidates: Sequence[Kernel]) -> list[int]:
            if failure.state == "wrong":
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
        written = bench.usual._replace(form="inline") if is_ptx else bench.usual
        if bench.route == "jit":
            written = bench.usual
        elif is_ptx and not _is_alike(bench.alone(kernel, written), specimen.failure):
            return
        controls: dict[tuple[str, ...], Setting] = {
            UNOPTIMISED: written._replace(flags=UNOPTIMISED)
        }
        if not is_ptx:
            controls[DEBUG] = written._replace(flags=DEBUG)
        if bench.route != "jit":
            controls[DISARMED] = written._replace(form="disarmed")
        for control, setting in controls.items():
            outcome = bench.alone(kernel, setting)
            if _passes(outcome, specimen):
                blamed = "ptxas" if is_ptx or control == UNOPTIMISED else "nvvm"
                specimen.stage = specimen.failure.stage or blamed
                specimen.control, specimen.right = control, outcome.got
                return

    def _survey(self, specimen: Specimen) -> None:
        bench, kernel = self._bench, specimen.kernel
        toolkits = [one for one in self._toolkits if _can_compile(one, kernel)]
        at_o1 = bench.usual._replace(flags=("-Xptxas", "-O1"))
        lightly, *outcomes = bench.under_each(kernel, [at_o1, *map(Setting, toolkits)])
        specimen.fails_at_o1 = lightly.fails
        specimen.versions = {
            compilers.toolkit.version: _is_alike(outcome, specimen.failure)
            for compilers, outcome in zip(toolkits, outcomes, strict=True)
            if _is_alike(outcome, specimen.failure) or _passes(outcome, specimen)
        }
        ptx = bench.ptx(kernel) or bench.ptx(kernel, specimen.control)
        specimen.terms = frozenset().union(*terms_of_kernels(ptx))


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
