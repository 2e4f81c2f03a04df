"""`list`, `show` and `search`."""

import sys
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

app = typer.Typer()


@app.command("list")
def list_repros(
    only: options.Only = None,
    catalogue: options.Catalogues = None,
    json: options.Json = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the table of bugs by toolkit.")
    ] = False,
) -> None:
    """List the repros, and count the bugs by component."""
    from cuda_repros.lookup.index import load_entries
    from cuda_repros.lookup.listing import catalogue_text

    if json:
        options.print_json([one.summary() for one in load_entries(catalogue or (), only or ())])
    elif markdown:
        from cuda_repros.lookup.compatibility import compatibility_page
        from cuda_repros.lookup.history import load_histories

        print(compatibility_page(load_histories(catalogue or (), only or ())))
    else:
        print(catalogue_text(load_entries(catalogue or (), only or ())))


@app.command()
def search(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="A message. Default: a log on standard input."),
    ] = None,
    only: options.Only = None,
    catalogue: options.Catalogues = None,
    json: options.Json = False,
) -> None:
    """Find the bugs that give a compiler's message, with their versions and workarounds."""
    from cuda_repros.lookup.index import load_entries
    from cuda_repros.lookup.logs import Log, given_text
    from cuda_repros.lookup.search import findings_text, matches_in

    entries = load_entries(catalogue or (), only or ())
    log = Log(given_text(" ".join(text or ()), sys.stdin))
    matches = matches_in(log, entries)
    if json:
        options.print_json([one.entry.summary() | {"message": one.line} for one in matches])
    else:
        print(findings_text(log, matches))


@app.command()
def show(
    repro: Annotated[str, typer.Argument(metavar="ID")],
    catalogue: options.Catalogues = None,
    json: options.Json = False,
) -> None:
    """Show a bug: the versions and architectures affected, and an #if for its workaround."""
    from cuda_repros.lookup.details import details, repro_text
    from cuda_repros.lookup.history import load_history
    from cuda_repros.model.catalogue import load_catalogue

    first, *others = load_catalogue(catalogue or (), [repro])
    if others:
        raise UserError(f"'{repro}' matches {len(others) + 1} repros: `list --only` names them")
    history = load_history(first)
    if json:
        options.print_json(details(history))
    else:
        print(repro_text(history))
