"""`sweep`, when it is given a compile_commands.json."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import typer

from cuda_repros.cli import options
from cuda_repros.project.compiles import Wishes
from cuda_repros.project.summary import describe_project
from cuda_repros.project.sweep import sweep_project
from cuda_repros.system.errors import UserError
from cuda_repros.system.words import counted


def sweep_database(
    database: Path, wishes: Wishes, catalogues: Sequence[Path], *, json: bool
) -> NoReturn:
    result = sweep_project(database, wishes, catalogues)
    if json:
        options.print_json(result)
    else:
        print(describe_project(result))
    if any(cause.is_finding for cause in result.causes):
        raise typer.Exit(1)
    if result.unchecked:
        raise UserError(
            f"{counted(len(result.unchecked), 'file')} could not be checked; "
            "if the project generates sources or headers, build it once first"
        )
    raise typer.Exit(0)
