"""Gives a GCC of conda-forge's the headers of a newer glibc than conda-forge has."""

import platform
import shutil
import tempfile
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.environments import install_wheels
from cuda_repros.toolchain.toolkit import ask

NEWEST_SYSROOT = "2.39"
# Zig's own wheels carry glibc's headers, and install on every distribution.
_ZIG_WITH = {"2.41": "0.14.1", "2.42": "0.15.2"}
GLIBCS = tuple(_ZIG_WITH)
_MARK = "glibc-headers"
# A program may need more than this machine's glibc has, so it runs on the sysroot's.
_OWN_LOADER = (
    "*link:\n+ %{{!shared:%{{!static:%{{!r:--dynamic-linker=%R/lib64/{loader} "
    "--disable-new-dtags -rpath=%R/lib64}}}}}}\n\n"
)


def check_glibc(release: str) -> None:
    if release not in GLIBCS:
        raise UserError(f"glibc {release} cannot be installed; these can: {', '.join(GLIBCS)}")


def glibc_added_to(compiler: Path) -> str:
    mark = compiler.parent.parent / _MARK
    return mark.read_text() if mark.is_file() else ""


def add_glibc(release: str, prefix: Path, compiler: Path) -> None:
    sysroot = next(prefix.glob("*/sysroot"))
    headers = sysroot / "usr/include"
    with tempfile.TemporaryDirectory(dir=prefix) as zig:
        install_wheels([f"ziglang=={_ZIG_WITH[release]}"], Path(zig), alone=True)
        machine = platform.machine()
        for part in (
            "generic-glibc",
            f"{machine.partition('_')[0]}-linux-gnu",
            f"{machine}-linux-gnu",
        ):
            if (folder := Path(zig, "ziglang/lib/libc/include", part)).is_dir():
                shutil.copytree(folder, headers, copy_function=_replace, dirs_exist_ok=True)
    # Zig leaves this one line to its command line.
    features = headers / "features.h"
    minor = f"#define __GLIBC_MINOR__ {release.partition('.')[2]}\n"
    features.write_text(minor + features.read_text())
    loader = next(sysroot.glob("lib64/ld-linux*")).name
    specs = ask(compiler, "-dumpspecs").stdout + _OWN_LOADER.format(loader=loader)
    (next(prefix.glob("lib/gcc/*/*/libgcc.a")).parent / "specs").write_text(specs)
    (prefix / _MARK).write_text(release)


def _replace(source: str, target: str) -> None:
    """The old file is a hard link, which other environments share."""
    Path(target).unlink(missing_ok=True)
    shutil.copyfile(source, target)
