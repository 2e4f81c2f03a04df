"""`sweep`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options, subjects
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import printable

app = typer.Typer()


@app.command()
def sweep(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="CUDA or PTX, a whole command after --, compile_commands.json or its folder, "
            "or a pack that came back with results.",
        ),
    ],
    toolkit: options.Toolkits = None,
    arch: subjects.Arch = None,
    compiler: subjects.CompilerName = None,
    host: options.Hosts = None,
    arguments: subjects.Arguments = "",
    stdin: subjects.Stdin = None,
    inputs: subjects.Inputs = None,
    timeout: subjects.Timeout = 10,
    expect: subjects.Expect = None,
    exact: Annotated[
        bool,
        typer.Option(
            "--exact", help="Download releases to find the very first and last that fail."
        ),
    ] = False,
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
    from cuda_repros.model.compile_commands import database_at
    from cuda_repros.triage.bench import LiveBench
    from cuda_repros.triage.lineup import distinct_hosts
    from cuda_repros.triage.pack_bench import PackBench
    from cuda_repros.triage.packing import write_sweep_pack
    from cuda_repros.triage.summary import describe
    from cuda_repros.triage.sweep import exit_status, sweep_bench

    right_output, catalogues = subjects.right_output(expect), catalogue or ()
    find_repros(catalogues)
    if database := database_at(file):
        from cuda_repros.cli.projects import sweep_database
        from cuda_repros.project.compiles import Wishes

        if pack or expect or arguments or stdin or inputs:
            raise UserError(f"the files of {database} are only built: nothing is run or packed")
        if exact:
            raise UserError("--exact takes one file: sweep the one that fails")
        if host and host[1:]:
            raise UserError("a project is swept with one host compiler at a time")
        wishes = Wishes(toolkit or (), arch, compiler, host[0] if host else None, flags or (), jobs)
        sweep_database(database, wishes, catalogues, json=json)
    if os.path.isdir(file):  # noqa: PTH112 - a pasted command is too long for Path.is_dir
        if any((toolkit, arch, flags, pack, compiler, host, arguments, stdin, inputs, exact)):
            raise UserError(f"{file} is a folder; a pack has its own toolkits, flags and input")
        result = sweep_bench(PackBench(Path(file)), right_output, catalogues)
    else:
        first, *others = host or [""]
        subject = subjects.subject_from(file, flags, compiler, first, arguments, stdin, inputs)
        if exact and pack:
            raise UserError("--exact needs results, so it cannot go with --pack")
        if others and pack:
            raise UserError("a pack has one host compiler; write one for each")
        hosts = distinct_hosts(host)[1:] if host and others else ()
        with LiveBench(subject, toolkit or (), arch, timeout, jobs) as bench:
            if names := subject.invocation.file_names:
                print(f"The program gets copies of {printable(names)}", file=sys.stderr)
            if pack:
                print(f"Building with {', '.join(bench.versions)}", file=sys.stderr)
                result = write_sweep_pack(bench, pack)
            else:
                further = list(map(bench.with_host, hosts))
                result = sweep_bench(
                    bench, right_output, catalogues, further, exact=exact, installs_hosts=True
                )
    if json:
        options.print_json(result)
    else:
        print(describe(result))
    raise typer.Exit(exit_status(result, waits=bool(pack)))
