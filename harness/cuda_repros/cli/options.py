"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

Toolkits = Annotated[
    list[str] | None,
    typer.Option("--toolkit", metavar="VERSION|PATH", help="A toolkit to use. Repeats."),
]
Compilers = Annotated[
    list[str] | None,
    typer.Option(
        "--compiler",
        metavar="NAME",
        help="nvcc (the default), ptxas, nvrtc, nvjitlink, clang or clang-N. Repeats.",
    ),
]
Hosts = Annotated[
    list[str] | None,
    typer.Option("--host", metavar="gcc-N|PATH", help="A host compiler for nvcc. Repeats."),
]
Architectures = Annotated[
    list[str] | None,
    typer.Option("--arch", metavar="sm_NN", help="A GPU to build for. Repeats. Default: this one."),
]
MatrixName = Annotated[
    str, typer.Option("--matrix", metavar="NAME|FILE", help="quick, ci, nightly, or your own.")
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="GLOB", help="Repros by id or component/id. Repeats."),
]
Catalogues = Annotated[
    list[Path] | None,
    typer.Option(
        "--catalogue",
        envvar="CUDA_REPROS_CATALOGUE",
        metavar="DIR",
        help="A folder with your own repros/ and expected/. Repeats.",
    ),
]
SiteExpectations = Annotated[
    list[Path] | None,
    typer.Option("--expected", metavar="DIR", help="Your own expectations, laid over ours."),
]
Driver = Annotated[
    str | None,
    typer.Option(metavar="RELEASE|DIR", help="Try this driver's libraries, such as 595."),
]
ExpectGpus = Annotated[int | None, typer.Option(min=1, metavar="N", help="Fail with fewer GPUs.")]
Baseline = Annotated[
    Path | None, typer.Option(help="Earlier results: whatever got worse since is a finding.")
]
ResultsFile = Annotated[Path | None, typer.Option(help="Write the results to this file.")]
NoFaults = Annotated[
    bool, typer.Option("--no-faults", help="Leave out cells that may fault the GPU.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Compilers at once. Default: one a core.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
NvccFlags = Annotated[list[str] | None, typer.Argument(metavar="[-- NVCC_FLAGS]")]


def print_json(value: object) -> None:
    """As bytes: JSON is UTF-8 in every locale."""
    typer.echo(msgspec.json.format(msgspec.json.encode(value)))
