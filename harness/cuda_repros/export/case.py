"""What an export is made from, whether that was a repro or a user's file."""

from dataclasses import dataclass, field

import msgspec

from cuda_repros.toolchain.compiler import Compiler


class TextCheck(msgspec.Struct):
    name: str
    pattern: str
    wanted: bool


@dataclass(kw_only=True)
class Case:
    title: str
    stage: str
    facts: dict[str, str]  # Paragraphs of the report, by heading.
    versions: dict[str, str]
    files: dict[str, str]
    inputs: list[str]  # The files that nvcc is given.
    flags: tuple[str, ...]
    control: tuple[str, ...] | None  # Flags in place of `flags`, under which the bug is gone.
    compiler: Compiler
    good_compiler: Compiler | None = None
    # Whether `compiler` should show the bug; None where nobody has measured that.
    should_fail: bool | None = True
    is_program: bool = False
    needs_gpu: bool = False
    fails_to_build: bool = False
    compile_seconds: int = 120
    run_seconds: int = 20
    env: dict[str, str] = field(default_factory=dict)
    tool: list[str] = field(default_factory=list)
    listing: str = ""  # A command that prints what `text_checks` search, if not the program.
    text_checks: list[TextCheck] = field(default_factory=list)
    right_output: str | None = None
    caveats: list[str] = field(default_factory=list)
