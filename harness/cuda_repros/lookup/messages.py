"""A repro's message as a pattern for other people's code, and how much a match says.

Rare wording speaks for itself. Wording that any typo gives counts only with what the toolchain
put between its quotes, such as a generated name.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import msgspec

from cuda_repros.model.expectations import Signature
from cuda_repros.source.tokens import without_comments

# What a message with a repro's wording needs besides, to count as that repro's. Least first.
Need = Literal["nothing", "not-plain-c++", "nvcc", "generated-code", "same-code"]

# How a compiler ended, where it said nothing.
SILENT_END = re.compile(
    r"crashed with SIG|did not end within|grew past the cap|wrote past the cap|failed with no mess"
)
_EVERYDAY = re.compile(
    r"is undefined|not declared|not been declared|undeclared|unknown type|[Uu]ndefined reference"
    r"|^expected (an? |'|expression|identifier|primary-exp|unqualified-id|initializer|function)"
    r"|static.assert|matches the argument list|no matching|does not match any|no match for"
    r"|has no member|no (type|member|template) named|does not name a|incomplete type|is ambiguous"
    r"|is (private|protected|inaccessible)|deleted function|too (many|few) (init|arg)|mismatch"
    r"|is incompatible with|cannot be bound|cannot (convert|bind)|no suitable|no operator"
    r"|need 'typename'|redefinition of '|multiple definition|already been|No such file|not found"
    r"|invalid use of|not expanded"
)
_SEVERITY = re.compile(r"^(?:\w+ )?(?:fatal error|error|fatal|Error)(?: #[\w-]+)? ?: ")
_AFTERTHOUGHT = re.compile(r"; did you mean .*|\s*\[-[Wf][\w=+-]+\]$| \(declared at [^)]*\)?$")
# Releases and reports write the heading in many ways, and it says nothing of the cause.
_INTERNAL_ERROR = re.compile(r"^Internal Compiler Error \(codegen\): '(.*)'$", re.IGNORECASE)
_QUOTED = re.compile(r"((?<!\w)'[^']*(?:'|$))")  # A long signature is cut short.
_NUMBER = re.compile(r"(?<![\w#])(?:0x[0-9a-f]+|\d+)\b")
_PART = re.compile(
    r"(?P<library>\b(?:std|cuda|cub|thrust)(?:::(?!operator)\w+)+)|(?P<file>[\w.-]+\.\w{1,5}$)"
    r"|(?P<construct>operator[=!<>]+|\b(?:decltype|noexcept|auto)\b|\[[01]\]|\(& )"
    r"|(?P<number>\d\w*)|(?P<word>[\w#]+)|(?P<shape>::|<)"
)
_KEYWORDS = {
    *("void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"),
    *("struct", "class", "union", "enum", "template", "typename", "operator"),
}
_POSIX_CLASSES = {
    "digit": "0-9",
    "alpha": "A-Za-z",
    "alnum": "A-Za-z0-9",
    "xdigit": "0-9A-Fa-f",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
}
_SHORTEST_TELLING_LINE = 8  # Tokens.


class Message(msgspec.Struct, frozen=True, array_like=True):
    stage: str
    text: str  # As the repro gives it.
    key: str  # Every message that fits holds these words, by which a log is searched.
    parts: tuple[str, ...]  # Patterns that must be found in this order.
    need: Need
    lines: tuple[str, ...] = ()  # The outlines of the repro's code, where it needs anything.

    @property
    def is_everyday(self) -> bool:
        return bool(_EVERYDAY.search(self.text))

    def fits(self, text: str) -> bool:
        """Part by part, which unlike one pattern with gaps takes linear time."""
        at = 0
        for part in self.parts:
            if not (found := re.compile(part).search(text, at)):
                return False
            at = found.end()
        return True


def wording(line: str) -> str:
    """With one kind of quotes, and without the severity and the compiler's afterthoughts."""
    return _AFTERTHOUGHT.sub("", _SEVERITY.sub("", " ".join(line.replace('"', "'").split())))


def outline(code: str) -> str:
    """A line of code without its names; empty if it is too short to tell anything."""
    tokens = re.findall(r"\w+|\S", re.sub(r"\b[A-Za-z_]\w*", "_", code.partition("//")[0]))
    return "".join(tokens) if len(tokens) >= _SHORTEST_TELLING_LINE else ""


