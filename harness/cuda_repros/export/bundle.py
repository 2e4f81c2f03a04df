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
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.engine.launch import run_environment
from cuda_repros.engine.native import harness_program, probe_machine
from cuda_repros.engine.programs import confined
from cuda_repros.export.bug_report import BugReport
from cuda_repros.export.host_programs import host_of
from cuda_repros.export.listings import device_listings
from cuda_repros.export.rendering import render
from cuda_repros.export.writing import mode_of, write_new
from cuda_repros.system.files import scratch_folder
from cuda_repros.system.processes import Finished, run_capped
from cuda_repros.system.redaction import Redactor, without_owner
from cuda_repros.toolchain.compiler import Compiler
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


def export(given: BugReport, folder: Path) -> Exported:
    redactor = Redactor(source="\n".join([*given.files.values(), *given.flags]))
    environment = _environment(given)
    anonymous = given.redacted(redactor.without_names, redactor.without_names)
    bug = given.redacted(redactor.without_names, redactor.without_homes)
    can_run = bug.own_main or not bug.needs_gpu or "GPU" in environment
    check = _check(bug) if can_run else _Check()
    if check.shows_bug and anonymous != bug:
        retried = _check(anonymous)
        if retried.symptom(redactor) == check.symptom(redactor):
            bug, check = anonymous, retried

    files = _runnable_files(bug)
    names_left = _names_left(files, _runnable_files(anonymous), redactor)
    caveats = [*bug.caveats, *_caveats_of(check, bug, redactor)]
    if check.bad and not check.shows_bug and bug != given.redacted(redactor.without_names, str):
        caveats.append("A home folder in the code or the flags became ~, which may be the cause.")
    actual = check.bad.output if check.bad and check.shows_bug else ""
    repeats = bool(actual) and _try(files, bug.compiler).status == 1
    with _folder_with(files) as scratch:
        listings = device_listings(bug, scratch, redactor)
    attached = {n: text for n, text in listings.items() if text.count("\n") > _INLINE_LINES}
    files |= {f"repro.{name.lower()}": text for name, text in attached.items()}
    files["report.md"] = render(
        "report.md",
        bug=bug,
        host=host_of(bug.compiler),
        caveats=caveats,
        actual="\n".join(redactor.without_names(actual).splitlines()[:_SHOWN_OUTPUT_LINES]),
        repeats=repeats,
        environment=environment,
        listings=listings,
        inline_lines=_INLINE_LINES,
    )
    contents = {name: encoded(text) for name, text in files.items()}
    write_new(folder, contents | {ARCHIVE: _archive(contents)})
    shows, passes = check.shows_bug, check.good_passes
    is_surprise = None not in (shows, bug.should_fail) and shows != bug.should_fail
    return Exported(
        [*files, ARCHIVE], shows, passes, caveats, is_surprise or passes is False, names_left
    )


def _runnable_files(bug: BugReport) -> dict[str, str]:
    files = bug.files | {"run.sh": render("run.sh", bug=bug, host=host_of(bug.compiler))}
    if bug.right_output is not None:
        files["wanted.txt"] = bug.right_output
    return files


def _names_left(files: dict[str, str], anonymous: dict[str, str], redactor: Redactor) -> list[str]:
    places = [name for name in files if redactor.without_names(name) != name]
    for name, text in files.items():
        lines = enumerate(zip(text.split("\n"), anonymous[name].split("\n"), strict=True), start=1)
        places += (f"{name}:{number}" for number, (kept, clean) in lines if kept != clean)
    return places


def _check(bug: BugReport) -> _Check:
    files = _runnable_files(bug)
    check = _Check(bad=_try(files, bug.compiler))
    if bug.control is not None:
        check.good = _try(files, bug.compiler, "control")
    elif bug.good_compiler:
        # The script looks for the bad side's host compiler, which this toolkit may refuse.
        check.good = _try(files, bug.good_compiler, host=bug.good_compiler.host.path)
    return check


def _caveats_of(check: _Check, bug: BugReport, redactor: Redactor) -> list[str]:
    caveats = []
    if check.shows_bug is None:
        said = redactor.without_names(check.bad.output) if check.bad else "this machine has no GPU"
        why = said.strip().rpartition("\n")[2]
        caveats.append(f"Not checked here ({why}). Run run.sh before you file this.")
    elif not check.shows_bug:
        caveats.append(f"The bug did not show here, with nvcc {bug.compiler.toolkit.version}.")
    if check.good_passes is False:
        caveats.append("The configuration that should pass failed here too.")
    elif check.good_passes is None and check.shows_bug is not None:
        caveats.append("No configuration that passes was checked here.")
    return caveats


def _try(
    files: dict[str, str], compiler: Compiler, *arguments: str, host: Path | None = None
) -> Finished:
    """As its reader would: the script gets the compilers' places, and must find the flags."""
    own = run_environment()
    env = {name: value for name, value in own.items() if name.startswith("CUDA_VIS")}
    env["PATH"] = os.pathsep.join([own["PATH"], str(compiler.host.path.parent)])
    env |= {"NVCC": str(compiler.toolkit.location), "NVCC_CCBIN": str(host or "")}
    # The CUDA driver reserves far more address space than a compiler may use.
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    command = confined("prlimit", f"--as={most}:", "./run.sh", *arguments)
    with _folder_with(files) as folder:
        return run_capped(
            command, folder, cpu_seconds=3600, env={k: v for k, v in env.items() if v}
        )


@contextlib.contextmanager
def _folder_with(files: dict[str, str]) -> Iterator[Path]:
    with scratch_folder() as scratch:
        write_new(Path(scratch), {name: encoded(text) for name, text in files.items()})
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
    host = bug.compiler.host
    environment = {
        "nvcc": bug.compiler.toolkit.version,
        "Host compiler": f"{host.name.partition('-')[0]} {host.version}",
        "OS": platform.freedesktop_os_release().get("PRETTY_NAME", "Linux"),
        "Kernel": f"{os.uname().release} {os.uname().machine}",
    }
    if bug.is_program and (machine := probe_machine(harness_program())).gpus:
        environment["GPU"] = f"{machine.gpus[0].name} ({machine.gpus[0].target})"
        environment["Driver"] = f"{machine.driver.release} (CUDA {machine.driver.cuda})"
    return environment
