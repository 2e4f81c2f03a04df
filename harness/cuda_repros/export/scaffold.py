"""`new`: the three files of a repro, from a template or from a user's file."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import tomlkit

from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.export.of_file import FailingFile
from cuda_repros.export.writing import check_destination, write_new
from cuda_repros.model import flags as nvcc
from cuda_repros.model.catalogue import FOUND_HERE, NAME, Stage, find_repros
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.source.literals import as_pattern
from cuda_repros.source.tokens import without_comments
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA
from cuda_repros.triage.findings import Sweep
from cuda_repros.triage.subject import Subject, encoded

PLACEHOLDER = "TODO"

_STAGE_OF = {"host-compiler": "front-end", "driver-jit": "ptxas", "host-linker": "front-end"}
_COMPONENT_OF = {"nvlink": "linker", "sanitizer": "tools", "debugger": "tools"}
_QUOTED = re.compile(r"\"(\\.|[^\"\n])*\"|'(\\.|[^'\n])'")
_GIVES_UP = re.compile("internal|(?<!static[ _])assert", re.IGNORECASE)
_CALL = """\
  const auto out = gpu.{output}<int>(1);
  gpu.{call}, 41, out);
  EXPECT_HOLDS(out, {{42}});
"""
_KERNEL = "__global__ void add_one(int x, int* out) { *out = x + 1; }\n"
_WORKAROUND = ("-DWORKAROUND",)


class _Template(NamedTuple):
    source: str
    test: str = ""
    stage: str = "front-end"
    control: tuple[str, ...] = _WORKAROUND


_TEMPLATES = {
    "compile": _Template("// Valid code that nvcc should build.\n"),
    "kernel": _Template(
        f'extern "C" {_KERNEL}',
        _CALL.format(output="output", call='launch("add_one", {}'),
        stage="ptxas",
        control=("-Xptxas", "-O0"),
    ),
    "runtime": _Template(
        f'{_KERNEL}\nextern "C" cudaError_t start(int x, int* out) {{\n'
        "  add_one<<<1, 1>>>(x, out);\n  return cudaGetLastError();\n}\n",
        _CALL.format(output="output", call='call("start"'),
    ),
    "host": _Template(
        'extern "C" int add_one(int x, int* out) {\n  *out = x + 1;\n  return 0;\n}\n',
        _CALL.format(output="host_output", call='call("add_one"'),
    ),
}


class Scaffold:
    def __init__(self, name: str, catalogues: Sequence[Path], component: str | None) -> None:
        for word in filter(None, (name, component)):
            if not NAME.fullmatch(word):
                raise UserError(f"'{word}' must be lower-case words joined by hyphens")
        if not catalogues and not (DATA / "pyproject.toml").exists():
            raise UserError("name a folder for your repros with --catalogue")
        self._name, self._root, self._component = name, (*catalogues, DATA)[0], component
        existing = find_repros([root for root in catalogues if (root / "repros").is_dir()])
        if name in existing:
            raise UserError(f"a repro of that id exists: {existing[name]}")
        # The new repro would be held to it, and `expect` would then rewrite it.
        if os.path.lexists(expected := self._root / "expected" / f"{name}.toml"):
            raise UserError(f"{expected} is another repro's; move it away or choose another id")

    def from_template(self, kind: str, flags: Sequence[str]) -> Path:
        if kind not in _TEMPLATES:
            raise UserError(f"the kind '{kind}' is not one of {', '.join(_TEMPLATES)}")
        nvcc.check_flags(flags)
        template = _TEMPLATES[kind]
        settings: dict[str, object] = {
            "stage": template.stage,
            "effect": "wrong-answer" if template.test else "rejects-valid",
            "kind": kind,
            "flags": list(flags),
            "control": template.control,
        }
        return self._write(settings, {"repro.cu": template.source}, template.test)

    def from_file(self, subject: Subject, toolkits: Sequence[str], arch: str | None) -> Path:
        failing = FailingFile(subject, toolkits, arch)
        found, flags, runs = failing.found, failing.flags, failing.build.status == "ok"
        files = _parts_of(subject, nvcc.inputs_in(flags))
        own_flags = nvcc.words_of(o for o in failing.options(flags) if not nvcc.is_input(o))
        in_linking = found.stage in ("nvlink", "host-linker") or nvcc.links_device_code(flags)
        if subject.is_program and in_linking and not runs:
            own_flags += ("-link",)  # A `compile` repro would stop at -c, and pass.
        stage = _STAGE_OF.get(found.stage, found.stage)
        settings: dict[str, object] = {
            "stage": stage if stage in get_args(Stage) else "front-end",
            "effect": "wrong-answer" if runs else effect_of(failing.build),
            "kind": _kind_of(subject) if runs else "compile",
            "flags": list(nvcc.without(own_flags, nvcc.ARCHITECTURE)),
            **_control_of(found),
        }
        if not runs:
            named = re.findall(
                r"(?:sm|compute)_(\w+)", " ".join(nvcc.only(flags, nvcc.ARCHITECTURE))
            )
            architectures = sorted({f"sm_{name}" for name in named})
            if architectures != [str(REFERENCE_ARCHITECTURE)]:
                settings["architectures"] = architectures
            return self._write(settings, {"repro.cu": subject.flattened.text} | files, "")
        body = '  EXPECT_STATUS("exit status", gpu.try_call("run_program"), 0);\n'
        if found.right_output is not None:
            quoted = json.dumps(f"^{as_pattern(found.right_output)}$", ensure_ascii=False)
            body += f'  EXPECT_MATCH("output", gpu.printed(), {quoted});\n'
        source = _main_as_entry_point(subject.flattened.text)
        return self._write(settings | {"isolated": True}, {"repro.cu": source} | files, body)

    def _write(self, settings: dict[str, object], files: dict[str, str], body: str) -> Path:
        stage = str(settings["stage"])
        component = self._component or _COMPONENT_OF.get(stage, stage)
        words = dict.fromkeys(("title", "mechanism", "workaround"), PLACEHOLDER)
        given = {key: value for key, value in settings.items() if value}
        files["repro.toml"] = tomlkit.dumps({**words, "source": FOUND_HERE, **given})
        if body:
            identifier = self._name.replace("-", "_")
            files["test.cpp"] = f'#include "repro.hpp"\n\nREPRO({identifier}) {{\n{body}}}\n'
        folder = self._root / "repros" / component / self._name
        check_destination(folder)
        write_new(folder, {name: encoded(text) for name, text in files.items()})
        return folder


def _parts_of(subject: Subject, paths: Sequence[str]) -> dict[str, str]:
    parts: dict[str, str] = {}
    for number, path in enumerate(paths, start=1):
        name = f"{Path(path).stem}_part.cu"
        parts[f"{number}_{name}" if name in parts else name] = subject.further_source(path)
    return parts


def effect_of(build: BuildOutcome) -> str:
    if build.capped:
        return "hang"
    return "crash" if build.signal or _GIVES_UP.search(build.summary) else "rejects-valid"


def _kind_of(subject: Subject) -> str:
    uses_gpu = re.search(
        r"<<<|\bcuda[A-Z]|\b(cub|thrust)::", without_comments(subject.flattened.text)
    )
    return "runtime" if uses_gpu else "host"


def _control_of(found: Sweep) -> dict[str, object]:
    for control in found.avoided_by:
        if not nvcc.only(control.add, nvcc.ARCHITECTURE):
            return {"control": list(control.add), "control_drops": list(control.drop)}
    return {"control": _WORKAROUND}


def _main_as_entry_point(source: str) -> str:
    """Only `main` may end without a return, so the renamed function gets one."""
    code = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), without_comments(source))
    head = re.search(r"\bmain(\s*\(([^)]*)\)[^{;]*)\{", code)
    end = head and _closing_brace(code, head.end())
    if not head or not end:
        raise UserError('cannot find where `main` ends; make it an extern "C" function by hand')
    call = "  return program();\n"
    if "," in head[2]:
        char = "const char" if re.search(r"const\s+char|char\s+const", head[2]) else "char"
        call = f'  {char} name[] = "repro", *arguments[] = {{name, nullptr}};\n'
        call += "  return program(1, arguments);\n"
    renamed = f"{source[: head.start()]}program{source[head.start(1) : end]}"
    return f'{renamed}  return 0;\n{source[end:]}\nextern "C" int run_program() {{\n{call}}}\n'


def _closing_brace(code: str, inside: int) -> int | None:
    depth = 1
    for brace in re.compile("[{}]").finditer(code, inside):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
    return None
