"""A compiler that a repro needs and this machine lacks, so that its cells can say so."""

from collections.abc import Sequence
from dataclasses import dataclass

from cuda_repros.model.architectures import Architecture
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.calls import Call, Translating
from cuda_repros.toolchain.compiler import Script


@dataclass(frozen=True, eq=False)
class Absent(Translating):
    wanted: str
    reason: str

    @property
    def name(self) -> str:
        return self.wanted

    @property
    def command(self) -> list[str]:
        raise UserError(self.reason)

    def supports(self, architecture: Architecture) -> bool:
        return False

    def calls(self, arguments: Sequence[str]) -> list[Call]:
        raise UserError(self.reason)

    def preparation(self) -> Script:
        raise UserError(self.reason)
