"""Keeps home folders, names and addresses out of what leaves the site."""

import contextlib
import functools
import getpass
import os
import pwd
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

_UIDS_OF_PEOPLE = range(1000, 1 << 32)
_PART = r"(?:[\w.@+-]*[\w@+-]|\.\.?(?=/))"
# An absolute path may follow an option, as in -I/home/..., `..`, an escape or a colour.
_LEAD = r"(?<!:/)(?<![\w.~)\]-])(?:-[A-Za-z]+|\.\.?)?|\\[nrt]|\x1b\[[\d;]*[mK]"
# Large sites sort their homes by first letter.
_USUAL_HOME = re.compile(rf".*?/(?:home\d*|homes|[uU]sers)/+(?:\w/)?{_PART}|/root(?![^/])")
# An account may be named `cuda`, and /usr/local/cuda is still not its home.
_SYSTEM_FOLDERS = ("/usr/", "/dev/", "/proc/", "/sys/", "/etc/")
# In "\nada" the word starts after the escape.
_WORD_START = r"(?:(?<!\w)(?<!--)(?!(?<=[^\\]\\)[nrt])|(?<=\\[nrt]))"
_DOMAIN = r"(?:\.[\w-]+){2,}"
# A linker writes symbols as f@plt and f@libcudart.so.12.
_ADDRESS = (
    r"\w[\w.+-]{0,63}@(?!(?:plt|got\w*)(?![\w.])|lib\w+\.so)[a-z\d-]+(?:\.[a-z\d-]+)*+(?![\w-])"
)


class Redactor:
    def __init__(self, paths_in_caches: Iterable[str] = (), *, source: str = "") -> None:
        """A path in a cache tells where the home was on another machine. The addresses in
        `source` are also known as nvcc's messages spell them, with ? for @."""
        homes = {str(Path.home()), str(Path.home().resolve())}
        homes |= {path.partition("/.cache/")[0] for path in paths_in_caches if "/.cache/" in path}
        self._homes = sorted(homes - {"", "/"}, key=len, reverse=True)
        first = "|".join([*(rf"{re.escape(home)}(?!{_PART})" for home in self._homes), f"/{_PART}"])
        self._paths = re.compile(
            rf"(?P<link>https?://[^\s\"']+)|(?P<lead>{_LEAD})(?P<path>(?:{first})(?:/+{_PART})*)"
            rf"|(?<=/)home/{_PART}(?=/)"  # Build systems mirror a path under their own folder.
        )
        addresses = re.findall(_WORD_START + _ADDRESS, source, re.IGNORECASE)
        quoted = (re.escape(address.replace("@", "?")) for address in addresses)
        host = os.uname().nodename
        hosts = "|".join(map(re.escape, (host, host.partition(".")[0])))
        self._stand_ins = dict.fromkeys([_ADDRESS, *quoted], "USER@HOST")
        self._stand_ins[f"(?:{hosts})(?:{_DOMAIN})?"] = "HOST"
        if user := _own_name():
            self._stand_ins[re.escape(user)] = "USER"

    def without_homes(self, text: str) -> str:
        """Anybody's home folder becomes ~."""
        return self._paths.sub(self._shortened, text) if "/" in text else text

    def without_names(self, text: str) -> str:
        """As `without_homes`; addresses go too, and the names of this user and this machine."""
        text = self.without_homes(text)
        for name, stand_in in self._stand_ins.items():
            text = re.sub(rf"{_WORD_START}(?i:{name})(?!\w)", stand_in, text)
        return text

    def _shortened(self, match: re.Match[str]) -> str:
        if not (path := match["path"]):
            return match["link"] or "~"
        ends = [len(home) for home in self._homes if f"{path}/".startswith(f"{home}/")]
        if usual := _USUAL_HOME.match(path):
            ends.append(usual.end())
        if not path.startswith(_SYSTEM_FOLDERS):
            ends += (part.end() for part in re.finditer("[^/]+", path) if _is_person(part[0]))
        return f"{match['lead']}~{path[max(ends) :]}" if ends else match[0]


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _own_name() -> str:
    with contextlib.suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return ""


def _is_person(name: str) -> bool:
    return name not in ("root", "nobody") and (name == _own_name() or _has_account(name))


@functools.cache
def _has_account(name: str) -> bool:
    """Asked one by one, as a site's directory seldom lists its users."""
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(name).pw_uid in _UIDS_OF_PEOPLE
    return False
