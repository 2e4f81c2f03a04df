"""Asks conda-forge which releases of a package it has for this machine."""

import asyncio

from cuda_repros.system.files import cache_folder
from cuda_repros.toolchain.environments import UnreachableError


def packaged_releases(package: str) -> list[str]:
    """Oldest first."""
    import rattler  # Slow to load, and seldom needed.
    from rattler.exceptions import GatewayError, InvalidChannelError, InvalidUrlError

    from cuda_repros.toolchain import mirrors

    gateway = rattler.Gateway.from_config(mirrors.network_settings(), cache_folder("conda/index"))
    here = [rattler.Subdir.current()]
    try:
        found = asyncio.run(gateway.query([mirrors.channel()], here, [package], recursive=False))
    except (GatewayError, InvalidChannelError, InvalidUrlError) as error:
        raise UnreachableError(
            f"cannot reach conda-forge to look for {package}. Name your site's mirror as "
            "channel_alias in ~/.condarc, or set HTTPS_PROXY"
        ) from error
    versions = sorted(record.version for records in found for record in records)
    return list(dict.fromkeys(map(str, versions)))
