"""A user's file as a bug report, from what a sweep finds out about it."""

import functools
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.export.bug_report import BugReport, Recorded
from cuda_repros.export.evidence import newest_release, title_of
from cuda_repros.export.ptx_privacy import without_debug_data
from cuda_repros.export.symptoms import CRASH, patterns_of
from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import CLANG, family_of
from cuda_repros.model.control import Control
from cuda_repros.reduce.replays.interpreting import InterpretedBench, must_be_interpreted
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.blame import fails_with_any_file, may_be_invalid, misuse_of_compiler
from cuda_repros.triage.findings import JIT, UNKNOWN_STAGE, ToolkitOutcome
from cuda_repros.triage.invocation import Invocation
from cuda_repros.triage.subject import Subject, is_binary
from cuda_repros.triage.sweep import sweep_bench
from cuda_repros.triage.trial import DEFAULT_SECONDS, RUN, build_arguments, build_only

_SOURCE = re.compile(r"\.(cu|cuh|c|cc|cpp|cxx|h|hpp|ii|cup)", re.IGNORECASE)
_STDIN = "stdin.txt"
_TIMED_OUT = 124  # As `timeout` exits.


@dataclass(frozen=True)
class Sweeping:
    """How the file is tried."""

    toolkits: Sequence[str] = ()
    arch: str | None = None
    timeout: float = DEFAULT_SECONDS
    right_output: str | None = None
    control: tuple[str, ...] = ()  # Further flags that avoid the bug.


class FailingFile:
    """A sweep of the file with its local headers inlined, which must fail or need a GPU."""

    def __init__(self, subject: Subject, wishes: Sweeping) -> None:
        self.interpreted = subject.is_program and must_be_interpreted(subject.text)
        kind = InterpretedBench if self.interpreted else LiveBench
        with kind(subject.flattened, wishes.toolkits, wishes.arch, wishes.timeout) as bench:
            bench.named_controls = [Control(wishes.control)] if wishes.control else []
            found = sweep_bench(bench, wishes.right_output, ())
        if found.toolkit and not set(bench.named_controls) <= set(found.avoided_by):
            raise UserError(f"{shlex.join(wishes.control)} does not avoid the failure")
        found.avoided_by = found.avoided_by or [*bench.named_controls]
        self.rows = [row for row in (*found.toolkits, found.jit) if row]
        unrun = [row.version for row in found.toolkits if row.stage == RUN]
        if not found.toolkit and not unrun:
            tried = (f"{row.version}: {row.signature or row.outcome}" for row in self.rows)
            raise UserError(f"{subject.path} fails nowhere ({', '.join(tried)})")
        self._subject, self._bench, self.found = subject, bench, found
        self.version = found.toolkit or unrun[-1]
        self.compiler = bench.compiler(self.version)
        self.flags = self._fewest_flags() if found.toolkit else found.flags
        self.trial = bench.trial(Configuration(self.version, found.flags))
        if hint := found.toolkit and misuse_of_compiler(subject, self.trial):
            raise UserError(f"this is no bug of {self.compiler.title}: {found.signature}\n{hint}")
        is_source = subject.language == "ptx" or _SOURCE.fullmatch(subject.path.suffix)
        if not is_source and self.doubts and self.trial.build.status != "ok":
            raise UserError(f"{subject.path} seems to be neither CUDA nor PTX: {found.signature}")

    def _fewest_flags(self) -> tuple[str, ...]:
        """Without its -std or a -D, code can draw the same error by being invalid."""
        found = self.found
        standard = nvcc.only(found.flags, nvcc.STANDARD)
        fewest = (*nvcc.without(found.fewest_flags, nvcc.STANDARD), *standard)
        plain, good = nvcc.without(fewest, nvcc.HOST_COMPILER), self.good_compiler()
        if not good or sorted(plain) == sorted(found.flags):
            return fewest
        builds = build_only(self._bench.subject.with_flags(plain), good).outcome == "pass"
        return fewest if builds else found.flags

    @property
    def doubts(self) -> list[str]:
        """That the toolchain is at fault."""
        found = self.found
        if found.own_fault:
            return [f"This may be a fault in the code itself: {why}." for why in found.own_fault]
        is_avoidable = found.avoided_by or self.good_compiler()
        if not found.toolkit or is_avoidable or self.trial.stage == RUN or self.with_any_file:
            return []
        if may_be_invalid(self._subject, self.trial):
            return ["Every release that was tried rejects this code, so it may be invalid."]
        return []

    @functools.cached_property
    def with_any_file(self) -> str:
        """Says so if a trivial file fails to build in the same way."""
        if self.trial.build.status == "ok" or self._subject.language == "ptx":
            return ""
        return fails_with_any_file(self.compiler, self._bench.subject, self.trial)

    def good_compiler(self) -> Compiler | None:
        """Another release or, failing that, the same one with another host compiler."""
        passing = [row.version for row in self.found.toolkits if row.outcome == "pass"]
        if passing:
            return None if self.version == JIT else self._bench.compiler(passing[-1])
        hosts = [row.host for row in self.found.hosts if row.outcome == "pass"]
        return self._bench.with_host(hosts[0]).compiler(self.version) if hosts else None

    def text(self) -> str:
        """Without the debugging data of PTX, which names folders, if the failure allows."""
        subject = self._subject.flattened.with_flags(self.flags)
        bare = without_debug_data(subject.text) if subject.language == "ptx" else subject.text
        if bare == subject.text:
            return bare
        fails_alike = build_only(subject.with_text(bare), self.compiler).fails_like(self.trial)
        return bare if fails_alike else subject.text

    def options(self, flags: Sequence[str]) -> list[nvcc.Option]:
        """What builds the file and its further sources, once their headers are inlined."""
        arguments = build_arguments(self._subject.flattened.with_flags(flags))
        # The host compiler is this machine's path, and is kept apart.
        arguments = nvcc.without(arguments, nvcc.HOST_COMPILER)
        return nvcc.options_in(self._subject.without_include_folders(arguments))


