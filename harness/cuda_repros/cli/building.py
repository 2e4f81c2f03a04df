"""The options that say what to build, which `build` and `run` share."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from cuda_repros.cli import options


def _shared(
    matrix: options.MatrixName = "quick",
    toolkits: options.Toolkits = None,
    compilers: options.Compilers = None,
    hosts: options.Hosts = None,
    targets: options.Architectures = None,
    only: options.Only = None,
    catalogues: options.Catalogues = None,
    expected: options.SiteExpectations = None,
    jobs: options.Jobs = None,
    flags: options.NvccFlags = None,
) -> None:
    """Named as BuildRequest's fields are."""


def with_build_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds them to a command, whose first parameter gets those that the user gave."""
    shared = inspect.signature(_shared).parameters

    @functools.wraps(command)
    def gathering(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in shared}
        command({k: v for k, v in given.items() if v and v != shared[k].default}, **arguments)

    _, *own = inspect.signature(command).parameters.values()
    gathering.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return gathering
