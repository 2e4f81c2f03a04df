"""One repro in brief, as `list` and `search` give it."""

from typing import Literal, get_args

import msgspec

from cuda_repros.lookup.messages import Message
from cuda_repros.model.catalogue import About, Effect

Status = Literal["live", "fixed", "not-retested", "unconfirmed", "guard"]


class Entry(msgspec.Struct, array_like=True):
    id: str
    about: About
    status: Status
    unreported: bool
    affected: str
    compilers: dict[str, str]  # The releases of each that fail; empty where all passed.
    hosts: list[str]  # Those that the bug needs, if it needs any.
    messages: tuple[Message, ...]

    @property
    def is_bug(self) -> bool:
        return is_bug(self.status)

    def summary(self) -> dict[str, object]:
        return {
            "id": self.id,
            **msgspec.structs.asdict(self.about),
            "status": self.status,
            "unreported": self.unreported,
            "affected": self.affected,
            "compilers": self.compilers,
            "hosts": self.hosts,
        }


def is_bug(status: Status) -> bool:
    return status not in ("guard", "unconfirmed")


def severity(about: About) -> int:
    """Zero is the worst."""
    return get_args(Effect).index(about.effect)
