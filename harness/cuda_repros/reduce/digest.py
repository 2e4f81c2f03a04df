"""A digest of the headers that a text includes: only the declarations that it names.

With it, a test of a small kernel takes a fifth of the time. It serves device code alone.
"""

import re
from collections.abc import Callable

from cuda_repros.reduce.clues import INCLUDE
from cuda_repros.reduce.dependencies import Dependencies
from cuda_repros.reduce.includes import without_costly_includes
from cuda_repros.reduce.shortcuts import product_of, single_targets
from cuda_repros.reduce.sides import Side
from cuda_repros.source.tokens import tokenize, words_in
from cuda_repros.system.files import own_folder
from cuda_repros.toolchain.cache import key_of
from cuda_repros.triage.subject import encoded

_NEEDED_UNNAMED = ("dim3", "uint3", "threadIdx", "__cudaPushCallConfiguration")
_MACRO = re.compile(r"^(#\s*(?:define|undef)\s+(\w+).*\n)", re.MULTILINE)


class Digest:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._flags: tuple[str, ...] = ()
        self._includes: list[str] | None = None  # Those that it stands for, or failed to.
        self._headers: Dependencies | None = None
        self._words = 0

    def applied_to(self, text: str) -> tuple[str, tuple[str, ...]] | None:
        """The text and its flags. Only the real headers can tell whether an #include is needed."""
        if self._flags and INCLUDE.findall(text) == self._includes:
            return INCLUDE.sub("", text), self._flags
        return None

    def improve(self, text: str, holds: Callable[[str, tuple[str, ...]], bool]) -> None:
        """`text` has passed the test. The digest is made again whenever the text has halved."""
        includes, self._includes = self._includes, INCLUDE.findall(text)
        words = words_in(text)
        # Reading the headers again pays only where they have become few.
        are_simpler = includes != self._includes and without_costly_includes(text) == text
        if not self._headers or (are_simpler and not self._flags):
            self._headers = self._read_headers(text)
        elif 2 * len(words) > self._words:
            return
        self._words = len(words)
        digest = self._headers.text_of((), [*words, *_NEEDED_UNNAMED])
        path = own_folder() / f"{key_of(digest)}.h"
        path.write_bytes(encoded(f"#pragma GCC system_header\n{digest}"))
        flags = ("-D__CUDA_RUNTIME_H__", "-include", str(path))
        if holds(INCLUDE.sub("", text), flags):
            self._flags = flags

    def _read_headers(self, text: str) -> Dependencies:
        side = self._side
        directives = "".join(f"{word}\n" for word, _ in tokenize(text) if word[0] == "#")
        phase, target = "-E -Xcompiler -dD,-P", single_targets(side.subject)[0]
        headers = product_of(side.holding(directives), side.compiler, phase, target)
        # Macros come last, as the declarations have been expanded already.
        own = {name for _, name in _MACRO.findall(directives)}
        macros = (line for line, name in _MACRO.findall(headers) if name not in own)
        return Dependencies(_MACRO.sub("", headers) + "".join(macros))
