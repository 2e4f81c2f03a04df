"""`export` and `new`."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cuda_repros.cli import options, subjects
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import printable

if TYPE_CHECKING:
    from cuda_repros.export.of_file import Sweeping

app = typer.Typer()

Control = Annotated[
    str, typer.Option(metavar="FLAGS", help="Further flags under which your file has no bug.")
]


@app.command()
def export(
    name: Annotated[str, typer.Argument(metavar="ID[:SHAPE]|FILE")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")],
    toolkit: options.Toolkits = None,
    arch: subjects.Arch = None,
    compiler: subjects.CompilerName = None,
    host: subjects.Host = None,
    arguments: subjects.Arguments = "",
    stdin: subjects.Stdin = None,
    inputs: subjects.Inputs = None,
    timeout: subjects.Timeout = 10,
    expect: subjects.Expect = None,
    control: Control = "",
    catalogue: options.Catalogues = None,
    json: options.Json = False,
    flags: options.NvccFlags = None,
) -> None:
    """Write a report for NVIDIA: a source that needs only its compiler, a script, and the text."""
    from cuda_repros.export import bundle
    from cuda_repros.export.choice import Wishes
    from cuda_repros.export.of_file import bug_of_file
    from cuda_repros.export.of_repro import bug_of_repro
    from cuda_repros.export.writing import check_destination
    from cuda_repros.triage.targets import named_target

    check_destination(output)
    arch = arch and str(named_target(arch))
    if "." in name or os.path.isfile(name):  # noqa: PTH113 - it never raises. An id has no dot.
        subject = subjects.subject_from(name, flags, compiler, host, arguments, stdin, inputs)
        sweeping = _sweeping(toolkit, arch, timeout, expect, control)
        bug = bug_of_file(subject, sweeping)
    elif flags or arguments or stdin or inputs or expect or control:
        raise UserError(
            "only a file takes flags, input, --expect or --control; a repro has its own"
        )
    else:
        bug = bug_of_repro(name, catalogue or (), Wishes(toolkit or (), arch, compiler, host))
    result = bundle.export(bug, output)
    if json:
        options.print_json(result)
    else:
        print(f"{output}: {printable(', '.join(result.files))}")
        if result.shows_bug:
            good = ", and the good configuration passes" if result.good_passes else ""
            print(f"Checked in a clean folder: {result.compiler} shows it{good}.")
            settings = (f"{key}={shlex.quote(value)} " for key, value in result.variables.items())
            print(f"To repeat that: {''.join(settings)}{shlex.quote(f'{output}/run.sh')}")
        for caveat in result.caveats:
            print(caveat)
    for place in result.names_left:
        _warn(
            f"{output / place} still has a name or an address, as the bug was not seen to survive "
            "without it"
        )
    if result.unread:
        _warn(f"these were not searched for names, so read them: {', '.join(result.unread)}")
    raise typer.Exit(int(result.contradicted))


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="ID")],
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="CUDA or PTX that shows the bug.")
    ] = None,
    kind: Annotated[str, typer.Option(help="compile, kernel, runtime or host.")] = "kernel",
    component: Annotated[str | None, typer.Option(help="Default: by the stage at fault.")] = None,
    catalogue: options.Catalogues = None,
    toolkit: options.Toolkits = None,
    arch: subjects.Arch = None,
    compiler: subjects.CompilerName = None,
    host: subjects.Host = None,
    arguments: subjects.Arguments = "",
    stdin: subjects.Stdin = None,
    inputs: subjects.Inputs = None,
    timeout: subjects.Timeout = 10,
    expect: subjects.Expect = None,
    control: Control = "",
    flags: options.NvccFlags = None,
) -> None:
    """Start a repro, from a template or from your file."""
    from cuda_repros.export.of_file import FailingFile
    from cuda_repros.export.scaffold import PLACEHOLDER, Scaffold
    from cuda_repros.model.compilers import NVCC, check_compiler

    scaffold = Scaffold(name, catalogue or (), component)
    if source:
        subject = subjects.subject_from(source, flags, compiler, host, arguments, stdin, inputs)
        sweeping = _sweeping(toolkit, arch, timeout, expect, control)
        failing = FailingFile(subject, sweeping)
        folder = scaffold.from_file(subject, failing)
        for doubt in failing.doubts:
            _warn(doubt)
    elif host or arguments or stdin or inputs or expect or control:
        raise UserError("--host, input, --expect and --control are for a file: name it with --from")
    else:
        folder = scaffold.from_template(kind, flags or (), check_compiler(compiler or NVCC))
    print(f"{folder}\nFill in each {PLACEHOLDER} in repro.toml, check the control, then run it.")


def _sweeping(
    toolkits: list[str] | None, arch: str | None, timeout: float, expect: Path | None, control: str
) -> "Sweeping":
    from cuda_repros.export.of_file import Sweeping

    flags = tuple(subjects.split_words(control, "--control"))
    return Sweeping(toolkits or (), arch, timeout, subjects.right_output(expect), flags)


def _warn(text: str) -> None:
    print(f"warning: {printable(text)}", file=sys.stderr)
