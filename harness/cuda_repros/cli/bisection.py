"""`bisect`."""

import sys
from typing import Annotated

import typer

from cuda_repros.cli import options, subjects

app = typer.Typer()


@app.command()
def bisect(
    bad: Annotated[str, typer.Option(metavar="VERSION|PATH", help="The toolkit that fails.")],
    build: Annotated[str, typer.Option(metavar="COMMAND", help="Builds the project, in bash.")],
    test: Annotated[str, typer.Option(metavar="COMMAND", help="Exits with 0 if all is right.")],
    good: Annotated[
        str | None, typer.Option(metavar="VERSION|PATH", help="A toolkit that passes.")
    ] = None,
    control: Annotated[
        str, typer.Option(metavar="FLAGS", help="Or further flags under which it passes.")
    ] = "",
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0.1,
            max=1e7,
            help="A test that takes longer fails. Default: 10 times the good one, and 30 at least.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Find the file, stage and kernel that make your project's test fail."""
    from cuda_repros.project.bisection.course import UNFINISHED, Request, bisect_project
    from cuda_repros.project.bisection.summary import describe_bisection

    flags = subjects.split_words(control, "--control")
    try:
        result = bisect_project(Request(bad, good, flags, build, test, timeout))
    except KeyboardInterrupt:
        print(f"\nStopped. The same command goes on from here.\n{UNFINISHED}", file=sys.stderr)
        raise typer.Exit(130) from None
    if json:
        options.print_json(result)
    else:
        print(describe_bisection(result))
    raise typer.Exit(1)
