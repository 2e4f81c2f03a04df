"""The file that `reduce` writes, and what it remembers about it. No other file is replaced."""

from pathlib import Path

import msgspec

from cuda_repros.model import flags as nvcc
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import cache_folder, write_atomically, write_output
from cuda_repros.toolchain.cache import key_of
from cuda_repros.triage.subject import Subject, encoded, read_source


class State(msgspec.Struct):
    """Described in docs/formats.md."""

    source: str = ""  # Stands for the input and its flags.
    contents: list[str] = []  # Of the last two versions, as an interruption may leave either.
    replays: bool = False


def receipt_of(subject: Subject, output: Path) -> str:
    """The name of the empty file by which earlier releases knew an output's input."""
    return key_of(subject.text, subject.flags, str(output.resolve()))


class Output:
    def __init__(self, path: Path, subject: Subject, resume: bool | None) -> None:
        """With no wish to `resume` or not, it does if the file came from this input."""
        _check_place(path, subject)
        found = _content_of(path)
        self._path, self._replaceable = path, [found]
        self._source = receipt_of(subject.flattened, path)
        self._state_file = cache_folder("reductions") / f"{key_of(str(path.resolve()))}.json"
        state = _read_state(self._state_file)
        remembered = state.source == self._source
        if resume is None:
            has_receipt = self._state_file.with_name(self._source).exists()
            resume = remembered or (has_receipt and not state.source)
        self.earlier = read_source(path) if resume and found else None
        # Whether its `main` is one that repeats a launch; None for a file from elsewhere.
        self.replays = state.replays if remembered else None
        if found and not resume and found not in state.contents:
            raise UserError(
                f"{path} exists, and is not as `reduce` left it; remove it or name another. "
                "If it is a reduction of this input, --resume goes on from it"
            )

    def write(self, text: str, *, replays: bool) -> None:
        found, content = _content_of(self._path), encoded(text)
        if found and found not in self._replaceable:
            raise UserError(f"{self._path} was changed by something else, and is left as it is")
        self._replaceable = [found, key_of(content)]
        state = State(self._source, self._replaceable, replays)
        write_atomically(self._state_file, msgspec.json.encode(state))
        write_output(self._path, content)


def _check_place(output: Path, subject: Subject) -> None:
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise UserError(f"{output} must name a file in a folder that exists")
    others = list(map(Path, nvcc.inputs_in(subject.flags)))
    for path in (subject.path, *subject.headers, *others):
        if output.exists() and output.samefile(path):
            raise UserError(f"{output} is part of the input, which is never changed; name another")


def _content_of(path: Path) -> str:
    """A digest; empty where there is nothing to lose."""
    return key_of(path.read_bytes()) if path.is_file() and path.stat().st_size else ""


def _read_state(path: Path) -> State:
    try:
        return msgspec.json.decode(path.read_bytes(), type=State)
    except (FileNotFoundError, msgspec.DecodeError):
        return State()
