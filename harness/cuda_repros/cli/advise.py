"""`advise`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

if TYPE_CHECKING:
    from cuda_repros.model.architectures import Architecture

app = typer.Typer()


@app.command()
def advise(
    file: Annotated[
        Path | None,
        typer.Argument(help="A compile_commands.json or its folder; a program, library or wheel."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="VERSION", help="Today's toolkit (12.4) or driver (580)."),
    ] = None,
    destination: Annotated[
        str | None, typer.Option("--to", metavar="VERSION", help="The next one. Default: rank all.")
    ] = None,
    arch: Annotated[
        list[str] | None, typer.Option(metavar="sm_NN", help="Only for this GPU. Repeats.")
    ] = None,
    driver: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="For a binary: the driver (580), or its CUDA (13.0)."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List what is left out, too.")] = False,
    header: Annotated[
        bool, typer.Option("--header", help="Print a header with a macro for each bug.")
    ] = False,
    cmake: Annotated[
        bool, typer.Option("--cmake", help="Print a CMake module that checks the toolkit.")
    ] = False,
    only: options.Only = None,
    catalogue: options.Catalogues = None,
    json: options.Json = False,
) -> None:
    """Choose a toolkit or driver by its bugs, or say whether a binary runs on a GPU."""
    from cuda_repros.advise import move, ranking
    from cuda_repros.advise.scope import Scope
    from cuda_repros.advise.support import axis_of, release_named
    from cuda_repros.lookup.history import load_histories
    from cuda_repros.model.compile_commands import NAME, database_at, read_database

    if header + cmake + json > 1:
        raise UserError("--header, --cmake and --json each print one thing: choose one")
    archs = _architectures(arch or [])
    database = database_at(file) if file else None
    if file and not database:
        if file.is_dir():
            raise UserError(f"{file} has no {NAME}: set CMAKE_EXPORT_COMPILE_COMMANDS, or use bear")
        if source or destination or header or cmake or archs[1:]:
            raise UserError("a binary takes one --arch and --driver; it names its own toolkit")
        _advise_binary(file, archs, driver, catalogue or [], only or [], everything, json)
        return
    if driver:
        raise UserError("--driver is for a binary: compare two drivers with --from and --to")
    old = release_named("--from", source) if source is not None else None
    new = release_named("--to", destination) if destination is not None else None
    if archs and old and axis_of(old) == "driver":
        raise UserError("--arch compares toolkits: the interpreter can say nothing of a driver")

    scope = Scope(load_histories(catalogue or (), only or ()), archs)
    if database:
        from cuda_repros.advise.project import project_scope, toolkit_of

        commands = read_database(database)
        scope = project_scope(scope.catalogue, commands, archs)
        if not old and new and axis_of(new) == "toolkit":
            old = toolkit_of(commands)
    if header or cmake:
        from cuda_repros.advise.guards import guards_text

        if old or new:
            raise UserError("the guards hold for every toolkit: leave out --from and --to")
        print(guards_text(scope.histories_on("toolkit"), "header" if header else "cmake"))
    elif not new:
        ranked = ranking.rank(scope, old)
        _print(ranked, ranking.ranking_text(ranked, everything=everything), json)
    elif old:
        advice = move.advise(scope, old, new)
        _print(advice, move.advice_text(advice, everything=everything), json)
    else:
        raise UserError(f"--to needs --from: name the {axis_of(new)} that you use today")


def _advise_binary(
    file: Path,
    archs: "list[Architecture]",
    driver: str | None,
    catalogues: list[Path],
    only: list[str],
    everything: bool,
    json: bool,
) -> None:
    from cuda_repros.advise.binary import advise_binary
    from cuda_repros.advise.binary_text import binary_text
    from cuda_repros.advise.support import driver_named
    from cuda_repros.lookup.history import load_histories

    if driver and not archs:
        raise UserError("--driver needs --arch, the GPU that it drives")
    histories, named = load_histories(catalogues, only), driver_named(driver) if driver else None
    advice = advise_binary(file, histories, archs[0] if archs else None, named)
    _print(advice, binary_text(advice, everything=everything), json)
    raise typer.Exit(int(advice.fails))


def _architectures(names: list[str]) -> "list[Architecture]":
    from cuda_repros.model.architectures import parse_architecture

    try:
        return sorted(set(map(parse_architecture, names)))
    except ValueError as error:
        raise UserError(f"--arch: {error}") from error


def _print(value: object, text: str, json: bool) -> None:
    if json:
        options.print_json(value)
    else:
        print(text)
