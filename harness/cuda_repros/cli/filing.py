"""`export` and `new`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

app = typer.Typer()

Architecture = Annotated[str | None, typer.Option(metavar="sm_NN", help="The GPU to build for.")]


@app.command()
def export(
    subject: Annotated[str, typer.Argument(metavar="ID[:SHAPE]|FILE.cu")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")],
    toolkit: options.Toolkits = None,
    arch: Architecture = None,
    catalogue: options.Catalogues = None,
    json: options.Json = False,
    flags: options.NvccFlags = None,
) -> None:
    """Write a report for NVIDIA: one file that needs only nvcc, a script, and the text to paste."""
    from cuda_repros.export import bundle
    from cuda_repros.export.of_file import bug_of_file
    from cuda_repros.export.of_repro import bug_of_repro
    from cuda_repros.export.writing import check_destination
    from cuda_repros.triage.subject import load_subject
    from cuda_repros.triage.targets import named_target

    check_destination(output)
    arch = arch and str(named_target(arch))
    if "." in subject or Path(subject).is_file():  # An id has no dot.
        bug = bug_of_file(load_subject(Path(subject), flags or ()), toolkit or (), arch)
    elif flags:
        raise UserError("a repro has its own flags; only a file takes them after --")
    else:
        bug = bug_of_repro(subject, catalogue or (), toolkit or (), arch)
    result = bundle.export(bug, output)
    if json:
        options.print_json(result)
    else:
        print(f"{output}: {', '.join(result.files)}")
        if result.shows_bug:
            good = ", and the good configuration passes" if result.good_passes else ""
            print(f"Checked in a clean folder: nvcc {bug.compiler.toolkit.version} shows it{good}.")
        for caveat in result.caveats:
            print(caveat)
    for place in result.names_left:
        print(
            f"warning: {output / place} still has a name or an address, as the bug was not seen "
            "to survive without it",
            file=sys.stderr,
        )
    raise typer.Exit(int(result.contradicted))


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="ID")],
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE.cu", help="A file that shows the bug.")
    ] = None,
    kind: Annotated[str, typer.Option(help="compile, kernel, runtime or host.")] = "kernel",
    component: Annotated[str | None, typer.Option(help="Default: by the stage at fault.")] = None,
    catalogue: options.Catalogues = None,
    toolkit: options.Toolkits = None,
    arch: Architecture = None,
    flags: options.NvccFlags = None,
) -> None:
    """Start a repro, from a template or from your file."""
    from cuda_repros.export.scaffold import PLACEHOLDER, Scaffold
    from cuda_repros.triage.subject import load_subject

    scaffold = Scaffold(name, catalogue or (), component)
    if source:
        folder = scaffold.from_file(load_subject(source, flags or ()), toolkit or (), arch)
    else:
        folder = scaffold.from_template(kind, flags or ())
    print(f"{folder}\nFill in each {PLACEHOLDER} in repro.toml, check the control, then run it.")
