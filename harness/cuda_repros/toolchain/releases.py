"""Asks conda-forge which releases of a package it has for this machine."""

import asyncio

from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_folder


def packaged_releases(package: str) -> list[str]:
    """Oldest first."""
    import rattler
    from rattler.exceptions import GatewayError

    gateway = rattler.Gateway(cache_dir=cache_folder("conda", "index"))
    query = gateway.query(["conda-forge"], [rattler.Subdir.current()], [package], recursive=False)
    try:
        found = asyncio.run(query)
    except GatewayError as error:
        raise UserError(f"could not ask conda-forge for {package}: {error}") from error
    versions = sorted(record.version for records in found for record in records)
    return list(dict.fromkeys(map(str, versions)))
