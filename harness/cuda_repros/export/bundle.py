"""Writes a bug report as repro.cu, run.sh and report.md, after checking them in a clean folder."""

import contextlib
import io
import os
import platform
import re
import resource
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cuda_repros.engine.launch import run_environment
from cuda_repros.engine.native import harness_program, probe_machine
from cuda_repros.engine.programs import confined
from cuda_repros.export.bug_report import BugReport
from cuda_repros.export.host_programs import host_of
from cuda_repros.export.listings import device_listings
from cuda_repros.export.ptx_privacy import has_debug_data
from cuda_repros.export.rendering import render
from cuda_repros.export.script import (
    command_for_reader,
    libraries_of,
    runnable_files,
    variables_for,
)
from cuda_repros.export.writing import mode_of, write_new
from cuda_repros.model import flags as nvcc
from cuda_repros.model.compilers import NVCC
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import Finished, run_capped
from cuda_repros.system.redaction import Redactor, without_owner
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.hosts import NO_HOST
from cuda_repros.toolchain.toolkit import ask
from cuda_repros.triage.subject import encoded

ARCHIVE = "report.tar.gz"
_INLINE_LINES = 200
_SHOWN_OUTPUT_LINES = 40


@dataclass
class Exported:
    files: list[str]
    shows_bug: bool | None  # None where this machine cannot tell.
    good_passes: bool | None
    caveats: list[str]
    contradicted: bool  # The check gave the opposite of what the report claims.
    names_left: list[str]  # FILE:LINE, or FILE for its own name.
    compiler: str
    variables: dict[str, str]  # With these, run.sh finds that compiler on this machine.
    unread: list[str]  # Files that were not searched for names.


@dataclass
class _Check:
    """How run.sh ended on the bad and the good configuration; None for one that was not run."""

    bad: Finished | None = None
    good: Finished | None = None

    @property
    def shows_bug(self) -> bool | None:
        return self.bad.status == 1 if self.bad and self.bad.status in (0, 1) else None

    @property
    def good_passes(self) -> bool | None:
        return self.good.status == 0 if self.good and self.good.status in (0, 1) else None

    def symptom(self, redactor: Redactor) -> object:
        """Any error makes run.sh exit 1, so its words count too. Numbers vary between runs."""
        said = redactor.without_names(self.bad.output if self.bad else "")
        return self.shows_bug, self.good_passes, sorted(re.findall(r"\b[^\W\d]+\b", said))


def export(report: BugReport, folder: Path) -> Exported:
    redactor = Redactor(source="\n".join([*report.files.values(), *report.flags]))
    given = report.with_paths_apart()
    environment = _environment(given)
    # Our own `main` is built even so, unless that takes the download of a library.
    is_worth_building = given.own_main and not libraries_of(given)
    can_run = is_worth_building or not given.needs_gpu or "GPU" in environment
    if can_run and given.start:
        given = _with_needed_input(given, redactor)
    anonymous = given.redacted(redactor.without_names, redactor.without_names)
    bug = given.redacted(redactor.without_names, redactor.without_homes)
    check = _check(bug, given) if can_run else _Check()
    if check.shows_bug and anonymous != bug:
        retried = _check(anonymous, given)
        if retried.symptom(redactor) == check.symptom(redactor):
            bug, check = anonymous, retried

    files = runnable_files(bug)
    names_left = _names_left(files, runnable_files(anonymous), redactor)
    caveats = [*bug.caveats, *_caveats_of(check, bug, redactor)]
    if check.bad and not check.shows_bug and bug != given.redacted(redactor.without_names, str):
        caveats.append("A home folder in the code or the flags became ~, which may be the cause.")
    actual = check.bad.output if check.bad and check.shows_bug else ""
    variables = variables_for(given, given.compiler) if can_run else {}
    repeats = bool(actual) and _try(bug, given.compiler, variables).status == 1
    with _folder_with(bug) as scratch:
        listings = device_listings(replace(bug, paths=given.paths), scratch, redactor)
    attached = {n: text for n, text in listings.items() if text.count("\n") > _INLINE_LINES}
    files |= {f"repro.{name.lower()}": text for name, text in attached.items()}
    files["report.md"] = render(
        "report.md",
        bug=bug,
        host=host_of(bug.compiler),
        command=command_for_reader(bug, bug.flags),
        control=None if bug.control is None else command_for_reader(bug, bug.control),
        caveats=caveats,
        actual="\n".join(redactor.without_names(actual).splitlines()[:_SHOWN_OUTPUT_LINES]),
        repeats=repeats,
        environment=environment,
        listings=listings,
        inline_lines=_INLINE_LINES,
    )
    contents = {name: encoded(text) for name, text in files.items()} | bug.data
    write_new(folder, contents | {ARCHIVE: _archive(contents)})
    shows, passes = check.shows_bug, check.good_passes
    is_surprise = None not in (shows, bug.should_fail) and shows != bug.should_fail
    return Exported(
        files=[*contents, ARCHIVE],
        shows_bug=shows,
        good_passes=passes,
        caveats=caveats,
        contradicted=is_surprise or passes is False,
        names_left=names_left,
        compiler=bug.compiler.title,
        variables=variables | _host_variable(bug.compiler),
        unread=[*bug.data, *(name for name, text in bug.files.items() if has_debug_data(text))],
    )


