"""`build`, `merge` and `run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

app = typer.Typer()

Output = Annotated[Path, typer.Option("--output", "-o", metavar="PACK", help="The pack's folder.")]
Archive = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write the pack as .tar.gz or .tar.xz.")
]


@app.command()
def build(
    output: Output,
    matrix: options.MatrixName = "quick",
    toolkit: options.Toolkits = None,
    host: options.Hosts = None,
    arch: options.Architectures = None,
    only: options.Only = None,
    catalogue: options.Catalogues = None,
    expected: options.SiteExpectations = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Build one part of N.")] = "1/1",
    archive: Archive = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
    flags: options.NvccFlags = None,
) -> None:
    """Build a pack: a folder that runs wherever there is a driver."""
    from cuda_repros.engine.archive import check_archive, write_archive
    from cuda_repros.engine.pipeline import BuildRequest, build_pack

    if archive:
        check_archive(archive)
    request = BuildRequest(
        matrix=matrix,
        toolkits=toolkit or (),
        hosts=host or (),
        targets=arch or (),
        only=only or (),
        catalogues=catalogue or (),
        expected=expected or (),
        flags=flags or (),
        portable=archive is not None,
        shard=shard,
        jobs=jobs,
    )
    built = build_pack(request, output)
    cells, repros = built.manifest.cells, len(built.manifest.repros)
    if broken := [cell for cell in cells if cell.build.status == "error"]:
        raise UserError(
            f"{len(broken)} cells could not be built, through no fault of the toolchain. "
            f"The first is {broken[0].id}: {broken[0].build.summary}"
        )
    if archive:
        write_archive(output, archive)
    if json:
        totals = {"repros": repros, "cells": len(cells), "compiler_seconds": built.compiler_seconds}
        options.print_json({"pack": str(output), **totals})
    else:
        print(f"{output}: {len(cells)} cells of {repros} repros")


@app.command()
def merge(packs: list[Path], output: Output, archive: Archive = None) -> None:
    """Join the shards of a matrix into one pack."""
    from cuda_repros.engine.archive import write_archive
    from cuda_repros.engine.pipeline import merge_packs

    manifest = merge_packs(packs, output)
    if archive:
        write_archive(output, archive)
    print(f"{output}: {len(manifest.cells)} cells of {len(manifest.repros)} repros")


@app.command()
def run(
    pack: Annotated[Path | None, typer.Option(help="Run this pack; else build one.")] = None,
    results: Annotated[Path | None, typer.Option(help="Write the results to this file.")] = None,
    matrix: options.MatrixName = "quick",
    toolkit: options.Toolkits = None,
    host: options.Hosts = None,
    arch: options.Architectures = None,
    only: options.Only = None,
    catalogue: options.Catalogues = None,
    expected: options.SiteExpectations = None,
    cell: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this cell.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Earlier results: any move from pass to fail is a finding.")
    ] = None,
    require_gpu: Annotated[bool, typer.Option("--require-gpu", help="Fail with no GPU.")] = False,
    expect_gpus: Annotated[int | None, typer.Option(min=1, help="Fail with fewer GPUs.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="`fixed` is a finding too.")] = False,
    no_faults: Annotated[
        bool, typer.Option("--no-faults", help="Leave out cells that may fault the GPU.")
    ] = False,
    jobs: options.Jobs = None,
    json: options.Json = False,
    flags: options.NvccFlags = None,
) -> None:
    """Run a pack on this machine's GPUs and judge every cell."""
    from cuda_repros.engine.launch import cached_pack, run_environment, site_expectations_file
    from cuda_repros.engine.pipeline import BuildRequest
    from cuda_repros.model.pack import pack_program

    given: dict[str, object] = {"results": results, "baseline": baseline}
    given["expect-gpus"] = expect_gpus
    if pack is None:
        request = BuildRequest(
            matrix=matrix,
            toolkits=toolkit or (),
            hosts=host or (),
            targets=arch or (),
            only=only or (),
            catalogues=catalogue or (),
            expected=expected or (),
            flags=flags or (),
            jobs=jobs,
        )
        pack = cached_pack(request)
    elif toolkit or host or arch or flags or matrix != "quick":
        raise UserError("a pack is already built: --pack takes no toolkit, matrix or nvcc flags")
    elif expected:
        given["expectations"] = site_expectations_file(pack, expected, catalogue or ())
    switches = {"require-gpu": require_gpu, "strict": strict, "no-faults": no_faults, "json": json}
    program = str(pack_program(pack))
    arguments = [f"--{name}={value}" for name, value in given.items() if value]
    arguments += (f"--{name}" for name, on in switches.items() if on)
    arguments += (f"--only={glob}" for glob in only or ())
    arguments += (f"--cell={name}" for name in cell or ())
    os.execve(program, [program, "run", *arguments], run_environment())
