"""Writes a case as repro.cu, run.sh and report.md, after checking them in a clean folder."""

import io
import os
import platform
import shlex
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.engine.launch import run_environment
from cuda_repros.engine.native import harness_program, probe_machine
from cuda_repros.export.case import Case
from cuda_repros.export.listings import device_listings
from cuda_repros.export.privacy import without_names, without_paths
from cuda_repros.export.rendering import render
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder, write_atomically
from cuda_repros.system.processes import Finished, run_capped
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.subject import encoded

ARCHIVE = "report.tar.gz"
_INLINE_LINES = 200
_SHOWN_OUTPUT_LINES = 40
_RUNS = 2


@dataclass
class Exported:
    files: list[str]
    shows_bug: bool | None  # None where this machine cannot tell.
    good_passes: bool | None
    caveats: list[str]
    contradicted: bool  # The check gave the opposite of what the report claims.


def check_destination(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder")


def export(case: Case, folder: Path, *, own_main: bool) -> Exported:
    case.files = {name: without_names(text) for name, text in case.files.items()}
    files = case.files | {"run.sh": without_paths(render("run.sh", case=case, own_main=own_main))}
    if case.right_output is not None:
        files["wanted.txt"] = without_paths(case.right_output)
    environment = _environment(case)
    can_run = own_main or not case.needs_gpu or "GPU" in environment

    bad = [_try(files, case.compiler)] if can_run else []
    while bad and bad[0].status == 1 and len(bad) < _RUNS:
        bad.append(_try(files, case.compiler))
    good = None
    if can_run and case.control is not None:
        good = _try(files, case.compiler, "control")
    elif can_run and case.good_compiler:
        good = _try(files, case.good_compiler)
    result = _conclude(case, bad[0] if bad else None, good)

    with scratch_folder() as scratch:
        _write(files, Path(scratch))
        listings = {k: without_paths(v) for k, v in device_listings(case, Path(scratch)).items()}
    files |= {
        f"repro.{name.lower()}": text
        for name, text in listings.items()
        if text.count("\n") > _INLINE_LINES
    }
    actual = bad[0].output.splitlines()[:_SHOWN_OUTPUT_LINES] if result.shows_bug else []
    files["report.md"] = render(
        "report.md",
        case=case,
        caveats=result.caveats,
        actual="\n".join(actual),
        shown=sum(run.status == 1 for run in bad),
        runs=len(bad),
        environment=environment,
        listings=listings,
        inline_lines=_INLINE_LINES,
    )
    _write(files, folder)
    write_atomically(folder / ARCHIVE, _archive(files))
    result.files = [*files, ARCHIVE]
    return result


def _conclude(case: Case, bad: Finished | None, good: Finished | None) -> Exported:
    def told(run: Finished | None, status: int) -> bool | None:
        return run.status == status if run and run.status in (0, 1) else None

    shows, passes, version = told(bad, 1), told(good, 0), case.compiler.toolkit.version
    caveats = list(case.caveats)
    if shows is None:
        why = bad.output.strip().rpartition("\n")[2] if bad else "this machine has no GPU"
        caveats.append(f"Not checked here ({without_paths(why)}). Run run.sh before you file this.")
    elif not shows:
        caveats.append(f"The bug did not show here, with nvcc {version}.")
    if passes is False:
        caveats.append("The configuration that should pass failed here too.")
    elif passes is None and shows is not None:
        caveats.append("No configuration that passes was checked here.")
    contradicted = passes is False or (
        None not in (shows, case.should_fail) and shows != case.should_fail
    )
    return Exported([], shows, passes, caveats, contradicted)


def _try(files: dict[str, str], compiler: Compiler, *arguments: str) -> Finished:
    with scratch_folder() as scratch:
        folder = Path(scratch)
        _write(files, folder)
        nvcc = f'#!/bin/sh\nexec {shlex.join(compiler.command)} "$@"\n'
        write_atomically(folder / ".nvcc", nvcc.encode(), executable=True)
        env = {
            k: v for k, v in run_environment().items() if k == "PATH" or k.startswith("CUDA_VIS")
        }
        # The CUDA driver reserves far more address space than a compiler may use.
        command = ["prlimit", "--as=unlimited:", "./run.sh", *arguments]
        return run_capped(command, folder, cpu_seconds=3600, env=env | {"NVCC": "./.nvcc"})


def _write(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, encoded(text), executable=name == "run.sh")


def _archive(files: dict[str, str]) -> bytes:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"report/{name}")
            entry.size, entry.mode = len(encoded(text)), 0o755 if name == "run.sh" else 0o644
            entry.mtime = int(time.time())
            archive.addfile(entry, io.BytesIO(encoded(text)))
    return content.getvalue()


def _environment(case: Case) -> dict[str, str]:
    host = case.compiler.host
    environment = {
        "nvcc": case.compiler.toolkit.version,
        "Host compiler": f"{host.name.partition('-')[0]} {host.version}",
        "OS": platform.freedesktop_os_release().get("PRETTY_NAME", "Linux"),
        "Kernel": f"{os.uname().release} {os.uname().machine}",
    }
    if case.is_program and (machine := probe_machine(harness_program())).gpus:
        environment["GPU"] = f"{machine.gpus[0].name} ({machine.gpus[0].target})"
        environment["Driver"] = f"{machine.driver.release} (CUDA {machine.driver.cuda})"
    return environment
