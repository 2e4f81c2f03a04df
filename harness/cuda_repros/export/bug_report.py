"""What an export is made from, whether that was a repro or a user's file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from cuda_repros.export.recording import Step
from cuda_repros.source.tokens import with_texts_changed
from cuda_repros.toolchain.compiler import Compiler


class Recorded(NamedTuple):
    """A failure as it was seen elsewhere."""

    place: str
    failure: str


@dataclass(kw_only=True)
class BugReport:
    title: str
    stage: str
    facts: dict[str, str]  # Paragraphs of the report, by heading.
    link: str = ""  # To a public report of the bug.
    versions: dict[str, str]
    recorded: Recorded | None = None
    files: dict[str, str]
    inputs: list[str]  # The files that nvcc is given.
    flags: tuple[str, ...]
    control: tuple[str, ...] | None  # Flags in place of `flags`, under which the bug is gone.
    compiler: Compiler
    good_compiler: Compiler | None = None
    needs_host: bool = False  # With another host compiler, a pass says nothing.
    host_path: str = ""  # As the user gave it.
    # Whether `compiler` should show the bug; None where nobody has measured that.
    should_fail: bool | None = True
    is_program: bool = False
    own_main: bool = False  # We wrote its `main`, which tells by itself when it cannot run.
    needs_gpu: bool = False
    fails_to_build: bool = False
    compile_seconds: int = 120
    run_seconds: int = 20
    env: dict[str, str] = field(default_factory=dict)
    tool: tuple[str, ...] = ()
    listing: str = ""  # A command that prints what `text_checks` search, if not the program.
    text_checks: list[Step] = field(default_factory=list)
    right_output: str | None = None
    caveats: list[str] = field(default_factory=list)

    def redacted(self, prose: Callable[[str], str], value: Callable[[str], str]) -> "BugReport":
        """`prose` is for what only people read, and `value` for what the bug may depend on."""

        def words(given: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(word if word in self.files else value(word) for word in given)

        return replace(
            self,
            title=prose(self.title),
            facts={heading: prose(text) for heading, text in self.facts.items()},
            versions={version: prose(result) for version, result in self.versions.items()},
            recorded=self.recorded and Recorded(*map(prose, self.recorded)),
            host_path=value(self.host_path),
            caveats=[prose(caveat) for caveat in self.caveats],
            files={n: with_texts_changed(text, prose, value) for n, text in self.files.items()},
            flags=words(self.flags),
            control=self.control and words(self.control),
            env={name: value(text) for name, text in self.env.items()},
            tool=words(self.tool),
            text_checks=[
                msgspec.structs.replace(check, name=prose(check.name), pattern=value(check.pattern))
                for check in self.text_checks
            ],
            right_output=self.right_output and value(self.right_output),
        )
