"""Runs a replay's kernel as a cell: in a context that lasts, or in the interpreter."""

import contextlib
import queue
import re
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import msgspec

from cuda_repros.engine.native import harness_program
from cuda_repros.model import flags as nvcc
from cuda_repros.model.results import Observation
from cuda_repros.reduce.loops import OVERRAN
from cuda_repros.reduce.replays.reading import Call
from cuda_repros.source.tokens import words_in
from cuda_repros.system.files import own_folder
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.compiler import Compiler
from cuda_repros.toolchain.disassembly import disassemble
from cuda_repros.triage.subject import Subject
from cuda_repros.triage.trial import Trial, building, unbuilt

_MOST_CONTEXTS = 4  # For each launcher.
_JOBS_PER_CONTEXT = 4
_SANITIZERS_FINDING = "========= "


class Module(NamedTuple):
    trial: Trial
    cubin: bytes = b""  # Empty if the build failed.


class Answer(NamedTuple):
    got: bytes  # The checked element; empty if the launch did not end cleanly.
    reason: str = ""


def build_module(subject: Subject, compiler: Compiler) -> Module:
    """Without the host code, which is most of a build's time."""
    if nvcc.links_device_code(subject.flags):
        return Module(unbuilt("its device code has to be linked"))
    options = nvcc.options_in(nvcc.without(subject.flags, nvcc.PHASE))
    flags = nvcc.words_of(option for option in options if not nvcc.is_input(option))
    with building(subject.with_flags((*flags, "-cubin", "-o", "cubin")), compiler) as build:
        passed = build.trial.outcome == "pass"
        return Module(build.trial, (build.folder / "cubin").read_bytes() if passed else b"")


class Cells(contextlib.ExitStack):
    """Its workers last until the end of its `with` block. Any thread may use it."""

    def __init__(self, jobs: int, seconds: float, *, interpreted: bool = False) -> None:
        super().__init__()
        self.jobs, self.interpreted, self._seconds = jobs, interpreted, seconds
        contexts = min(_MOST_CONTEXTS, -(-jobs // _JOBS_PER_CONTEXT))
        self._workers = jobs if interpreted else contexts
        self._queues: dict[tuple[str, ...], queue.SimpleQueue[_Request | None]] = {}
        self._starting = threading.Lock()

    def prepare(self, cubins: Sequence[bytes]) -> None:
        """Saves time where all of these are going to be run."""
        if self.interpreted:
            cache = Cache()
            disassemble([cache.store(cubin) for cubin in cubins], cache, jobs=1)

    def run(self, cubin: bytes, call: Call, launcher: tuple[str, ...] = ()) -> Answer:
        """`launcher` is a command's prefix: a sanitizer, which must find nothing."""
        with (
            tempfile.NamedTemporaryFile(dir=own_folder(), buffering=0) as module,
            tempfile.NamedTemporaryFile(dir=own_folder(), buffering=0) as contents,
        ):
            image = Path(module.name)
            if self.interpreted:
                cache = Cache()
                (step,) = disassemble([cache.store(cubin)], cache, jobs=1).values()
                if not step.product:
                    return Answer(b"", step.outcome.summary)
                image = cache.path(step.product)
            else:
                module.write(cubin)
            contents.writelines(region.content for region in call.regions)
            try:
                request = _Request(self._encoded(image, cubin, call, contents.name), Future())
            except LookupError as error:
                return Answer(b"", f"the module has no one {error}")
            self.start(launcher).put(request)
            return _answer(request.observation.result(), call)

    def _encoded(self, image: Path, cubin: bytes, call: Call, contents: str) -> bytes:
        route = "interpreted" if self.interpreted else "sass"
        names = dict.fromkeys(("id", "repro", "toolkit", "host", "arch", "flags"), "")
        cell = {**names, "kind": "kernel", "route": route}
        region, offset, _, want = call.element
        replay = {
            "cell": cell | {"image": str(image), "deadline": self._seconds},
            "kernel": _symbol(call.kernel, cubin, rb"\.nv\.constant0\."),
            "grid": call.grid,
            "block": call.block,
            "shared_bytes": call.shared,
            "regions": [
                {"symbol": array.symbol and _symbol(array.symbol, cubin, b""), "size": len(content)}
                for array, content in call.regions
            ],
            "contents": contents,
            "parameters": [[word._asdict() for word in words] for words in call.parameters],
            "element": {"region": region, "offset": offset, "want": list(want)},
            "unwanted": f"{OVERRAN}|{_SANITIZERS_FINDING}[A-Z][a-z].*",
        }
        return msgspec.json.encode(replay) + b"\n"

    def start(self, launcher: tuple[str, ...] = ()) -> "queue.SimpleQueue[_Request | None]":
        """Returns at once, while the workers make their contexts."""
        with self._starting:
            if launcher not in self._queues:
                requests = self._queues[launcher] = queue.SimpleQueue()
                mode = ["--interpreted"] if self.interpreted else []
                command = [str(harness_program()), "serve", *mode, "--", *launcher]
                for _ in range(self._workers):
                    self._start_worker(command, requests)
            return self._queues[launcher]

    def _start_worker(
        self, command: list[str], requests: "queue.SimpleQueue[_Request | None]"
    ) -> None:
        pipe = subprocess.PIPE
        server = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, process_group=0)
        threading.Thread(target=_serve, args=(server, requests), daemon=True).start()
        self.callback(requests.put, None)


class _Request(NamedTuple):
    line: bytes
    observation: Future[Observation]


def _serve(server: subprocess.Popen[bytes], requests: "queue.SimpleQueue[_Request | None]") -> None:
    """Takes a request only once its worker is ready, so that none waits for a new context."""
    assert server.stdin and server.stdout
    with server:
        while True:
            server.stdout.readline()
            if not (request := requests.get()):
                return
            try:
                server.stdin.write(request.line)
                seen = msgspec.json.decode(server.stdout.readline(), type=Observation)
            except (OSError, msgspec.DecodeError):
                seen = Observation("error", "the harness ended")
            request.observation.set_result(seen)


def _answer(seen: Observation, call: Call) -> Answer:
    if seen.status == "pass":
        return Answer(call.element.want)
    if seen.status != "fail":
        return Answer(b"", seen.reason)
    first = seen.failures[0]
    if first.check != "element":
        return Answer(b"", f"{first.check}: {first.got}")
    return Answer(bytes(map(int, first.got.split(","))))


def _symbol(spelt: str, cubin: bytes, prefix: bytes) -> str:
    """As the cubin has it. Raises LookupError unless one symbol has this name, scopes aside."""
    name = words_in(spelt.partition("<")[0])[-1].encode(errors="replace")
    mangled = rb"_Z(?:L|N\w*?)?%d%s\w*" % (len(name), re.escape(name))
    found = set(re.findall(rb"\0%s(%s|%s)(?=\0)" % (prefix, re.escape(name), mangled), cubin))
    if len(found) != 1:
        raise LookupError(name.decode())
    return str(found.pop().decode())
