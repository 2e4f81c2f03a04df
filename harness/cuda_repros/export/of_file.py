"""A user's file as a bug report, from what a sweep finds out about it."""

from collections.abc import Sequence
from pathlib import Path

from cuda_repros.export.bug_report import BugReport
from cuda_repros.export.evidence import newest_release
from cuda_repros.model import flags as nvcc
from cuda_repros.system.errors import UserError
from cuda_repros.triage.bench import Configuration, LiveBench
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.sweep import sweep_bench
from cuda_repros.triage.trial import RUN, build_arguments


class FailingFile:
    """A sweep of the file with its local headers inlined, which must fail or need a GPU."""

    def __init__(self, subject: Subject, wishes: Sequence[str], arch: str | None) -> None:
        with LiveBench(subject.flattened, wishes, arch) as bench:
            found = sweep_bench(bench, None, ())
        unrun = [one.version for one in found.toolkits if one.stage == RUN]
        if not found.toolkit and not unrun:
            tried = (f"{one.version}: {one.signature or one.outcome}" for one in found.toolkits)
            raise UserError(f"{subject.path} fails nowhere ({', '.join(tried)})")
        self._subject, self.found, self.compiler = subject, found, bench.compiler
        self.version = found.toolkit or unrun[-1]
        self.flags = found.fewest_flags if found.toolkit else found.flags
        self.build = bench.trial(Configuration(self.version, found.flags)).build

    def options(self, flags: Sequence[str]) -> list[nvcc.Option]:
        """What builds the file and its further sources, once their headers are inlined."""
        arguments = build_arguments(self._subject.flattened.with_flags(flags))
        # The host compiler is this machine's path, and is kept apart.
        arguments = nvcc.without(arguments, nvcc.HOST_COMPILER)
        return nvcc.options_in(self._subject.without_include_folders(arguments))


def bug_of_file(subject: Subject, wishes: Sequence[str], arch: str | None) -> BugReport:
    failing = FailingFile(subject, wishes, arch)
    found, version, flags = failing.found, failing.version, failing.flags
    passing = [one.version for one in found.toolkits if one.outcome == "pass"]
    fails = {v.version: v.outcome == "fail" for v in found.toolkits if v.outcome != "skipped"}
    files = {"repro.cu": subject.flattened.text}

    def arguments(flags: Sequence[str]) -> tuple[str, ...]:
        """Further source files come along, under their bare names."""
        for path in nvcc.inputs_in(flags):
            name, text = Path(path).name, subject.further_source(path)
            if files.setdefault(name, text) != text:
                raise UserError(f"two of the source files would be exported as {name}")
        options = failing.options(flags)
        return nvcc.words_of((Path(o[0]).name,) if nvcc.is_input(o) else o for o in options)

    return BugReport(
        title=f"nvcc {version}: {found.signature or 'a program goes wrong'}",
        stage=found.at_fault or "unknown",
        facts={
            "Newest release": newest_release("nvcc", fails),
            "Avoided by": "; ".join(map(str, found.avoided_by)),
        },
        versions={
            f"nvcc {one.version}": f"{one.outcome}: {one.signature}".removesuffix(": ")
            for one in found.toolkits
        },
        files=files,
        inputs=["repro.cu"],
        flags=arguments(flags),
        control=arguments(found.avoided_by[0].applied_to(flags)) if found.avoided_by else None,
        compiler=failing.compiler(version),
        good_compiler=failing.compiler(passing[-1]) if passing else None,
        needs_host=found.depends_on_host if found.toolkit else bool(subject.host),
        host_path=subject.host if "/" in subject.host else "",
        should_fail=True if found.toolkit else None,
        is_program=subject.is_program,
        needs_gpu=not found.toolkit,
        fails_to_build=failing.build.status != "ok",
        right_output=found.right_output,
        caveats=[f"This may be a fault in the code itself: {why}." for why in found.own_fault],
    )
