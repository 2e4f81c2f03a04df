"""What a project's builds come to: each file on each toolkit, and the failures by cause."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from cuda_repros.model.compile_commands import read_database
from cuda_repros.model.versions import parse_version
from cuda_repros.project.compiles import Tried, Wishes, try_project
from cuda_repros.system.processes import lift_caps
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.findings import ToolkitOutcome
from cuda_repros.triage.next_steps import reduce_command
from cuda_repros.triage.similar import Similar, similar_repros
from cuda_repros.triage.trial import gist


class File(msgspec.Struct):
    file: str
    flags: tuple[str, ...]
    toolkits: list[ToolkitOutcome]


class Cause(msgspec.Struct, kw_only=True):
    outcome: str  # `fail` or `skipped`.
    is_finding: bool
    stage: str
    signature: str
    toolkits: list[str]
    files: list[str]
    output: str  # Of the first file, with the last toolkit that has this cause for it.
    similar: list[Similar] = []
    reduce: str = ""


class ProjectSweep(msgspec.Struct, kw_only=True):
    database: str
    judged_by: str = "build"
    files: list[File]
    causes: list[Cause]
    unchecked: list[str]  # Files that no toolkit, or not each named one, gave an answer for.
    compile_seconds: float  # CPU time of the compilers that ran, and not of those in the cache.


def sweep_project(database: Path, wishes: Wishes, catalogues: Sequence[Path]) -> ProjectSweep:
    lift_caps()
    files, seconds = try_project(read_database(database), wishes)
    groups: dict[tuple[bool, str, str, str], list[tuple[Tried, str]]] = defaultdict(list)
    unchecked = []
    for file in files:
        answered = []
        for version, trial in file.trials.items():
            refuses = bool(wishes.toolkits) and _is_refused(file, version)
            is_finding = trial.outcome == "fail" or refuses
            answered.append(is_finding or trial.outcome == "pass")
            if trial.outcome != "pass":
                said = gist(trial.signature.replace(str(file.subject.path), "the source"))
                groups[is_finding, trial.outcome, trial.stage, said].append((file, version))
        if not (all if wishes.toolkits else any)(answered):
            unchecked.append(str(file.subject.path))
    causes = [_cause(group, key[0], catalogues) for key, group in groups.items()]
    causes.sort(key=lambda one: (not one.is_finding, -len(one.files)))
    return ProjectSweep(
        database=str(database.absolute()),
        files=[
            File(
                str(file.subject.path),
                file.subject.flags,
                [_outcome(file, version) for version in file.trials],
            )
            for file in files
        ],
        causes=causes,
        unchecked=unchecked,
        compile_seconds=round(seconds, 1),
    )


def _outcome(file: Tried, version: str) -> ToolkitOutcome:
    host = file.compilers[version].host.name if version in file.compilers else ""
    return ToolkitOutcome.of(version, file.trials[version], host)


def _is_refused(file: Tried, version: str) -> bool:
    """The toolkit lacks an architecture, a flag, a host compiler, or a header that another has."""
    trial = file.trials[version]
    if trial.stage == "preprocessor":
        return any(other.build.status != "skipped" for other in file.trials.values())
    return version in file.refusing


def _cause(group: list[tuple[Tried, str]], is_finding: bool, catalogues: Sequence[Path]) -> Cause:
    """Its example is the file that fails soonest, as that reduces fastest."""
    group.sort(key=lambda pair: pair[0].trials[pair[1]].cpu_seconds)
    example = group[0][0]
    version = max((version for file, version in group if file is example), key=parse_version)
    failure = example.trials[version]
    cause = Cause(
        outcome=failure.outcome,
        is_finding=is_finding,
        stage=failure.stage,
        signature=failure.signature,
        toolkits=sorted({version for _, version in group}, key=parse_version),
        files=list(dict.fromkeys(str(file.subject.path) for file, _ in group)),
        output=failure.output,
    )
    if failure.outcome == "fail":
        fails = {
            other: trial.stage == failure.stage
            for other, trial in example.trials.items()
            if trial.outcome != "skipped"
        }
        source = example.subject.text
        cause.similar = similar_repros(failure, failure.stage, fails, catalogues, source)
        good = _good_compiler(example)
        cause.reduce = shlex.join(reduce_command(example.subject, example.compilers[version], good))
    return cause


def _good_compiler(file: Tried) -> Compiler | None:
    passing = [version for version, trial in file.trials.items() if trial.outcome == "pass"]
    return file.compilers[passing[-1]] if passing else None
