"""`hunt`."""

from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

app = typer.Typer()


@app.command()
def hunt(
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="For the repros: new, or an earlier hunt's."
        ),
    ],
    toolkit: Annotated[
        str | None, typer.Option(metavar="VERSION|PATH", help="Default: the newest at hand.")
    ] = None,
    time_limit: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, help="Generate kernels for this long.")
    ] = 60,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=2**63 - 1, help="Default: a new one each time."),
    ] = None,
    interpret: Annotated[
        bool, typer.Option("--interpret", help="Run kernels in the interpreter, on no GPU.")
    ] = False,
    arch: Annotated[
        str | None, typer.Option(metavar="sm_NN", help="Default: this GPU's, or sm_90.")
    ] = None,
    jit: Annotated[
        bool, typer.Option("--jit", help="Hunt in the driver's JIT compiler instead.")
    ] = False,
    catalogue: options.Catalogues = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Look for new compiler bugs with generated kernels."""
    import secrets

    from cuda_repros.hunt import hunt as hunting
    from cuda_repros.hunt.report import as_text

    if jit and interpret:
        raise UserError("--jit needs a GPU, so it cannot go with --interpret")
    request = hunting.HuntRequest(
        output=output,
        toolkit=toolkit,
        seconds=time_limit,
        seed=secrets.randbelow(10**9) if seed is None else seed,
        route="interpreted" if interpret else "jit" if jit else "sass",
        arch=arch,
        catalogues=catalogue or (),
        jobs=jobs,
    )
    report = hunting.hunt(request)
    if json:
        options.print_json(report)
    else:
        print(as_text(report))
    if report.interrupted:
        raise typer.Exit(130)
    raise typer.Exit(1 if report.new else 0)
