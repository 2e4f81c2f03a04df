"""`sweep`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options, subjects
from cuda_repros.system.errors import UserError

app = typer.Typer()


@app.command()
def sweep(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.cu", help="Or a pack that came back with results.")
    ],
    toolkit: options.Toolkits = None,
    arch: subjects.Arch = None,
    compiler: subjects.CompilerName = None,
    host: subjects.Host = None,
    arguments: subjects.Arguments = "",
    stdin: subjects.Stdin = None,
    inputs: subjects.Inputs = None,
    timeout: subjects.Timeout = 10,
    expect: subjects.Expect = None,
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
    from cuda_repros.triage.summary import describe
    from cuda_repros.triage.sweep import sweep_bench

    right_output, catalogues = subjects.right_output(expect), catalogue or ()
    find_repros(catalogues)
    if file.is_dir():
        if toolkit or arch or flags or pack:
            raise UserError(f"{file} is a folder; a pack has its own toolkits and flags")
        result = sweep_bench(PackBench(file), right_output, catalogues)
    else:
        subject = subjects.subject_from(file, flags, compiler, host, arguments, stdin, inputs)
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
