"""What an export is made from, whether that was a repro or a user's file."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from cuda_repros.export.ptx_privacy import with_strings_changed
from cuda_repros.export.recording import Step
from cuda_repros.model import flags as nvcc
from cuda_repros.source.tokens import with_texts_changed
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.driver_jit import DRIVER_JIT

PATH_MARK = re.compile(r"@(PATH_\d+)@")  # In a flag, for one of `paths`.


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
    data: dict[str, bytes] = field(default_factory=dict)  # Files that go as they are.
    inputs: list[str]  # The files that the compiler is given.
    flags: tuple[str, ...]
    control: tuple[str, ...] | None  # Flags in place of `flags`, under which the bug is gone.
    paths: dict[str, str] = field(default_factory=dict)  # What the flags name outside the report.
    compiler: Compiler
    good_compiler: Compiler | None = None
    needs_host: bool = False  # With another host compiler, a pass says nothing.
    host_path: str = ""  # As the user gave it.
    # Whether `compiler` should show the bug; None where nobody has measured that.
    should_fail: bool | None = True
    is_program: bool = False
    own_main: bool = False  # We wrote its `main`, which tells by itself when it cannot run.
    loader: str = ""  # The source of that `main`, if the compiler makes only a module.
    product: str = ""
    needs_gpu: bool = False
    fails_to_build: bool = False
    symptoms: list[str] = field(default_factory=list)  # Patterns; with none, any failure counts.
    statuses: list[int] = field(default_factory=list)  # With which a user's program fails.
    arguments: tuple[str, ...] = ()
    stdin: str = ""  # One of `data`.
    start: str = ""  # If it has files: where it starts in a copy of input/.
    folders: list[str] = field(default_factory=list)  # Empty ones in that copy.
    compile_seconds: int = 120
    run_seconds: int = 20
    env: dict[str, str] = field(default_factory=dict)
    tool: tuple[str, ...] = ()
    listing: str = ""  # A command that prints what `text_checks` search, if not the program.
    text_checks: list[Step] = field(default_factory=list)
    right_output: str | None = None
    caveats: list[str] = field(default_factory=list)

    @property
    def compiles_in_driver(self) -> bool:
        return self.compiler.name == DRIVER_JIT

    @property
    def flags_here(self) -> list[str]:
        return [PATH_MARK.sub(lambda found: self.paths[found[1]], word) for word in self.flags]

    def with_paths_apart(self) -> "BugReport":
        """The reader may have those folders elsewhere, or not at all."""
        names: dict[str, str] = {}

        def marked(path: str) -> str:
            if not path.startswith("/"):
                return path
            return f"@{names.setdefault(path, f'PATH_{len(names) + 1}')}@"

        def apart(flags: tuple[str, ...]) -> tuple[str, ...]:
            changed = (
                nvcc.with_paths(option, marked)
                if nvcc.names_path(option) and "/" in " ".join(option)
                else option
                for option in nvcc.options_in(flags)
            )
            return nvcc.words_of(changed)

        flags, control = apart(self.flags), self.control and apart(self.control)
        paths = {name: path for path, name in names.items()}
        return replace(self, flags=flags, control=control, paths=paths)

    def redacted(self, prose: Callable[[str], str], value: Callable[[str], str]) -> "BugReport":
        """`prose` is for what only people read, and `value` for what the bug may depend on."""

        def words(given: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(word if word in self.files else value(word) for word in given)

        def source(name: str, text: str) -> str:
            text = with_texts_changed(text, prose, value)
            return with_strings_changed(text, value) if name.endswith(".ptx") else text

        return replace(
            self,
            title=prose(self.title),
            facts={heading: prose(text) for heading, text in self.facts.items()},
            versions={version: prose(result) for version, result in self.versions.items()},
            recorded=self.recorded and Recorded(*map(prose, self.recorded)),
            host_path=value(self.host_path),
            caveats=[prose(caveat) for caveat in self.caveats],
            files={name: source(name, text) for name, text in self.files.items()},
            paths={name: prose(path) for name, path in self.paths.items()},
            symptoms=[_hidden(pattern, prose) for pattern in self.symptoms],
            arguments=tuple(map(value, self.arguments)),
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


def _hidden(pattern: str, prose: Callable[[str], str]) -> str:
    """A message may quote the code, with a name in it or with what took the name's place."""
    words = pattern.split(" +")
    plain = (word.replace("\\", "") for word in words)
    return " +".join(w if prose(one) == one else ".*" for w, one in zip(words, plain, strict=True))
