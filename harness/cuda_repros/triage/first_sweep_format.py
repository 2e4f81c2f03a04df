"""Reads what `sweep --pack` wrote in earlier releases: sweep.json, and a folder for each run."""

from pathlib import Path
from typing import Literal

import msgspec

from cuda_repros.engine.programs import judge_execution
from cuda_repros.model.pack import BuildOutcome, Cell, Role, SweptFile
from cuda_repros.model.results import Execution, Observation
from cuda_repros.system.errors import UserError
from cuda_repros.triage import sanitizers
from cuda_repros.triage.bench import REPEATS
from cuda_repros.triage.trial import program_cell

SWEEP_JSON = "sweep.json"
_STATUSES: dict[str, Literal["ok", "failed", "skipped"]] = {"pass": "ok", "fail": "failed"}


class _Built(msgspec.Struct):
    outcome: str
    stage: str
    signature: str
    output: str


class _Build(msgspec.Struct):
    name: str
    version: str
    flags: list[str]
    role: Role
    built: _Built


class _SweepJson(msgspec.Struct):
    format: Literal[1]
    file: str
    text: bytes
    target: str
    builds: list[_Build]


def read_first_format(folder: Path) -> tuple[SweptFile, list[Cell], dict[str, Observation]]:
    try:
        stored = msgspec.json.decode((folder / SWEEP_JSON).read_bytes(), type=_SweepJson)
        swept, results = SweptFile(stored.file, stored.text, stored.target), folder / "results"
        if not (results / "checksums").exists():
            return swept, [], {}
        if (results / "checksums").read_bytes() != (folder / "checksums").read_bytes():
            raise UserError(f"{results} is from another pack")
        cells = [cell for build in reversed(stored.builds) for cell in _cells(build, results)]
        return swept, cells, {cell.id: _observation(cell, results) for cell in cells}
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UserError(f"{folder} is not a sweep's pack, or is damaged: {error}") from error


def _cells(build: _Build, results: Path) -> list[Cell]:
    """A cell's id is the name of its folder."""
    built, cell = build.built, program_cell(build.version, build.flags, build.role)
    status = _STATUSES.get(built.outcome, "skipped")
    cell.id = build.name
    cell.build = BuildOutcome(status, built.stage, built.signature, built.output)
    checked = "canary" if build.role == "canary" else "sanitized"
    further = [(str(number), "repeat", "") for number in range(REPEATS)]
    further += [(tool, checked, sanitizers.PROGRAM) for tool in sanitizers.TOOLS]
    return [cell] + [
        msgspec.structs.replace(cell, id=f"{cell.id}.{suffix}", role=role, tool=tool)
        for suffix, role, tool in further
        if (results / f"{cell.id}.{suffix}").exists()
    ]


def _observation(cell: Cell, results: Path) -> Observation:
    if not (results / cell.id).exists():
        return Observation("skipped", "built, not run: the results do not have it")
    canary = judge_execution(_execution(results / f"{cell.toolkit}-canary"))
    return judge_execution(_execution(results / cell.id), canary)


def _execution(folder: Path) -> Execution:
    status, stdout, stderr, driver = (
        (folder / name).read_bytes()[-Execution.KEPT_BYTES :].decode(errors="replace")
        for name in ("status", "stdout", "stderr", "driver")
    )
    return Execution(None if "timeout" in status else int(status), stdout, stderr, driver.strip())
