"""What it means for a case to be right. The compiler under test never sees an oracle."""

from cuda_repros.engine.harness import Harness
from cuda_repros.model.pack import BuildOutcome, Cell
from cuda_repros.toolchain.cache import Cache, Step

_NO_WORK = Step(BuildOutcome("ok"))


class Oracle:
    """This one asks only that the case builds. Each subclass asks for more."""

    @property
    def identity(self) -> str:
        """Changes with what is asked."""
        return ""

    def already_built(self, harness: Harness, cache: Cache) -> Step | None:
        return _NO_WORK

    def build(self, harness: Harness, cache: Cache) -> Step:
        return _NO_WORK

    def instruct(self, cell: Cell, built: Step) -> None:
        """Tells the harness, through the cell, what to check."""


IT_BUILDS = Oracle()
