"""What a sweep reports. docs/triage.md describes the keys."""

import msgspec

from cuda_repros.model.control import Control
from cuda_repros.triage.similar import Similar
from cuda_repros.triage.trial import Trial

UNKNOWN_STAGE = "unknown"
JIT = "jit"  # In place of a version: the driver's JIT.


class ToolkitOutcome(msgspec.Struct):
    version: str
    outcome: str
    stage: str = ""  # Where the failure showed: a build's stage, or `run`.
    signature: str = ""
    host: str = ""

    @staticmethod
    def of(version: str, trial: Trial, host: str = "") -> "ToolkitOutcome":
        return ToolkitOutcome(version, trial.outcome, trial.stage, trial.signature, host)


class Span(msgspec.Struct):
    first: str
    last: str


class Sweep(msgspec.Struct, kw_only=True):
    """From `toolkit` on, the fields are empty unless the file fails somewhere."""

    file: str
    compiler: str = "nvcc"
    flags: tuple[str, ...]
    judged_by: str  # `build`, `status` or `output`.
    toolkits: list[ToolkitOutcome]
    jit: ToolkitOutcome | None = None  # Of PTX, by the driver.
    unanswered: list[ToolkitOutcome] = []  # Those that the user named, and that were skipped.
    notes: list[str] = []
    toolkit: str = ""  # The newest that fails; the rest was found out with it.
    host: str = ""
    hosts: list[ToolkitOutcome] = []  # That toolkit, with each host compiler that was tried.
    affected: list[Span] = []
    stage: str = ""
    at_fault: str = ""  # The same, unless that stage only tripped over an earlier one's work.
    signature: str = ""
    output: str = ""
    right_output: str | None = None
    fewest_flags: tuple[str, ...] = ()
    avoided_by: list[Control] = []
    similar: list[Similar] = []
    own_fault: list[str] = []  # Evidence that the file is at fault, not the toolchain.

    @property
    def depends_on_host(self) -> bool:
        """Whether that was named by the user, or is the machine's default."""
        return "-ccbin" in self.fewest_flags or any(row.outcome == "pass" for row in self.hosts)
