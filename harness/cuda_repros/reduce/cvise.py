"""Runs C-Vise with a test script that asks this process, which remembers every answer."""

import contextlib
import os
import re
import select
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import msgspec

from cuda_repros.reduce.search import Search, size_of
from cuda_repros.system.files import own_folder

PROGRAM = "cvise"
_CANDIDATE = "candidate.cpp"  # Its clang passes refuse the suffix .cu.
_TEST = """\
#!/bin/sh
folder={folder}
cp {candidate} "$folder/question.$$" && mkfifo "$folder/answer.$$" || exit 2
exec 3<>"$folder/answer.$$"
echo $$ >"$folder/questions"
read -r status <&3
exit "$status"
"""
# What the structural passes cannot do. None renames, so the result stays readable.
_CLANG_PASSES = (
    "replace-simple-typedef",
    "instantiate-template-param",
    "reduce-class-template-param",
    "class-template-to-class",
    "merge-base-class",
    "remove-unused-outer-class",
    "empty-struct-to-int",
    "simplify-struct",
    "return-void",
)
_TOKEN_PASSES = (
    ("balanced", "angles"),
    ("balanced", "parens-inside"),
    ("balanced", "parens-only"),
    ("clex", "rm-toks-1"),
)
# C-Vise opens a socket under TMPDIR, and hands the script's path to a shell.
_USABLE_FOLDER = re.compile(r"[\w./-]{1,55}")


def run_cvise(search: Search, *, by_tokens: bool) -> str:
    """Returns what went wrong with C-Vise itself, if anything."""
    passes = [*(("clang", name) for name in _CLANG_PASSES), *(_TOKEN_PASSES if by_tokens else ())]
    group = {"first": [{"pass": kind, "arg": arg} for kind, arg in passes], "main": [], "last": []}
    cache = str(own_folder())
    parent = cache if _USABLE_FOLDER.fullmatch(cache) else "/tmp"
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        (folder / _CANDIDATE).write_bytes(search.text.encode(errors="replace"))
        (folder / "passes.json").write_bytes(msgspec.json.encode(group))
        (folder / "test.sh").write_text(
            _TEST.format(folder=shlex.quote(scratch), candidate=_CANDIDATE)
        )
        (folder / "test.sh").chmod(0o700)
        os.mkfifo(folder / "questions")
        status = _serve(search, folder)
        said = (folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
        return f"C-Vise ended with status {status}: {said}" if status else ""


def _serve(search: Search, folder: Path) -> int:
    options = ["--tidy", "--skip-key-off", "--shaddap", "--skip-interestingness-test-check"]
    options += ["--n", str(search.jobs), "--timeout", "86400", "--pass-group-file", "passes.json"]
    with (
        (folder / "log").open("wb") as log,
        (folder / "questions").open("r+b", buffering=0) as questions,
        subprocess.Popen(
            [PROGRAM, *options, "./test.sh", _CANDIDATE],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        ) as cvise,
    ):
        try:
            while cvise.poll() is None:
                if select.select([questions], [], [], 0.1)[0]:
                    _answer(search, folder, questions.read(1 << 16).decode().split())
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(cvise.pid, signal.SIGKILL)
    return cvise.returncode


def _answer(search: Search, folder: Path, askers: list[str]) -> None:
    questions = [folder / f"question.{asker}" for asker in askers]
    texts = [question.read_bytes().decode(errors="surrogateescape") for question in questions]
    for asker, text, passes in zip(askers, texts, search.test(texts), strict=True):
        if passes and size_of(text) < size_of(search.text):
            passes = search.accept(text)
        # C-Vise kills the tests that it no longer needs.
        with contextlib.suppress(OSError):
            answer = os.open(folder / f"answer.{asker}", os.O_WRONLY | os.O_NONBLOCK)
            with os.fdopen(answer, "wb", buffering=0) as pipe:
                pipe.write(b"0\n" if passes else b"1\n")
        for leftover in (f"answer.{asker}", f"question.{asker}"):
            (folder / leftover).unlink()
