"""`expect`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import counted

app = typer.Typer()

_CELLS_NAMED = 5


@app.command()
def expect(
    results: Annotated[list[Path] | None, typer.Argument(help="Results files of runs.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Write without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the change.")] = False,
    into: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a site's own expectations here.")
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Drop earlier measurements of these results' repros.")
    ] = False,
    forget_toolkit: Annotated[
        list[str] | None,
        typer.Option(metavar="RANGE", help="Drop the measurements of these toolkits. Repeats."),
    ] = None,
    only: options.Only = None,
    catalogue: options.Catalogues = None,
) -> None:
    """Update expected/ from results. Exits 1 if doubtful cells had to be left out."""
    from cuda_repros.expect.evidence import weigh
    from cuda_repros.expect.folder import write_together
    from cuda_repros.expect.update import plan_updates
    from cuda_repros.model.catalogue import load_catalogue
    from cuda_repros.model.results import read_results
    from cuda_repros.model.versions import parse_range
    from cuda_repros.system.files import DATA

    if not results and not forget_toolkit:
        raise UserError("name a results file, as written by `cuda-repros run --results FILE`")
    try:
        forget = [parse_range(text) for text in forget_toolkit or ()]
    except ValueError as error:
        raise UserError(f"--forget-toolkit: {error}") from error
    repros = {repro.id: repro for repro in load_catalogue(catalogue or (), only or ())}
    runs = [read_results(path) for path in results or ()]
    for run in runs:
        if not run.complete:
            print(f"{run.path}: the run is incomplete")
    evidence = weigh(runs, repros, ignore_others=bool(only))
    plan = plan_updates(evidence, [*repros.values()], into=into, afresh=afresh, forget=forget)

    for change in plan.changes:
        print(change.diff(), end="\n\n")
    for note in plan.notes:
        print(note)
    _print_left_out(evidence.left_out)
    trusted = sum(map(len, evidence.trusted.values()))
    print(f"{counted(trusted, 'cell')} read; {counted(len(plan.changes), 'file')} to change")
    if plan.changes and not dry_run:
        installed = not (DATA / "pyproject.toml").exists()
        if installed and any(change.path.is_relative_to(DATA) for change in plan.changes):
            raise UserError("the installed expectations stay as they are: use --into or --only")
        if not yes:
            _ask()
        write_together(plan.changes)
        print("Written.")
    raise typer.Exit(bool(evidence.left_out))


def _print_left_out(left_out: dict[str, set[str]]) -> None:
    """Names every repro concerned, and the first cells of each."""
    import itertools

    for reason, cells in sorted(left_out.items()):
        print(f"Left out, {reason}:")
        for _, group in itertools.groupby(sorted(cells), lambda cell: cell.partition("/")[0]):
            names = list(group)
            print(*(f"  {name}" for name in names[:_CELLS_NAMED]), sep="\n")
            if len(names) > _CELLS_NAMED:
                print(f"    and {len(names) - _CELLS_NAMED} more cells of that repro")


def _ask() -> None:
    if not sys.stdin.isatty():
        raise UserError("nothing was written: there is no terminal to ask on, so pass --yes")
    typer.confirm("Write this?", abort=True)
