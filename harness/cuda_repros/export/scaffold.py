"""`new`: the three files of a repro, from a template or from a user's file."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import tomlkit

from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.export.entry_point import (
    FOLDER_VARIABLE,
    INPUT_HEADER,
    has_files,
    input_header,
    main_as_entry_point,
)
from cuda_repros.export.of_file import FailingFile
from cuda_repros.export.writing import check_destination, write_new
from cuda_repros.model import flags as nvcc
from cuda_repros.model.catalogue import FOUND_HERE, NAME, Stage, find_repros
from cuda_repros.model.compilers import CLANG, NVCC, NVJITLINK, NVRTC, PTXAS, family_of
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.source.literals import as_pattern
from cuda_repros.source.tokens import without_comments
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import DATA
from cuda_repros.toolchain import clang
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.triage.findings import JIT, Sweep
from cuda_repros.triage.subject import Subject, encoded
from cuda_repros.triage.trial import Trial

PLACEHOLDER = "TODO"

_STAGE_OF = {
    **dict.fromkeys(("host-compiler", "host-linker"), "front-end"),
    **dict.fromkeys((clang.FRONT_END, clang.BACK_END), "clang"),
    "driver-jit": "ptxas",
    NVRTC: "nvvm",
    NVJITLINK: "nvlink",
}
_COMPONENT_OF = {"nvlink": "linker", "sanitizer": "tools", "debugger": "tools"}
_MAIN = re.compile(r"\bmain\s*\(")
_GIVES_UP = re.compile("internal|(?<!static[ _])assert", re.IGNORECASE)
_CALL = """\
  const auto out = gpu.{output}<int>(1);
  gpu.{call}, 41, out);
  EXPECT_HOLDS(out, {{42}});
"""
_KERNEL = "__global__ void add_one(int x, int* out) { *out = x + 1; }\n"
_PTX = """\
.version 7.0
.target sm_70
.address_size 64

.visible .entry add_one(.param .u32 x, .param .u64 out) {
  .reg .b32 %value;
  .reg .b64 %address;
  ld.param.u32 %value, [x];
  ld.param.u64 %address, [out];
  add.s32 %value, %value, 1;
  st.u32 [%address], %value;
  ret;
}
"""
_WORKAROUND = ("-DWORKAROUND",)
_PLAIN_PTXAS = ("-Xptxas", "-O0")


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
        control=_PLAIN_PTXAS,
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

    def from_template(self, kind: str, flags: Sequence[str], compiler: str = NVCC) -> Path:
        """For ptxas, the source is PTX."""
        if kind not in _TEMPLATES:
            raise UserError(f"the kind '{kind}' is not one of {', '.join(_TEMPLATES)}")
        nvcc.check_flags(flags)
        if compiler != NVCC and kind in ("runtime", "host"):
            raise UserError(f"only nvcc builds a `{kind}` repro")
        template, name = _TEMPLATES[kind], "repro.cu"
        if compiler == PTXAS:
            template, name = _Template(_PTX, template.test, PTXAS, _PLAIN_PTXAS), "repro.ptx"
        settings: dict[str, object] = {
            "stage": CLANG if family_of(compiler) == CLANG else template.stage,
            "effect": "wrong-answer" if template.test else "rejects-valid",
            "kind": kind,
            "compilers": [] if compiler in (NVCC, PTXAS) else [compiler],
            "flags": list(flags),
            "control": template.control,
        }
        return self._write(settings, {name: template.source}, template.test)

    def from_file(self, subject: Subject, failing: FailingFile) -> Path:
        found, flags, build = failing.found, failing.flags, failing.trial.build
        runs, compiler = build.status == "ok", failing.compiler
        if found.toolkit == JIT:
            raise UserError("only the driver's JIT fails on it, which takes a `kernel` repro")
        if runs and compiler.name != NVCC:
            raise UserError(f"a repro can run a program of nvcc's, but not of {compiler.name}")
        suffix = Path(subject.staged_name).suffix
        files = {f"repro{suffix}": failing.text()} | _parts_of(
            subject, nvcc.inputs_in(flags), suffix
        )
        own_flags = nvcc.words_of(o for o in failing.options(flags) if not nvcc.is_input(o))
        in_linking = found.stage in ("nvlink", "host-linker") or nvcc.links_device_code(flags)
        if subject.is_program and in_linking and not runs:
            own_flags += ("-link",)  # A `compile` repro would stop at -c, and pass.
        stage = _STAGE_OF.get(found.at_fault, found.at_fault)
        is_usual = compiler.name == (PTXAS if subject.language == "ptx" else NVCC)
        settings: dict[str, object] = {
            "stage": stage if stage in get_args(Stage) else "front-end",
            "effect": "wrong-answer" if runs else effect_of(build),
            "kind": _kind_of(failing.trial) if runs else "compile",
            "compilers": [] if is_usual else [compiler.name],
            "axes": [_axis_of(compiler)] if found.depends_on_host else [],
            "flags": list(nvcc.without(own_flags, nvcc.ARCHITECTURE)),
            **_control_of(found, subject),
        }
        if not runs:
            named = re.findall(
                r"(?:sm|compute)_(\w+)", " ".join(nvcc.only(flags, nvcc.ARCHITECTURE))
            )
            architectures = sorted({f"sm_{name}" for name in named})
            if architectures != [str(REFERENCE_ARCHITECTURE)]:
                settings["architectures"] = architectures
            return self._write(settings, files, "")
        body = '  EXPECT_STATUS("exit status", gpu.try_call("run_program"), 0);\n'
        if found.right_output is not None:
            quoted = json.dumps(f"^{as_pattern(found.right_output)}$", ensure_ascii=False)
            body += f'  EXPECT_MATCH("output", gpu.printed(), {quoted});\n'
        invocation = subject.invocation.portable()
        with_main = next(
            (name for name, text in files.items() if _MAIN.search(without_comments(text))),
            "repro.cu",
        )
        files[with_main] = main_as_entry_point(files[with_main], invocation)
        settings["isolated"] = True
        if has_files(invocation):
            files[INPUT_HEADER] = input_header(invocation)
            settings["env"] = {FOLDER_VARIABLE: "{scratch}"}
        return self._write(settings, files, body)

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


def _parts_of(subject: Subject, paths: Sequence[str], suffix: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    for number, path in enumerate(paths, start=1):
        name = f"{Path(path).stem}_part{suffix}"
        parts[f"{number}_{name}" if name in parts else name] = subject.further_source(path)
    return parts


def effect_of(build: BuildOutcome) -> str:
    if build.capped:
        return "hang"
    return "crash" if build.signal or _GIVES_UP.search(build.summary) else "rejects-valid"


def _kind_of(trial: Trial) -> str:
    return "host" if trial.execution and trial.execution.driver == "unused" else "runtime"


def _axis_of(compiler: Compiler) -> str:
    return "glibc" if compiler.host.glibc else "host"


def _control_of(found: Sweep, subject: Subject) -> dict[str, object]:
    for control in found.avoided_by:
        if not nvcc.only(control.add, nvcc.ARCHITECTURE):
            return {"control": list(control.add), "control_drops": list(control.drop)}
    return {"control": _PLAIN_PTXAS if subject.language == "ptx" else _WORKAROUND}
