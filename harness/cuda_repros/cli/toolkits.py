"""`toolkits list` and `toolkits install`."""

from typing import Annotated

import typer

from cuda_repros.cli.options import Json, print_json
from cuda_repros.system.errors import UserError

app = typer.Typer(help="Find and install CUDA toolkits.", no_args_is_help=True)


@app.command("list")
def list_toolkits(json: Json = False) -> None:
    """List the toolkits on this machine."""
    from cuda_repros.toolchain.find import find_toolkits

    found = find_toolkits()
    if json:
        print_json(
            [
                {"version": t.version, "nvcc": str(t.nvcc), "architectures": t.architectures}
                for t in found
            ]
        )
        return
    for toolkit in found:
        print(f"{toolkit.version:<10} {toolkit.nvcc}")
    if not found:
        print("No toolkit found. Try `cuda-repros toolkits install 13.0`.")


@app.command()
def install(
    versions: Annotated[list[str], typer.Argument(help="Such as 12.4, or 12.4.131 to pin it.")],
    tools: Annotated[
        bool, typer.Option("--tools", help="Also the sanitizer, debugger and disassembler.")
    ] = False,
) -> None:
    """Install toolkits into your cache, with a host compiler where yours does not suit them."""
    from cuda_repros.model.versions import parse_version
    from cuda_repros.toolchain.cache import Cache
    from cuda_repros.toolchain.install import install_toolkit, install_tools
    from cuda_repros.toolchain.pairing import catalogue_compiler

    try:
        numbers = [parse_version(version) for version in versions]
    except ValueError as error:
        raise UserError(str(error)) from error
    for number in numbers:
        toolkit = install_toolkit(number)
        host = catalogue_compiler(toolkit, Cache()).host
        print(f"{toolkit.version:<10} {toolkit.nvcc} with {host.path}")
        if tools:
            print(f"{'':<10} tools in {install_tools(toolkit)}")
