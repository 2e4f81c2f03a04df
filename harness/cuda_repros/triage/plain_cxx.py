"""Reads CUDA source as plain C++, with the host compiler as a second opinion on its validity."""

import re
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import run_capped
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import SOURCE, Staging, Trial

_LANGUAGE = ("-D", "-U", "-I", "-isystem", "-include", "-std")
_HEADERS = ("cuda_runtime.h", "device_launch_parameters.h", "cmath", "cstring", "new")
_LAUNCH = re.compile(r"(?<!operator)<<<[^;]*?>>>")
_NVCC_ERROR = re.compile(r"^(.+?)(?:\((\d+)\)|:(\d+):\d+): (?:\w+ )?error", re.MULTILINE)
_HOST_ERROR = re.compile(r"^(.+?):(\d+):\d+: error: (.*)", re.MULTILINE)
# The host compiler knows no device intrinsics, so these alone say nothing against the code.
_UNKNOWN_NAME = re.compile(
    r"'(\w+)' (?:was not declared|has not been declared|does not name a type|is not a member)"
    r"|no arguments to '(\w+)'|(?:undeclared identifier|unknown type name) '(\w+)'"
)


def host_errors(subject: Subject, compiler: Compiler) -> list[tuple[str, int, str]]:
    """The file, line and message of each error."""
    text = _LAUNCH.sub(lambda launch: "\n" * launch[0].count("\n"), subject.text)
    with scratch_folder() as scratch:
        staging = Staging(Path(scratch), subject.with_text(text))
        *flags, _, beside = staging.arguments(subject.flags)
        command = [str(compiler.host.path), "-x", "c++", "-fsyntax-only", "-w", beside]
        for option in nvcc.options_in(flags):
            if (name := nvcc.name_of(option).replace("--std", "-std")) in _LANGUAGE:
                command.append(("-std=" if name == "-std" else name) + nvcc.value_of(option))
        command += (f"-isystem{folder}" for folder in compiler.toolkit.include_folders)
        command += (f"-isystem{folder}/cccl" for folder in compiler.toolkit.include_folders)
        command += (f"-include{header}" for header in _HEADERS)
        output = run_capped([*command, "-D__launch_bounds__(...)=", SOURCE], Path(scratch)).output
    found = _HOST_ERROR.findall(staging.restore(output))
    return [(file, int(line), message) for file, line, message in found]


def first_place(output: str) -> tuple[str, int] | None:
    """The file and line of a compiler's first error."""
    first = _NVCC_ERROR.search(output)
    return (first[1], int(first[2] or first[3])) if first else None


def shared_rejection(subject: Subject, compiler: Compiler, failure: Trial) -> str:
    """The host compiler's own error on the line that nvcc rejects first, if it has one."""
    first = first_place(failure.output)
    if not first:
        return ""
    if any(map(Path(first[0]).resolve().is_relative_to, compiler.toolkit.include_folders)):
        return ""  # The toolkit's own header clashes with the host's.
    place = (Path(first[0]).name, first[1])
    for file, line, message in host_errors(subject, compiler):
        unknown = _UNKNOWN_NAME.search(message)
        name = unknown and next(filter(None, unknown.groups()))
        nvcc_agrees = re.search(rf'"{name}" is undefined|no member "{name}"', failure.signature)
        if (Path(file).name, line) == place and (not unknown or nvcc_agrees):
            return f"{compiler.host.name} rejects {place[0]}:{line} too: {message}"
    return ""


def objections(subject: Subject, compiler: Compiler) -> set[str]:
    """The kinds of error that the host compiler finds, apart from names that it cannot know."""
    messages = (message for _, _, message in host_errors(subject, compiler))
    return {re.sub(r"'[^']*'", "_", text) for text in messages if not _UNKNOWN_NAME.search(text)}
