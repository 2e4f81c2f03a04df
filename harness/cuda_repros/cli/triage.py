"""`sweep` and `reduce`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

app = typer.Typer()

Arch = Annotated[
    str | None, typer.Option(metavar="sm_NN", help="The GPU to build for. Default: this one.")
]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", min=0.1, max=86400, help="The deadline for one run.")
]
Expect = Annotated[
    Path | None, typer.Option(metavar="FILE", help="What the program should print, if you know.")
]


def _right_output(expect: Path | None) -> str | None:
    from cuda_repros.triage.subject import read_source

    return read_source(expect) if expect else None


@app.command()
def sweep(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.cu", help="Or a pack that came back with results.")
    ],
    toolkit: options.Toolkits = None,
    arch: Arch = None,
    timeout: Timeout = 10,
    expect: Expect = None,
    pack: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Run nothing; write a pack to run where the GPU is."),
    ] = None,
    catalogue: options.Catalogues = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
    flags: options.NvccFlags = None,
) -> None:
    """Try your file on every toolkit: where it fails, at which stage, and what avoids it."""
    from cuda_repros.model.catalogue import find_repros
    from cuda_repros.triage.bench import LiveBench
    from cuda_repros.triage.pack_bench import PackBench
    from cuda_repros.triage.packing import write_sweep_pack
    from cuda_repros.triage.subject import load_subject
    from cuda_repros.triage.summary import describe
    from cuda_repros.triage.sweep import sweep_bench

    right_output, catalogues = _right_output(expect), catalogue or ()
    find_repros(catalogues)
    if file.is_dir():
        if toolkit or arch or flags or pack:
            raise UserError(f"{file} is a folder; a pack has its own toolkits and flags")
        result = sweep_bench(PackBench(file), right_output, catalogues)
    else:
        subject = load_subject(file, flags or ())
        with LiveBench(subject, toolkit or (), arch, timeout, jobs) as bench:
            print(f"Trying {', '.join(bench.versions)}", file=sys.stderr)
            if pack:
                result = write_sweep_pack(bench, pack)
            else:
                result = sweep_bench(bench, right_output, catalogues)
    if json:
        options.print_json(result)
    else:
        print(describe(result))
    outcomes = {tried.outcome for tried in result.toolkits}
    if outcomes == {"skipped"} and not pack:
        raise UserError("nothing could be run; with --pack DIR the programs can run elsewhere")
    raise typer.Exit(int("fail" in outcomes))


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
    arch: Arch = None,
    timeout: Timeout = 10,
    expect: Expect = None,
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
    from cuda_repros.triage.subject import load_subject

    try:
        control_flags = shlex.split(control)
    except ValueError as error:
        raise UserError(f"--control: {error}") from error
    request = ReduceRequest(
        subject=load_subject(file, flags or ()),
        output=output,
        toolkits=toolkit or (),
        good=good,
        control=control_flags,
        arch=arch,
        timeout=timeout,
        right_output=_right_output(expect),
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