def bug_of_file(subject: Subject, wishes: Sweeping) -> BugReport:
    failing = FailingFile(subject, wishes)
    found, compiler, flags, trial = failing.found, failing.compiler, failing.flags, failing.trial
    source = f"repro{Path(subject.staged_name).suffix}"
    files: dict[str, str] = {source: failing.text()}
    data: dict[str, bytes] = {}

    def arguments(flags: Sequence[str]) -> tuple[str, ...]:
        """Further inputs come along, under their bare names."""
        for path in nvcc.inputs_in(flags):
            name = Path(path).name
            if is_binary(path):
                clashes = data.setdefault(name, content := Path(path).read_bytes()) != content
            else:
                clashes = files.setdefault(name, text := subject.further_source(path)) != text
            if clashes:
                raise UserError(f"two of the source files would be exported as {name}")
        options = failing.options(flags)
        return nvcc.words_of((Path(o[0]).name,) if nvcc.is_input(o) else o for o in options)

    is_clang = family_of(compiler.name) == CLANG
    name = title_of(compiler.name if is_clang else subject.compiler)
    fails = {
        row.version: row.outcome == "fail" for row in found.toolkits if row.outcome != "skipped"
    }
    with_hosts = {f"{compiler.title} with {row.host}": _result(row) for row in found.hosts}
    bug = BugReport(
        title=f"{compiler.title}: {found.signature or 'a program goes wrong'}",
        stage=found.at_fault or UNKNOWN_STAGE,
        facts={
            "Newest release": newest_release(name, fails),
            "Where it shows": f"In the stage {found.stage}."
            if found.stage != found.at_fault
            else "",
            "Scope": failing.with_any_file,
            "Avoided by": "; ".join(map(str, found.avoided_by)),
        },
        versions={
            "the driver's JIT" if row.version == JIT else f"{name} {row.version}": _result(row)
            for row in failing.rows
        }
        | with_hosts,
        files=files,
        data=data,
        inputs=[source],
        flags=arguments(flags),
        control=arguments(found.avoided_by[0].applied_to(flags)) if found.avoided_by else None,
        compiler=compiler,
        good_compiler=failing.good_compiler(),
        needs_host=is_clang or (found.depends_on_host if found.toolkit else bool(subject.host)),
        host_path=subject.host if "/" in subject.host else "",
        should_fail=True if found.toolkit and not failing.interpreted else None,
        fails_to_build=trial.build.status != "ok",
        symptoms=_symptoms(failing),
        right_output=found.right_output or wishes.right_output,
        caveats=failing.doubts,
    )
    if subject.is_program:
        _add_run(bug, failing, wishes.timeout)
        _add_input(bug, subject.invocation.portable())
    return bug


def _result(row: ToolkitOutcome) -> str:
    return f"{row.outcome}: {row.signature}".removesuffix(": ")


def _symptoms(failing: FailingFile) -> list[str]:
    build = failing.trial.build
    if build.status == "ok" or build.capped:
        return []
    if build.signal:
        return [CRASH]
    # A message's wording changes between releases.
    return patterns_of(
        row.signature for row in failing.rows if row.outcome == "fail" and row.stage == build.stage
    )


def _add_run(bug: BugReport, failing: FailingFile, timeout: float) -> None:
    run = failing.trial.execution
    bug.is_program, bug.product = True, "repro"
    bug.needs_gpu = bool(run and run.driver != "unused")
    bug.run_seconds = max(bug.run_seconds, round(timeout))
    if run and failing.found.toolkit and not failing.found.own_fault:
        bug.statuses = [_TIMED_OUT if run.status is None else run.status]
    if run and failing.interpreted and failing.found.toolkit:
        place = "Interpreted, and not measured on a GPU: the machine code ran in our interpreter"
        bug.recorded = Recorded(place, run.stdout)
        bug.caveats.append("Every result below comes from an interpreter of the machine code.")


def _add_input(bug: BugReport, invocation: Invocation) -> None:
    start, files = invocation.layout()
    bug.arguments = invocation.arguments
    if invocation.stdin:
        bug.stdin, bug.data[_STDIN] = _STDIN, invocation.stdin.read_bytes()
    if files:
        bug.start = start or "."
        bug.folders = [name for name, path in files.items() if path.is_dir()]
        bug.data |= {f"input/{n}": path.read_bytes() for n, path in files.items() if path.is_file()}
