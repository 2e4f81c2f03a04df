"""Asks compute-sanitizer, and the host compiler's sanitizers, whether a program is at fault."""

import re
from collections.abc import Iterable, Iterator

from cuda_repros.engine.tools import find_tools
from cuda_repros.model.results import Execution
from cuda_repros.system.once import once
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import CANARY_SECONDS, ONE_QUEUE, Build, building_canary, gpu_canary

PROGRAM = "compute-sanitizer"
TOOLS = ("memcheck", "initcheck", "racecheck", "synccheck")
SLOWDOWN = 6
# These two tools can only speak about code that has such words.
_NEEDS = {"racecheck": "__shared__", "synccheck": "sync|barrier"}
# The driver maps memory into the gap that AddressSanitizer would protect.
HOST_ENVIRONMENT = (
    "env",
    "ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0:max_malloc_fill_size=1048576",
)
_HOST_FINDING = re.compile(
    r"runtime error: .*|AddressSanitizer: (?!failed|CHECK|DEADLY)[\w-]+|Assertion '.*' failed"
)
_SAID = re.compile(
    r"^={9} (?!COMPUTE-SANITIZER|Target application|Variable environment)(\S.*)", re.MULTILINE
)
_SUMMARY = re.compile(r"^=+ (?:ERROR|RACECHECK) SUMMARY: (\d+)", re.MULTILINE)
_ONLY_WARNINGS = re.compile(r"^=+ RACECHECK SUMMARY: [1-9].*\(0 errors", re.MULTILINE)


def host_flags(compiler: Compiler) -> tuple[str, ...]:
    checks = ["-fsanitize=address", "-fsanitize=undefined", "-D_GLIBCXX_ASSERTIONS"]
    # No sanitizer sees an unset array that is copied to the GPU, and a fresh stack holds zeros.
    if int(compiler.host.version.partition(".")[0]) >= 12:
        checks.append("-ftrivial-auto-var-init=pattern")
    return "-Xcompiler", ",".join(checks)


def tools_for(subject: Subject) -> list[str]:
    text = subject.code
    library = re.search(r"#\s*include\s*<(cub|thrust|cuda|cooperative_groups)[/.]", text)
    return [tool for tool in TOOLS if library or re.search(_NEEDS.get(tool, ""), text)]


def one_queue(subject: Subject) -> tuple[str, ...]:
    """A command's prefix, for a program that cannot tell the difference."""
    has_streams = re.search("Stream|Graph|per-thread", f"{subject.code} {subject.flags}")
    return () if has_streams else ONE_QUEUE


def read_finding(execution: Execution) -> str | None:
    """The first finding, "" if the run is clean, None if it was not checked."""
    output = execution.stdout + execution.stderr
    summary = _SUMMARY.search(output)
    if not summary or "Internal Sanitizer" in output:
        return None
    said = _SAID.findall(output)
    return "" if summary[1] == "0" else f"compute-sanitizer: {said[0]}"


def only_warns_of_races(execution: Execution) -> bool:
    """Racecheck warns where the threads of one warp share memory with no __syncwarp."""
    return bool(_ONLY_WARNINGS.search(execution.stdout + execution.stderr))


def first_finding(runs: Iterable[Execution]) -> str | None:
    """As `read_finding`, for the runs under several tools."""
    finding = None
    for run in runs:
        if (finding := read_finding(run)) != "":
            break
    return finding


def sanitized_runs(build: Build, seconds: float) -> Iterator[Execution]:
    """One for each tool that applies; none with no program, or where no sanitizer works."""
    for tool in tools_for(build.subject):
        if build.can_run and (command := tool_command(tool, build.subject, build.compiler)):
            yield build.run(SLOWDOWN * seconds, *one_queue(build.subject), *command)


def tool_command(tool: str, subject: Subject, compiler: Compiler) -> tuple[str, ...]:
    """A command's prefix; empty where no sanitizer works."""
    sanitizer = _working_sanitizer(gpu_canary(subject), compiler)
    return (sanitizer, *options(tool)) if sanitizer else ()


def options(tool: str) -> tuple[str, ...]:
    return "--tool", tool, "--report-api-errors", "no"


@once
def _working_sanitizer(canary: Subject, compiler: Compiler) -> str | None:
    """One that cannot work on this machine reports errors in every program."""
    with building_canary(canary, compiler) as build:
        for sanitizer in find_tools(PROGRAM, compiler.toolkit) if build.can_run else ():
            if is_clean(build.run(CANARY_SECONDS, *ONE_QUEUE, sanitizer)):
                return sanitizer
    return None


def is_clean(run: Execution) -> bool:
    return run.status == 0 and read_finding(run) == ""


def read_host_finding(run: Execution) -> str | None:
    """As `read_finding`, under AddressSanitizer and UndefinedBehaviorSanitizer."""
    if finding := _HOST_FINDING.search(run.stderr):
        return f"the host's sanitizers: {finding[0]}"
    return None if run.status in (None, 127) or "Sanitizer" in run.stderr else ""
