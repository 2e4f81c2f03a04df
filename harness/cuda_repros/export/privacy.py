"""Takes the user's name, the machine's name and the home folder out of what is exported."""

import contextlib
import getpass
import os
import re
from pathlib import Path

# All of a source that is not code, where `root` is an identifier and `a/root` a division.
_TEXT = re.compile(
    r"(?P<comment>//(?:\\\n|[^\n])*|/\*.*?\*/)"
    r'|R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)"|"(?:\\.|[^"\\\n])*"'
    r"|'\\?.'|(?<![\w)\]])(?:/[\w.-]+){2,}",
    re.DOTALL,
)


def _names() -> dict[str, str]:
    host = os.uname().nodename
    names = {host: "HOST", host.partition(".")[0]: "HOST"}
    with contextlib.suppress(KeyError, OSError):  # A container's user may have no name.
        names[getpass.getuser()] = "USER"
    return names


def without_paths(text: str) -> str:
    if "/" not in text:
        return text
    for home in sorted({Path.home(), Path.home().resolve()}, key=lambda path: -len(str(path))):
        if home.name:
            # A path may follow an option, as in -I/home/..., but not another folder.
            start = r"(?<![\w.-])(-[A-Za-z]+)?"
            text = re.sub(rf"{start}{re.escape(str(home))}(?![\w-])", r"\1~", text)
    for name, stand_in in _names().items():
        text = re.sub(rf"(?<=/){re.escape(name)}(?![\w-]|\.\w)", stand_in, text)
    return text


def without_names(source: str) -> str:
    """Only in paths and comments, so that the code means what it did."""
    names = _names()

    def cleaned(match: re.Match[str]) -> str:
        text = without_paths(match[0])
        for name, stand_in in names.items() if match["comment"] else ():
            text = re.sub(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", stand_in, text)
        return text

    return _TEXT.sub(cleaned, source)
