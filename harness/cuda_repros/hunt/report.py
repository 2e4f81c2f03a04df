"""What a hunt says, and the folder that it leaves."""

import os
from pathlib import Path

import msgspec

from cuda_repros.export.writing import check_destination, write_new
from cuda_repros.hunt import repro
from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.examination import Specimen
from cuda_repros.hunt.groups import Group
from cuda_repros.hunt.tool import Kernel
from cuda_repros.lookup.timelines import by_outcome
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import write_atomically
from cuda_repros.system.words import counted

FORMAT = 1
FILE = "hunt.json"


class Finding(msgspec.Struct):
    title: str
    stage: str
    known: str | None
    folder: str
    failure: str
    control: tuple[str, ...]
    versions: dict[str, bool]
    duplicates: int
    kernel: Kernel


class Report(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    toolkit: str
    arch: str
    route: str
    seed: int
    kernels: int  # Those that were compared with the evaluator, or crashed a compiler.
    only_compiled: int
    rejected: dict[str, int]
    failures: int
    not_alone: int  # Failures that went away when their kernel was compiled by itself.
    not_examined: int  # Failures that were waiting when the hunt was interrupted.
    interrupted: bool
    seconds: float
    cpu_seconds: float
    compiler_cpu_seconds: float
    median_shrink_seconds: float | None
    findings: list[Finding]

    @property
    def new(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.known]


class Folder:
    """A catalogue of the new findings, with another of the known ones. No repro is written over."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not (path / FILE).is_file():
            check_destination(path)

    def earlier_kernels(self) -> list[Kernel]:
        if not (file := self._path / FILE).is_file():
            return []
        try:
            earlier = msgspec.json.decode(file.read_text("utf-8-sig"), type=Report)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise UserError(f"{file} is no report of a hunt: {error}") from error
        if earlier.format > FORMAT:
            raise UserError(f"{file} has format {earlier.format}, which needs a later cuda-repros")
        return [finding.kernel for finding in earlier.findings]

    def finding(self, group: Group, bench: Bench, with_repro: bool) -> Finding:
        specimen = group.smallest
        part = Path("known/repros", group.known) if group.known else Path("repros", specimen.stage)
        if specimen.failure.state == "endless":
            part = Path("endless")  # Outside the catalogue, since no GPU must run it.
        folder = self._path / part / repro.name_of(specimen)
        if with_repro and not os.path.lexists(folder):
            files = repro.files_of(specimen, bench)
            write_new(folder, {name: text.encode() for name, text in files.items()})
        return Finding(
            title=repro.title_of(specimen),
            stage=specimen.stage,
            known=group.known,
            folder=str(folder),
            failure=failure_of(specimen),
            control=specimen.control,
            versions=specimen.versions,
            duplicates=len(group.members) - 1,
            kernel=specimen.kernel,
        )

    def save(self, report: Report) -> None:
        (self._path / "repros").mkdir(parents=True, exist_ok=True)
        write_atomically(self._path / FILE, msgspec.json.format(msgspec.json.encode(report)))


def failure_of(specimen: Specimen) -> str:
    return specimen.failure.detail or "wrong result"


def as_text(report: Report) -> str:
    how = {"sass": "on the GPU", "jit": "through the driver's JIT", "interpreted": "interpreted"}
    lines = [
        f"{counted(report.kernels, 'kernel')} of CUDA {report.toolkit} for {report.arch}, "
        f"{how[report.route]}, in {report.seconds:.0f} s with --seed {report.seed}"
    ]
    if report.only_compiled:
        lines.append(f"{report.only_compiled:,} more were only compiled")
    if report.not_alone:
        lines.append(f"{report.not_alone:,} failed in their module, and were right by themselves")
    if report.not_examined:
        lines.append(
            f"{report.not_examined:,} failed, and were not examined before the interruption"
        )
    lines += (f"{count:,} were rejected: {said}" for said, count in report.rejected.items())
    for finding in report.findings:
        label = f"known as {finding.known}" if finding.known else "NEW"
        lines += ["", f"{label}: {finding.title}", f"  {finding.failure}"]
        lines += [f"  {by_outcome(finding.versions)}", f"  {finding.folder}"]
        if not finding.control:
            lines.append("  No control was found: check the source before you trust it")
    known = len(report.findings) - len(report.new)
    lines += ["", f"{counted(len(report.new), 'new finding')}, {known} known"]
    return "\n".join(lines)
