"""Answers a sweep's questions from the results that came back in its pack."""

import functools
from pathlib import Path

from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.pack import MANIFEST, Cell, Role, SweptFile, read_manifest
from cuda_repros.model.results import Execution, Observation, read_results
from cuda_repros.system.errors import UserError
from cuda_repros.triage.bench import Bench, Configuration
from cuda_repros.triage.first_sweep_format import SWEEP_JSON, read_first_format
from cuda_repros.triage.sanitizers import first_finding, is_clean
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import Trial, unbuilt

_RESULTS = "results/results.jsonl"


class _PackedSubject(Subject):
    """It needs none of the user's files, which may be gone by now."""

    @property
    def is_program(self) -> bool:
        return True

    @property
    def flattened(self) -> Subject:
        return self

    @functools.cached_property
    def code(self) -> str:
        return self.text


class PackBench(Bench):
    def __init__(self, folder: Path) -> None:
        is_first = (folder / SWEEP_JSON).exists() and not (folder / MANIFEST).exists()
        swept, self._cells, self._seen = (read_first_format if is_first else _read_pack)(folder)
        if not self._seen:
            raise UserError(f"{folder} has no complete results/: run its run.sh where the GPU is")
        subjects = self._with_role("subject")
        text = swept.text.decode(errors="surrogateescape")
        flags = Configuration.of(subjects[0]).flags
        self.subject = _PackedSubject(Path(swept.path), text, flags, compiler=swept.compiler)
        self.is_named, self._hosts = swept.is_named, {cell.toolkit: cell.host for cell in subjects}
        self.target = parse_architecture(swept.target) if swept.target else None
        self.versions = [cell.toolkit for cell in reversed(subjects)]
        self._builds = {Configuration.of(c): c for c in (*subjects, *self._with_role("control"))}

    def _with_role(self, role: Role) -> list[Cell]:
        """The newest toolkit's come first."""
        return [cell for cell in self._cells if cell.role == role]

    def _executions(self, role: Role, build: Configuration) -> list[Execution]:
        """None, unless every one of them ran."""
        runs = [self._seen[c.id] for c in self._with_role(role) if Configuration.of(c) == build]
        ran = all(run.status in ("pass", "fail") for run in runs)
        return [run.execution for run in runs if ran and run.execution]

    def host_of(self, version: str) -> str:
        return self._hosts[version]

    def trial(self, configuration: Configuration) -> Trial:
        cell = self._builds.get(configuration)
        if cell is None:
            return unbuilt("not in the pack")
        return Trial(cell.build, self._seen[cell.id] if cell.build.status == "ok" else None)

    def repeats(self, configuration: Configuration) -> list[Execution]:
        """Only the first of the programs that behaved alike was repeated."""
        mine = self.trial(configuration).execution
        for other in self._builds:
            first = self.trial(other).execution
            alike = first and mine and (first.status, first.stdout) == (mine.status, mine.stdout)
            if alike and (runs := self._executions("repeat", other)):
                return runs
        return []

    def sanitize(self, configuration: Configuration) -> str | None:
        """The pack could not know which build to check, so it checked unoptimised ones."""
        canaries = {c.toolkit: self._seen[c.id] for c in self._with_role("canary") if c.tool}
        for other in self._builds:
            runs = self._executions("sanitized", other)
            if runs and (canary := canaries[other.version].execution) and is_clean(canary):
                return first_finding(runs)
        return None


def _read_pack(folder: Path) -> tuple[SweptFile, list[Cell], dict[str, Observation]]:
    """The observations are by cell; there are none unless a whole run has left them."""
    manifest, path = read_manifest(folder), folder / _RESULTS
    if not manifest.swept:
        raise UserError(f"{folder} is a pack of repros, which `sweep --pack` did not write")
    results = read_results(path) if path.exists() else None
    if not results or not results.complete:
        return manifest.swept, manifest.cells, {}
    if {(c.id, c.revision) for c in results.cells} != {(c.id, c.revision) for c in manifest.cells}:
        raise UserError(f"{path} is from another pack")
    return manifest.swept, manifest.cells, {cell.id: cell.observation for cell in results.cells}