def _with_needed_input(bug: BugReport, redactor: Redactor) -> BugReport:
    """A file can be taken for input only because a string in the code spells its name."""
    data = {name: content for name, content in bug.data.items() if not name.startswith("input/")}
    bare = replace(bug, data=data, start="", folders=[])
    without = _check(bare, bare)
    if not (without.shows_bug and without.good_passes):
        return bug
    return bare if without.symptom(redactor) == _check(bug, bug).symptom(redactor) else bug


def _names_left(files: dict[str, str], anonymous: dict[str, str], redactor: Redactor) -> list[str]:
    places = [name for name in files if redactor.without_names(name) != name]
    for name, text in files.items():
        lines = enumerate(zip(text.split("\n"), anonymous[name].split("\n"), strict=True), start=1)
        places += (f"{name}:{number}" for number, (kept, clean) in lines if kept != clean)
    return places


def _check(bug: BugReport, given: BugReport) -> _Check:
    """`given` is the same report before it was redacted."""
    variables = variables_for(given, bug.compiler)
    check = _Check(bad=_try(bug, bug.compiler, variables))
    if bug.control is not None:
        check.good = _try(bug, bug.compiler, variables, "control")
    elif good := bug.good_compiler:
        # The script looks for the bad side's host compiler, which this toolkit may refuse.
        check.good = _try(bug, good, variables_for(given, good) | _host_variable(good))
    return check


def _host_variable(compiler: Compiler) -> dict[str, str]:
    return {"NVCC_CCBIN": str(compiler.host.path)} if compiler.name == NVCC else {}


def _caveats_of(check: _Check, bug: BugReport, redactor: Redactor) -> list[str]:
    caveats = []
    if check.shows_bug is None:
        said = redactor.without_names(check.bad.output) if check.bad else "this machine has no GPU"
        why = said.strip().rpartition("\n")[2].removeprefix("cannot tell: ")
        caveats.append(f"Not checked here ({why}). Run run.sh before you file this.")
    elif not check.shows_bug:
        caveats.append(f"The bug did not show here, with {bug.compiler.title}.")
    if check.good_passes is False:
        caveats.append("The configuration that should pass failed here too.")
    elif check.good_passes is None and check.shows_bug is not None:
        caveats.append("No configuration that passes was checked here.")
    return caveats


def _try(
    bug: BugReport, compiler: Compiler, variables: dict[str, str], *arguments: str
) -> Finished:
    """As its reader would: the script gets the compilers' places, and must find the flags."""
    own = run_environment()
    env = {name: value for name, value in own.items() if name.startswith("CUDA_VIS")}
    hosts = [] if compiler.host is NO_HOST else [str(compiler.host.path.parent)]
    env["PATH"] = os.pathsep.join([own["PATH"], *hosts])
    # The CUDA driver reserves far more address space than a compiler may use.
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    command = confined("prlimit", f"--as={most}:", "./run.sh", *arguments)
    with _folder_with(bug) as folder:
        env["TMPDIR"] = str(folder)
        return run_capped(command, folder, cpu_seconds=3600, env=env | variables)


@contextlib.contextmanager
def _folder_with(bug: BugReport) -> Iterator[Path]:
    files = {name: encoded(text) for name, text in runnable_files(bug).items()}
    with scratch_folder() as scratch:
        write_new(Path(scratch), files | bug.data)
        yield Path(scratch)


def _archive(contents: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in contents.items():
            entry = tarfile.TarInfo(f"report/{name}")
            entry.size, entry.mode = len(content), mode_of(name) & 0o755
            entry.mtime = int(time.time())
            archive.addfile(without_owner(entry), io.BytesIO(content))
    return packed.getvalue()


def _environment(bug: BugReport) -> dict[str, str]:
    host, environment = bug.compiler.host, {"Compiler": bug.compiler.title}
    if host is not NO_HOST:
        environment["Host compiler"] = f"{host.family} {host.version}"
        environment["Headers of glibc"] = _glibc_of(bug)
    environment |= {
        "OS": platform.freedesktop_os_release().get("PRETTY_NAME", "Linux"),
        "Kernel": f"{os.uname().release} {os.uname().machine}",
    }
    if (bug.is_program or bug.compiles_in_driver) and (
        machine := probe_machine(harness_program())
    ).gpus:
        environment["GPU"] = f"{machine.gpus[0].name} ({machine.gpus[0].target})"
        environment["Driver"] = f"{machine.driver.release} (CUDA {machine.driver.cuda})"
    return environment


def _glibc_of(bug: BugReport) -> str:
    folders = nvcc.only(bug.flags_here, ("-isystem", "-I"))
    macros = ("-xc++", "-E", "-dM", "-include", "features.h", "/dev/null")
    minor = re.search(
        r"__GLIBC_MINOR__ (\d+)", ask(bug.compiler.host.path, *folders, *macros).stdout
    )
    return f"2.{minor[1]}" if minor else "none"
