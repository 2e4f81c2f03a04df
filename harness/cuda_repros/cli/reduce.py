"""`reduce`."""

from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options, subjects

app = typer.Typer()


@app.command()
def reduce(
    file: Annotated[Path, typer.Argument(metavar="FILE.cu")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="OUT.cu", help="Always holds the best file so far."),
    ],
    toolkit: options.Toolkits = None,
    good: Annotated[
        str | None, typer.Option(metavar="VERSION|PATH", help="A toolkit that must keep passing.")
    ] = None,
    control: Annotated[
        str, typer.Option(metavar="FLAGS", help="Further flags under which it must keep passing.")
    ] = "",
    arch: subjects.Arch = None,
    compiler: subjects.CompilerName = None,
    host: subjects.Host = None,
    arguments: subjects.Arguments = "",
    stdin: subjects.Stdin = None,
    inputs: subjects.Inputs = None,
    timeout: subjects.Timeout = 10,
    expect: subjects.Expect = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=1, max=1e7, help="Stop after this long.")
    ] = None,
    resume: Annotated[
        bool | None,
        typer.Option(
            "--resume/--restart", help="Go on from OUT.cu. Default: if it is from FILE.cu."
        ),
    ] = None,
    unconfined: Annotated[
        bool,
        typer.Option(
            "--unconfined", help="Run changed programs even where nothing can confine them."
        ),
    ] = False,
    jobs: options.Jobs = None,
    json: options.Json = False,
    flags: options.NvccFlags = None,
) -> None:
    """Shrink your file to a few lines that fail in the same way."""
    from cuda_repros.reduce.reduce import Reducer, ReduceRequest

    request = ReduceRequest(
        subject=subjects.subject_from(file, flags, compiler, host, arguments, stdin, inputs),
        output=output,
        toolkits=toolkit or (),
        good=good,
        control=subjects.split_words(control, "--control"),
        arch=arch,
        timeout=timeout,
        right_output=subjects.right_output(expect),
        time_limit=time_limit,
        resume=resume,
        unconfined=unconfined,
        jobs=jobs,
    )
    result = Reducer(request).run()
    if json:
        options.print_json(result)
    elif result.lines:
        sizes = f"{result.lines} lines, from {result.original_lines}"
        print(f"{output}: {sizes}, after {result.tests} tests in {result.seconds:.0f} s")
        if result.ended != "finished":
            print("It was stopped early. The same command goes on from there.")
        for note in result.notes:
            print(f"Note: {note}")
    if result.ended == "interrupted":
        raise typer.Exit(130)
