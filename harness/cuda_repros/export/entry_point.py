"""Turns a user's `main` into a function that a repro's test calls, with the program's input."""

import json
import re

from cuda_repros.export.rendering import render
from cuda_repros.source.tokens import without_comments
from cuda_repros.system.errors import UserError
from cuda_repros.triage.invocation import Invocation

FOLDER_VARIABLE = "REPRO_FOLDER"
INPUT_HEADER = "input.h"
MOST_INPUT_BYTES = 1 << 20
_QUOTED = re.compile(r"\"(\\.|[^\"\n])*\"|'(\\.|[^'\n])'")
_BYTES_PER_LINE = 24


def has_files(invocation: Invocation) -> bool:
    return bool(invocation.files or invocation.stdin)


def main_as_entry_point(source: str, invocation: Invocation) -> str:
    """Only `main` may end without a return, so the renamed function gets one."""
    code = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), without_comments(source))
    head = re.search(r"\bmain(\s*\(([^)]*)\)[^{;]*)\{", code)
    end = head and _closing_brace(code, head.end())
    if not head or not end:
        raise UserError('cannot find where `main` ends; make it an extern "C" function by hand')
    include, call = "", "  return program();\n"
    if "," in head[2]:
        char = "const char" if re.search(r"const\s+char|char\s+const", head[2]) else "char"
        words = dict(enumerate(("repro", *invocation.arguments)))
        call = "".join(
            f"  {char} word{n}[] = {_string(word.encode())};\n" for n, word in words.items()
        )
        call += f"  {char}* arguments[] = {{{''.join(f'word{n}, ' for n in words)}nullptr}};\n"
        call += f"  return program({len(words)}, arguments);\n"
    if has_files(invocation):
        include, call = f'#include "{INPUT_HEADER}"\n', f"  set_up_input();\n{call}"
    renamed = f"{source[: head.start()]}program{source[head.start(1) : end]}  return 0;\n"
    return f'{renamed}{source[end:]}\n{include}extern "C" int run_program() {{\n{call}}}\n'


def input_header(invocation: Invocation) -> str:
    """A pack holds no files of a repro's, so they are compiled into it."""
    start, paths = invocation.layout()
    files = [path for path in (*paths.values(), invocation.stdin) if path and path.is_file()]
    if sum(path.stat().st_size for path in files) > MOST_INPUT_BYTES:
        raise UserError(
            f"a repro can hold {MOST_INPUT_BYTES >> 20} MiB of input; cut it down first"
        )
    folders = {str(one) for name in (*paths, f"{start}/.") for one in _folders_above(name)}
    folders |= {name for name, path in paths.items() if path.is_dir()}
    return render(
        "input.h",
        variable=FOLDER_VARIABLE,
        folders=[_string(name.encode()) for name in sorted(folders)],
        files={
            _string(name.encode()): _lines(path.read_bytes())
            for name, path in paths.items()
            if path.is_file()
        },
        stdin=_lines(invocation.stdin.read_bytes()) if invocation.stdin else "",
        start=json.dumps(start or "."),
    )


def _folders_above(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts)) if parts[0]]


def _string(content: bytes) -> str:
    plain = (chr(c) if 32 <= c < 127 and chr(c) not in '"\\?' else f"\\{c:03o}" for c in content)
    return f'"{"".join(plain)}"'


def _lines(content: bytes) -> str:
    starts = range(0, len(content) or 1, _BYTES_PER_LINE)
    return "\n      ".join(_string(content[at : at + _BYTES_PER_LINE]) for at in starts)


def _closing_brace(code: str, inside: int) -> int | None:
    depth = 1
    for brace in re.compile("[{}]").finditer(code, inside):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
    return None
