"""A bisection as text."""

from collections.abc import Iterator

from cuda_repros.project.bisection.course import Bisection
from cuda_repros.system.words import counted, printable
from cuda_repros.triage.summary import section


def describe_bisection(result: Bisection) -> str:
    return printable("\n".join(_lines(result)))


def _lines(result: Bisection) -> Iterator[str]:
    work = f"{counted(result.files, 'file')}, {counted(result.tests, 'test')}"
    yield f"{result.bad} against {result.good} ({work}):"
    for culprit in result.culprits:
        yield ""
        yield from section("File", [culprit.file])
        yield from section("Only with", culprit.only_with)
        yield from section("Stage", [culprit.stage])
        yield from section("Kernel", [culprit.kernel] if culprit.kernel else [])
        yield from section("Note", culprit.notes)
        yield from section("Next", [culprit.reduce] if culprit.reduce else [])
    yield ""
    yield from section("Note", result.notes)
    yield "The tree is built with the good side. Your next build compiles its CUDA files again."
