"""`report` and `diff`."""

from pathlib import Path
from typing import Annotated

import typer

from cuda_repros.cli import options
from cuda_repros.system.errors import UserError

app = typer.Typer()


@app.command()
def report(
    files: Annotated[list[Path], typer.Argument(help="Results files, from one machine or many.")],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one web page.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write Markdown.")] = None,
    catalogue: options.Catalogues = None,
    json: options.Json = False,
) -> None:
    """Show results as a table, or write them to files. Exits 0 whatever the results say."""
    from cuda_repros.model.catalogue import find_repros
    from cuda_repros.model.results import read_results
    from cuda_repros.report import terminal
    from cuda_repros.report.destination import check_destination
    from cuda_repros.report.junit import junit_report
    from cuda_repros.report.markdown import markdown_report
    from cuda_repros.report.overview import Overview
    from cuda_repros.report.page import html_report
    from cuda_repros.system.files import write_output

    inputs = {path.resolve(): path for path in files}
    outputs = [path for path in (html, junit, markdown) if path]
    taken = set(inputs)
    for path in outputs:
        if path.resolve() in taken:
            raise UserError(f"{path} is named twice, and would be overwritten")
        taken.add(path.resolve())
    for option, given in (("--html", html), ("--junit", junit), ("--markdown", markdown)):
        if given and given.suffix.lower() == ".jsonl":
            raise UserError(f"{option} takes the file to write, and {given} looks like results")
    for path in outputs:
        check_destination(path)
    overview = Overview(list(map(read_results, inputs.values())))
    folders = find_repros(catalogue or ())
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
    if html:
        write_output(html, html_report(overview, folders).encode())
    if junit:
        write_output(junit, junit_report(overview))
    if markdown:
        write_output(markdown, markdown_report(overview).encode())
    if json:
        options.print_json(overview.as_json())
        return
    lines = [f"Wrote {path}" for path in outputs]
    lines = lines or terminal.grid_lines(overview) + terminal.finding_lines(overview)
    typer.echo("\n".join(lines + terminal.conclusion_lines(overview)))


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier results.")],
    new: Annotated[Path, typer.Argument(help="The later results.")],
    strict: Annotated[bool, typer.Option("--strict", help="A fix is a finding too.")] = False,
    every: Annotated[bool, typer.Option("--all", help="Name every cell.")] = False,
    json: options.Json = False,
) -> None:
    """Compare two runs, GPU by GPU. Exits 1 if a cell newly fails, has changed or has vanished."""
    from cuda_repros.model.results import read_results
    from cuda_repros.report.diff import compare
    from cuda_repros.report.diff_text import difference_text

    before, after = read_results(old), read_results(new)
    difference = compare(before, after)
    status = difference.exit_status(strict=strict)
    if json:
        options.print_json(difference)
    else:
        print(difference_text(difference, before, after, status, every=every))
    raise typer.Exit(status)
