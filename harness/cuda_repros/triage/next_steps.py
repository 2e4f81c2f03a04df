"""Commands for the user to paste."""

import contextlib
import itertools
import shlex
from collections.abc import Sequence
from pathlib import Path

from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.choosing import resolve_release
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.subject import Subject


def reduce_command(
    subject: Subject, bad: Compiler, good: Compiler | None, control: Sequence[str] = ()
) -> list[str]:
    output = unused_path(Path(f"small-{subject.path.stem}.cu"))
    words = ["cuda-repros", "reduce", str(subject.path), "-o", str(output)]
    words += ["--toolkit", wish_for(bad)]
    words += ["--good", wish_for(good)] if good and good is not bad else []
    words += [f"--control={shlex.join(control)}"] if control else []
    words += ["--compiler", subject.compiler] if subject.compiler != "nvcc" else []
    words += ["--host", subject.host] if subject.host else []
    return [*words, "--", *subject.flags]


def wish_for(compiler: Compiler) -> str:
    """Its toolkit's version, unless that names another installation or none."""
    toolkit = compiler.toolkit
    with contextlib.suppress(UserError):
        if resolve_release(compiler.name, toolkit.version).location == toolkit.location:
            return toolkit.version
    return str(toolkit.location)


def unused_path(wanted: Path) -> Path:
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
    paths = itertools.chain([wanted], numbered)
    return next(path for path in paths if not (path.exists() or path.is_symlink()))
