"""Where this machine gets conda-forge from, by the settings of conda, mamba, pixi and rattler."""

import json
import os
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs
import rattler
from rattler.exceptions import ConfigError

from cuda_repros.system.errors import UserError

_CHANNEL = "conda-forge"


class _Condarc(msgspec.Struct):
    """The settings that lead to a channel; the others are conda's own business."""

    channel_alias: Annotated[str, msgspec.Meta(pattern=r"^(\w+://|\$)")] | None = None
    channels: list[str] | None = None
    custom_channels: dict[str, str] | None = None
    custom_multichannels: dict[str, list[str]] | None = None
    mirrored_channels: dict[str, list[str]] | None = None
    proxy_servers: dict[str, str | None] | None = None


def _condarc_files() -> list[Path]:
    """In conda's order: a later file outranks an earlier one."""

    def in_folder(folder: str | Path | None) -> list[Path]:
        if not folder:
            return []
        parts = sorted(Path(folder).glob("condarc.d/*.y*ml"))
        return [Path(folder, ".condarc"), Path(folder, "condarc"), *parts, Path(folder, ".mambarc")]

    conda = os.environ.get("CONDA_EXE")
    files = [
        *in_folder("/etc/conda"),
        *in_folder("/var/lib/conda"),
        *in_folder(Path(conda).parent.parent if conda else os.environ.get("MAMBA_ROOT_PREFIX")),
        *in_folder(platformdirs.user_config_path("conda")),
        *in_folder(Path.home() / ".conda"),
        Path.home() / ".condarc",
        Path.home() / ".mambarc",
        *in_folder(os.environ.get("CONDA_PREFIX")),
        *(Path(os.environ.get(name, "")) for name in ("CONDARC", "MAMBARC")),
    ]
    return [file for file in files if os.access(file, os.R_OK) and file.is_file()]


def _condarcs() -> list[_Condarc]:
    """The one that counts most comes first."""
    found = []
    for file in _condarc_files():
        try:
            found.append(msgspec.yaml.decode(file.read_bytes(), type=_Condarc | None))
        except (msgspec.DecodeError, RecursionError) as error:
            raise UserError(f"{file}: {error}") from error
    found.append(_Condarc(channel_alias=os.environ.get("CONDA_CHANNEL_ALIAS")))
    return [condarc for condarc in reversed(found) if condarc]


def channel() -> str:
    """The address of conda-forge's mirror, or its plain name."""
    named: list[str] = []
    aliased: list[str] = []
    for condarc in _condarcs():
        named += (condarc.mirrored_channels or {}).get(_CHANNEL, [])
        named += (condarc.custom_multichannels or {}).get(_CHANNEL, [])
        if server := (condarc.custom_channels or {}).get(_CHANNEL):
            named.append(f"{server.rstrip('/')}/{_CHANNEL}")
        named += [url for url in condarc.channels or [] if url.rstrip("/").endswith(f"/{_CHANNEL}")]
        if condarc.channel_alias:
            aliased.append(f"{condarc.channel_alias.rstrip('/')}/{_CHANNEL}")
    return os.path.expandvars([*named, *aliased, _CHANNEL][0])


def network_settings() -> rattler.Config:
    """Mirrors, proxies and certificates. pixi's search takes in the files of all rattler tools."""
    settings = rattler.Config()
    for condarc in reversed(_condarcs()):
        for scheme in ("http", "https"):
            if proxy := (condarc.proxy_servers or {}).get(scheme):
                try:
                    settings.set(f"proxy-config.{scheme}", json.dumps(os.path.expandvars(proxy)))
                except ValueError:
                    raise UserError(f"the {scheme} proxy in .condarc is no address") from None
    for file, is_shared in rattler.Config.config_search_paths("pixi"):
        if os.access(file, os.R_OK):
            try:
                settings = settings.merge(rattler.Config.load_from_locations([(file, is_shared)]))
            except ConfigError as error:
                raise UserError(f"{file}: {error}") from error
    return settings
