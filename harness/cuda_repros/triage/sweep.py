"""Tries a user's file on every toolkit and host compiler, and has the newest failure explained."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.triage.bench import Bench, LiveBench
from cuda_repros.triage.blame import compiles_no_kernel
from cuda_repros.triage.diagnosis import Diagnosis
from cuda_repros.triage.exact import narrow_range
from cuda_repros.triage.findings import JIT, Sweep, ToolkitOutcome
from cuda_repros.triage.survey import Survey, survey_hosts
from cuda_repros.triage.trial import RUN, Trial


def sweep_bench(
    bench: Bench,
    right_output: str | None,
    catalogues: Sequence[Path],
    further_hosts: Sequence[Bench] = (),
    *,
    exact: bool = False,
    installs_hosts: bool = False,
) -> Sweep:
    """`exact` installs the releases that it takes to find both ends of each range."""
    if isinstance(bench, LiveBench) and not further_hosts:
        bench.expect_a_failure()
    surveys, notes = survey_hosts([bench, *further_hosts], right_output), []
    if exact and isinstance(narrowed := _newest_to_fail(surveys) or bench, LiveBench):
        notes = narrow_range(narrowed, surveys[narrowed])
        surveys = survey_hosts(list(surveys), right_output)
    result = tabulate(surveys)
    result.notes += notes
    if newest := _newest_to_fail(surveys):
        Diagnosis(newest, surveys, result, installs=installs_hosts).complete(catalogues)
    elif warning := compiles_no_kernel(bench.subject):
        result.notes.append(warning)
    return result


def _newest_to_fail(surveys: Mapping[Bench, Survey]) -> Bench | None:
    places = {b: list(s.trials).index(s.failing[-1]) for b, s in surveys.items() if s.failing}
    return max(places, key=places.__getitem__, default=None)


def tabulate(surveys: Mapping[Bench, Survey]) -> Sweep:
    bench, found = next(iter(surveys)), surveys.values()
    rows = {
        (one, version): _row(one, version, surveys[one].trials[version])
        for version in bench.versions
        for one in surveys
    }
    unanswered = [
        row
        for (one, _), row in rows.items()
        if row.outcome == "skipped" and (one.is_named or not surveys[one].has_built)
    ]
    ran = any(trial.has_run for one in found for trial in one.trials.values())
    compared = any(one.expected.output is not None for one in found)
    return Sweep(
        file=str(bench.subject.path),
        compiler=bench.subject.compiler,
        flags=bench.subject.flags,
        judged_by="build" if not ran else "output" if compared else "status",
        toolkits=list(rows.values()),
        jit=_row(bench, JIT, surveys[bench].trials[JIT]) if bench.has_jit else None,
        unanswered=unanswered,
        notes=[*bench.notes, *dict.fromkeys(note for one in found for note in one.expected.notes)],
    )


def exit_status(result: Sweep, *, waits: bool) -> int:
    """`waits`: the programs are in a pack, so none was to run here."""
    outcomes = {row.outcome for row in (*result.toolkits, result.jit) if row}
    if "fail" in outcomes or any(row.stage != RUN for row in result.unanswered):
        return 1
    if not waits and (outcomes == {"skipped"} or result.unanswered):
        what = ", ".join(row.version for row in result.unanswered)
        what = f"the program of {what} could not" if "pass" in outcomes else "nothing could"
        raise UserError(f"{what} be run; with --pack DIR the programs can run elsewhere")
    return 0


def _row(bench: Bench, version: str, trial: Trial) -> ToolkitOutcome:
    row = ToolkitOutcome.of(version, trial, bench.host_of(version))
    if bench.subject.is_program and trial.outcome == "pass" and not trial.run:
        row.signature = "built, not run: it has no `main` under these flags"
    return row
