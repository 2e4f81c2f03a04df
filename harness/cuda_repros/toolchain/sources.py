"""The files of a compile, read once, so that a step's key and its input cannot differ."""

import codecs
import functools
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.model.catalogue import Repro
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import key_of

MAX_BYTES = 16 << 20
_CODE = (".cu", ".cuh", ".cpp", ".h", ".hpp", ".inc", ".ptx")


@dataclass(frozen=True, eq=False)
class Sources:
    files: dict[str, bytes]
    compiled: tuple[str, ...]

    @functools.cached_property
    def key(self) -> str:
        return key_of(
            [(name, hashlib.sha256(text).hexdigest()) for name, text in self.files.items()]
        )

    @functools.cached_property
    def code_key(self) -> str:
        """Unlike `key`, it outlasts a change of notes and a release of the runner."""
        code = (text for name, text in sorted(self.files.items()) if name.endswith(_CODE))
        return hashlib.sha256(b"\0".join(code)).hexdigest()

    @property
    def are_ptx(self) -> bool:
        return all(name.endswith(".ptx") for name in self.compiled)

    @staticmethod
    def of(repro: Repro, *, for_test: bool = False) -> "Sources":
        """What is under test, which is never the assertion; or what the assertion is built from."""
        files = {}
        for path in sorted(repro.folder.rglob("*")):
            foreign = path.suffix == ".cu" if for_test else path.name == "test.cpp"
            if path.is_file() and not foreign and path.name != "repro.toml":
                if path.stat().st_size > MAX_BYTES:
                    raise UserError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
                files[str(path.relative_to(repro.folder))] = _read(path)
        return Sources(files, ("test.cpp",) if for_test else tuple(repro.sources))

    def copy_to(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def _read(path: Path) -> bytes:
    """NVRTC and ptxas would fail on how the file was saved, and that would count as their bug."""
    content = path.read_bytes()
    if path.suffix not in (".cu", ".ptx"):
        return content
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UserError(f"{path} is UTF-16; save it as UTF-8")
    content = content.removeprefix(codecs.BOM_UTF8)
    if path.suffix == ".ptx" and (other := re.search(rb"[^\x01-\x7f]", content)):
        line = content.count(b"\n", 0, other.start()) + 1
        raise UserError(f"{path}, line {line}: PTX may hold only ASCII text, even in comments")
    return content