def messages_of(signatures: Sequence[Signature], source: str) -> tuple[Message, ...]:
    built = (one for one in signatures if one.check.startswith("build/"))
    found = dict.fromkeys(filter(None, (_message_of(signature, source) for signature in built)))
    # Where a compiler wraps a message, its first line may say too little.
    return tuple(m for m in found if not any(o.text.startswith(f"{m.text} ") for o in found))


def _message_of(signature: Signature, source: str) -> Message | None:
    """None where the compiler said nothing."""
    stage, said = signature.check.removeprefix("build/"), signature.got or signature.matches
    if not said or SILENT_END.search(said):
        return None
    if signature.matches:
        return _from_pattern(stage, said)
    text = _INTERNAL_ERROR.sub(r"\1", wording(said))
    pieces = [text] if "internal" in text.lower() else _QUOTED.split(text)
    key = max((run.strip() for one in pieces[::2] for run in _NUMBER.split(one)), key=len)
    code = without_comments(source)
    everyday = bool(_EVERYDAY.search(text))
    own_names = set(re.findall(r"\w+", code))
    parts, needs = [], list[Need]()
    for at, piece in enumerate(pieces):
        if at % 2 == 0:
            around = ("'" if at else "") + piece + ("'" if pieces[at + 1 :] else "")
            parts.append(r"\w+".join(map(re.escape, _NUMBER.split(around))))
        elif everyday or not re.search(r"\w", piece):
            for pattern, need in _marks(piece.strip("'"), own_names):
                parts.append(pattern)
                needs.append(need)
    if not pieces[-1]:
        parts.pop()  # The last quote is often cut off.
    need = _need(stage, text, needs) if everyday else "not-plain-c++"
    lines = () if need == "nothing" else tuple(sorted({*map(outline, code.splitlines())} - {""}))
    return Message(stage, text, key, tuple(parts), need, lines) if key else None


def _marks(quoted: str, own_names: Collection[str]) -> Iterator[tuple[str, Need]]:
    """What would be the same in another program, each with what it leaves to be shown."""
    if not re.search(r"\w", quoted) or quoted in _KEYWORDS:
        yield f"(?<='){re.escape(quoted)}(?=')", "not-plain-c++"
        return
    for part in _PART.finditer(quoted):
        text = part[0]
        if part["library"]:
            yield rf"::{text.rpartition(':')[2]}\b", "not-plain-c++"
        elif part["construct"]:
            yield re.escape(text), "not-plain-c++"
        elif text == "::" and part.start() == 0:
            yield "(?<=')::(?!cuda'|std')", "nvcc"
        elif part["shape"] or text == "const":
            yield text, "nvcc"
        elif part["number"]:
            yield r"\b\d", "nvcc"
        elif text.startswith("__") or text == "_UNNAMED_":
            # A generated name may end in a kernel's.
            stems = (text.removesuffix(name) for name in own_names if text.endswith(f"_{name}"))
            yield re.escape(min(stems, key=len, default=text)), "nothing"
        elif part["word"] and text not in own_names and text not in _KEYWORDS and text[0] != "_":
            yield rf"\b{re.escape(text)}\b", "not-plain-c++"


def _need(stage: str, text: str, needs: Collection[Need]) -> Need:
    if "nothing" in needs:
        return "nothing"
    if stage == "host-compiler":
        # The front end has accepted the code by then, so a typo seldom gets that far.
        return (
            "not-plain-c++" if "not-plain-c++" in needs else "nvcc" if needs else "generated-code"
        )
    named = "not-plain-c++" in needs and not text.startswith("expected")
    return "not-plain-c++" if named else "same-code"


def _from_pattern(stage: str, pattern: str) -> Message | None:
    """Its author has said what matters."""
    pattern = _SEVERITY.sub("", pattern.removeprefix("^")).replace('"', "'")
    pattern = re.sub(r"\[:(\w+):\]", lambda name: _POSIX_CLASSES.get(name[1], "!-~"), pattern)
    try:
        re.compile(pattern)
    except re.error:
        return None
    plain = re.sub(r"\\.|\[\^?.[^]]*\]|\(.*\)|\{.*\}|.(?=[*?{])", ".", pattern)
    key = "error" if "|" in plain else max(re.split(r"[.*+?^$]", plain), key=len).strip()
    parts = (pattern,) if re.search(r"[(|\\[]", pattern) else tuple(pattern.split(".*"))
    return Message(stage, pattern, key or "error", parts, "nothing")
