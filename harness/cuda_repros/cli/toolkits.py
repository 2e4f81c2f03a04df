"""`toolkits list` and `toolkits install`."""

from typing import Annotated

import typer

from cuda_repros.cli.options import Compilers, Json, print_json
from cuda_repros.system.errors import UserError

app = typer.Typer(help="Find and install CUDA toolkits.", no_args_is_help=True)


@app.command("list")
def list_toolkits(
    compiler: Annotated[
        str, typer.Option(metavar="NAME", help="List ptxas, nvrtc or nvjitlink instead.")
    ] = "nvcc",
    available: Annotated[
        bool, typer.Option("--available", help="List the releases that can be installed.")
    ] = False,
    json: Json = False,
) -> None:
    """List the toolkits on this machine."""
    from cuda_repros.model.compilers import check_compiler
    from cuda_repros.toolchain.availability import installable_releases
    from cuda_repros.toolchain.find import find_toolkits
    from cuda_repros.toolchain.find_parts import find_parts
    from cuda_repros.toolchain.parts import KINDS

    name = check_compiler(compiler)
    rows: list[dict[str, object]]
    if available:
        rows = [{"version": version} for version in installable_releases(name)]
    elif name in KINDS:
        rows = [{"version": part.version, name: str(part.path)} for part in find_parts(name)]
    else:
        name = "nvcc"  # A clang takes any toolkit.
        rows = [
            {"version": one.version, name: str(one.nvcc)}
            | ({"architectures": one.architectures} if json else {})
            for one in find_toolkits()
        ]
    if json:
        print_json(rows)
        return
    for row in rows:
        print(f"{row['version']:<10} {row.get(name, '')}".rstrip())
    if not rows:
        option = f" --compiler {name}" if name in KINDS else ""
        print(f"No toolkit found. Try `cuda-repros toolkits install 13.0{option}`.")


@app.command()
def install(
    versions: Annotated[list[str], typer.Argument(help="Such as 12.4, or 12.4.131 to pin it.")],
    compilers: Compilers = None,
    tools: Annotated[
        bool, typer.Option("--tools", help="Also the sanitizer, debugger and disassembler.")
    ] = False,
) -> None:
    """Install toolkits into your cache, with a host compiler where yours does not suit them."""
    import itertools

    from cuda_repros.model.compilers import NVCC, check_compiler
    from cuda_repros.model.versions import parse_version
    from cuda_repros.toolchain.cache import Cache
    from cuda_repros.toolchain.choosing import open_compiler
    from cuda_repros.toolchain.install import install_toolkit, install_tools
    from cuda_repros.toolchain.pairing import catalogue_compiler
    from cuda_repros.toolchain.parts import KINDS

    names = [check_compiler(name) for name in compilers or [NVCC]]
    if tools and KINDS.keys() >= set(names):
        raise UserError("--tools come with a whole toolkit: add --compiler nvcc")
    try:
        numbers = {version: parse_version(version) for version in versions}
    except ValueError as error:
        raise UserError(str(error)) from error
    for version, name in itertools.product(numbers, names):
        if name in KINDS:
            part = open_compiler(name, version).toolkit
            print(f"{part.version:<10} {part.location}")
            continue
        toolkit = install_toolkit(numbers[version])
        if name == NVCC:
            host = catalogue_compiler(toolkit, Cache()).host
        else:
            host = open_compiler(name, toolkit).host
        print(f"{toolkit.version:<10} {toolkit.nvcc} with {host.path}")
        if tools:
            print(f"{'':<10} tools in {install_tools(toolkit)}")
