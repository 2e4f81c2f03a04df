"""Tells a fault of the toolchain from one of the file, or of the way in which it was given."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import NVCC, NVJITLINK, NVRTC, PTXAS
from cuda_repros.source.tokens import without_comments
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.clang import FRONT_END
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.libraries import library_linked_as
from cuda_repros.toolchain.supplies import linked_names
from cuda_repros.triage.findings import Sweep
from cuda_repros.triage.plain_cxx import first_place, shared_rejection
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import Trial

_FINDING_HEADERS = (*nvcc.STANDARD, *nvcc.INCLUDE_FOLDER, "-isystem")
LIBRARY_OR_FILE = (
    "It fails with every toolkit and flag that was tried. No flag changes a library's own code, "
    "so the fault is the library's or the file's."
)
# What nvcc says of a function with no annotation, of a type that its own headers declare too, and
# of an option of NVRTC's.
_ONLY_NVRTC_TAKES = re.compile(
    r"calling a __host__ function.* from a __(global|device)__|is undefined in device code"
    r"|(invalid redeclaration of type name|conflicting declaration|typedef redefinition).*\w_t\b"
    r"|Unknown option '--?(default-device|device-as-default|device-int128|minimal|no-source)"
)
_HOST_CODE = re.compile(r"<<<|#\s*include\s*<(?!cuda|cooperative_groups|mma)|\bcuda[A-Z]\w+\s*\(")
# The host compiler's second opinion stops after parsing, and gives no warnings.
_PAST_PARSING = re.compile(
    r"internal compiler error|-Werror|Assembler messages|inlining failed|impossible constraint"
)


def meant_for_nvrtc(subject: Subject, complaint: str) -> str:
    """A hint, where nvcc rejects what looks like a string from a program that compiles kernels."""
    if subject.compiler != NVCC or not _ONLY_NVRTC_TAKES.search(complaint):
        return ""
    if subject.has_main or _HOST_CODE.search(subject.code):
        return ""
    return (
        "This looks like source for NVRTC, which includes no host headers and can take every "
        "function for a device function. If so, use: --compiler nvrtc -- -default-device"
    )


def misuse_of_compiler(subject: Subject, failure: Trial) -> str:
    """A hint, where the file was written for another compiler or for other flags."""
    if (
        subject.compiler in (NVRTC, NVJITLINK)
        and "host functions are not allowed" in failure.output
    ):
        if subject.has_main:
            return "NVRTC compiles only device code. For a program that calls it, use -- -lnvrtc"
        return "If your program gives NVRTC -default-device, add that after `--`."
    if subject.compiler == PTXAS and "Unresolved extern" in failure.signature:
        return "It needs linking. Add -c after `--`, or use --compiler nvjitlink with the rest."
    return meant_for_nvrtc(subject, failure.signature)


def compiles_no_kernel(subject: Subject) -> str:
    """Programs such as CuPy name the instances of a template in a call, and not in the source."""
    if subject.compiler not in (NVRTC, NVJITLINK) or subject.language == "ptx":
        return ""
    kernels = [s for s in re.split(r"[;{}]", without_comments(subject.text)) if "__global__" in s]
    if not kernels or not all(re.search(r"\btemplate\s*<(?!\s*>)", one) for one in kernels):
        return ""
    return (
        "Its kernels are all templates, so no code was made for them. Instantiate those that your "
        "program names, as in: template __global__ void k<float>(float*);"
    )


def fails_with_any_file(compiler: Compiler, subject: Subject, failure: Trial) -> str:
    """As where the toolkit's headers clash with the host's."""
    place = first_place(failure.output)
    if not place or Path(place[0]) in (subject.path, *subject.headers):
        return ""
    canary = compiler.try_canary(Cache(), nvcc.only(subject.flags, _FINDING_HEADERS))
    if not Trial(canary).fails_like(failure):
        return ""
    return "A trivial file fails in the same way, so nothing in this one causes it."


def involves_the_host(subject: Subject, failure: Trial) -> bool:
    """It is the host compiler that fails, or one of its headers or the C library's."""
    place = first_place(failure.output)
    is_foreign = place and Path(place[0]) not in (subject.path, *subject.headers)
    in_host_header = place and is_foreign and re.search(r"/(gcc|c\+\+|clang|bits)/", place[0])
    return failure.stage == "host-compiler" or bool(in_host_header)


def ask_the_host(subject: Subject, compiler: Compiler, failure: Trial, result: Sweep) -> None:
    """Adds the host compiler's opinion of the line that was rejected."""
    if subject.compiler != NVCC:
        return
    place = first_place(failure.output)
    host_only = [path for path in nvcc.inputs_in(subject.flags) if not path.endswith(".cu")]
    if place and place[0] in host_only and not nvcc.only(subject.flags, nvcc.LANGUAGE):
        result.own_fault.append(f"{compiler.host.name} alone compiles {place[0]}, and rejects it")
    elif said := shared_rejection(subject, compiler, failure):
        result.own_fault.append(said)
    elif failure.stage == "host-compiler" and place and not _PAST_PARSING.search(failure.output):
        result.at_fault = "front-end"
        result.notes.append(
            f"{compiler.host.name} does not reject that line of the source itself, so the front "
            "end probably rewrote it wrongly."
        )


def may_be_invalid(subject: Subject, failure: Trial) -> bool:
    """Whether this is how a compiler turns wrong code away."""
    if failure.build.signal or re.search("internal|assert.*at:", failure.signature, re.IGNORECASE):
        return False
    checking = ("preprocessor", "front-end", "nvlink", "host-linker", FRONT_END, NVJITLINK)
    return subject.language == "ptx" or failure.stage in checking


def links_a_toolkits_library(flags: Sequence[str]) -> bool:
    return any(map(library_linked_as, linked_names(flags)))


def lacking_input(subject: Subject) -> Iterator[str]:
    """What a program that fails everywhere may have wanted."""
    given, code = subject.invocation, subject.code
    if re.search(r"\bf?open\s*\(|fstream", code):
        yield "If it reads a file that no argument or string names, name that with --input."
    if not given.arguments and re.search(r"\bargv\s*\[\s*[^\s0\]]", code):
        yield "It was given no arguments; give them with --args."
    if not given.stdin and re.search(r"\b(stdin|cin|scanf|getchar)\b", code):
        yield "Its standard input was empty; give a file with --stdin."
