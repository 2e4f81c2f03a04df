"""A user's file as a bug report, from what a sweep finds out about it."""

from collections.abc import Sequence
from pathlib import Path

from cuda_repros.export.bug_report import BugReport
from cuda_repros.model import flags as nvcc
from cuda_repros.model.matrix import DEFAULT
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit
from cuda_repros.toolchain.pairing import working_compiler
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.sweep import Sweep, sweep_file
from cuda_repros.triage.trial import RUN, build_arguments


def sweep_failing(subject: Subject, wishes: Sequence[str], arch: str | None) -> Sweep:
    """A sweep of the file with its local headers inlined, which must fail or need a GPU."""
    found = sweep_file(subject.flattened, wishes, arch=arch)
    unrun = [one for one in found.toolkits if one.outcome == "skipped" and one.stage == RUN]
    if not found.toolkit and not unrun:
        tried = ", ".join(
            f"{one.version}: {one.signature or one.outcome}" for one in found.toolkits
        )
        raise UserError(f"{subject.path} fails nowhere ({tried})")
    return found


def flattened_arguments(subject: Subject, flags: Sequence[str]) -> tuple[str, ...]:
    """What builds the file and its further sources, once their headers are inlined."""
    return subject.without_include_folders(build_arguments(subject.flattened.with_flags(flags)))


def failing_stage(found: Sweep) -> str:
    """Where the failure showed. A program that could not run here is taken to fail there."""
    return next((one.stage for one in found.toolkits if one.version == found.toolkit), RUN)


def bug_of_file(subject: Subject, wishes: Sequence[str], arch: str | None) -> BugReport:
    found = sweep_failing(subject, wishes, arch)
    toolkits = {t.version: t for t in [*map(resolve_toolkit, wishes)] or find_toolkits()}
    version = found.toolkit or [one for one in found.toolkits if one.stage == RUN][-1].version
    passing = [one.version for one in found.toolkits if one.outcome == "pass"]
    files = {"repro.cu": subject.flattened.text}

    def compiler(chosen: str) -> Compiler:
        return working_compiler(toolkits[chosen], Cache(), subject.host or DEFAULT)

    def arguments(flags: Sequence[str]) -> tuple[str, ...]:
        """Further source files come along, under their bare names."""
        for path in nvcc.inputs_in(flags):
            name, text = Path(path).name, subject.further_source(path)
            if files.setdefault(name, text) != text:
                raise UserError(f"two of the source files would be exported as {name}")
        options = nvcc.options_in(flattened_arguments(subject, flags))
        return nvcc.words_of((Path(o[0]).name,) if nvcc.is_input(o) else o for o in options)

    flags = found.fewest_flags if found.toolkit else found.flags
    runs = failing_stage(found) == RUN
    return BugReport(
        title=f"nvcc {version}: {found.signature or 'a program goes wrong'}",
        stage=found.stage or "unknown",
        facts={"Avoided by": "; ".join(map(str, found.avoided_by))},
        versions={
            f"nvcc {one.version}": f"{one.outcome}: {one.signature}".removesuffix(": ")
            for one in found.toolkits
        },
        files=files,
        inputs=["repro.cu"],
        flags=arguments(flags),
        control=arguments(found.avoided_by[0].applied_to(flags)) if found.avoided_by else None,
        compiler=compiler(version),
        good_compiler=compiler(passing[-1]) if passing else None,
        should_fail=True if found.toolkit else None,
        is_program=subject.is_program,
        needs_gpu=not found.toolkit,
        fails_to_build=not runs,
        right_output=found.right_output,
        caveats=[f"This may be a fault in the code itself: {why}." for why in found.own_fault],
    )
