"""The options that describe a user's file, for `sweep`, `reduce`, `export` and `new`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cuda_repros.system.errors import UserError

if TYPE_CHECKING:
    from cuda_repros.triage.subject import Subject

Arch = Annotated[
    str | None, typer.Option(metavar="sm_NN", help="The GPU to build for. Default: this one.")
]
CompilerName = Annotated[
    str | None,
    typer.Option(
        "--compiler",
        metavar="NAME",
        help="nvrtc, nvjitlink, ptxas, clang or clang-N in place of nvcc.",
    ),
]
Host = Annotated[
    str | None, typer.Option(metavar="gcc-N|PATH", help="The host compiler, as with -ccbin.")
]
Arguments = Annotated[str, typer.Option("--args", metavar="WORDS", help="The program's arguments.")]
Stdin = Annotated[Path | None, typer.Option(metavar="FILE", help="The program's standard input.")]
Inputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--input",
        metavar="PATH",
        help="A file or folder that it reads, if no argument or string names it. Repeats.",
    ),
]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", min=0.1, max=86400, help="The deadline for one run.")
]
Expect = Annotated[
    Path | None, typer.Option(metavar="FILE", help="What the program should print, if you know.")
]


def subject_from(
    file: str | Path,
    flags: Sequence[str] | None,
    compiler: str | None,
    host: str | None,
    arguments: str,
    stdin: Path | None,
    inputs: Sequence[Path] | None,
) -> "Subject":
    """`file` may also be the first word of a pasted command, or all of it."""
    from cuda_repros.triage.pasted import read_subject

    subject = read_subject([str(file), *(flags or ())], compiler, host)
    return subject.started_with(split_words(arguments, "--args"), stdin, inputs or ())


def split_words(text: str, option: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UserError(f"{option}: {error}") from error


def right_output(expect: Path | None) -> str | None:
    from cuda_repros.triage.subject import read_source

    return read_source(expect) if expect else None
