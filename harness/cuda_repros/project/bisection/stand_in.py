"""Takes nvcc's place in a build, and hears of the calls that go round it."""

import contextlib
import marshal
import os
import re
import shlex
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from cuda_repros.project.bisection.calls import is_probe
from cuda_repros.project.bisection.sides import Side
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import write_atomically
from cuda_repros.system.processes import NO_COMPILER_CACHE, run_capped, workers
from cuda_repros.toolchain.cache import key_of

_SOCKET, _REDIRECT_TO = "CUDA_REPROS_BISECT", "CUDA_REPROS_STAND_IN"
_APPENDED = "NVCC_APPEND_FLAGS"
_TOOLS = ("ptxas", "nvlink", "fatbinary", "bin2c", "cuobjdump", "nvdisasm", "crt")
_LINK = re.compile(r"\.\w+ |\.o$")  # A link lists all of its inputs as one source.
_MOST_CALLS_AT_ONCE = 1024  # The build decides how many there are.


class Answer(NamedTuple):
    status: int = 0
    output: bytes = b""
    command: Sequence[str] = ()  # If there is one, the stand-in becomes it.
    environment: Mapping[str, str] = {}


Handler = Callable[[Path, list[str], dict[str, str]], Answer]


class StandIn:
    def __init__(self, home: Side, state: Path, door: Path) -> None:
        """Outside a bisection it is `home`'s nvcc. `door` is a private folder with a plain name."""
        self._home, self._door = home, door
        self.root = _toolkit_like(home, state / "nvcc" / key_of(home.command())[:12])
        self.nvcc = self.root / "bin/nvcc"
        # An nvcc that is called directly lists its sources there.
        self._tell_tale = f" -time {door}/direct.csv"
        self._variables = {
            _SOCKET: str(door / "socket"),
            "CUDACXX": str(self.nvcc),
            "CUDA_HOME": str(self.root),
            "CUDA_PATH": str(self.root),
        }

    def redirect_direct_calls(self) -> None:
        source, host = Path(__file__).with_name("redirect.cpp"), self._home.compiler.host.path
        built = run_capped([host, "-shared", "-fPIC", source, "-o", "redirect.so"], self._door)
        if built.status:
            raise UserError(f"{host} cannot build {source}: {built.output}")
        preloads = [f"{self._door}/redirect.so", *os.environ.get("LD_PRELOAD", "").split()]
        self._variables |= {"LD_PRELOAD": " ".join(preloads), _REDIRECT_TO: str(self.nvcc)}
        # A build may run its own programs, and AddressSanitizer wants to be loaded first.
        options = [os.environ.get("ASAN_OPTIONS"), "verify_asan_link_order=0"]
        self._variables["ASAN_OPTIONS"] = ":".join(filter(None, options))

    @property
    def test_environment(self) -> dict[str, str]:
        """A test may build too, but nothing is preloaded into it, and it keeps its CUDA_HOME."""
        return {
            **os.environ,
            **NO_COMPILER_CACHE,
            **{name: self._variables[name] for name in (_SOCKET, "CUDACXX")},
            "PATH": os.pathsep.join([str(self.nvcc.parent), *os.get_exec_path()]),
            _APPENDED: os.environ.get(_APPENDED, "") + self._tell_tale,
        }

    @property
    def build_environment(self) -> dict[str, str]:
        return self.test_environment | self._variables

    def bypassed(self) -> list[str]:
        """The names of the sources that a real nvcc was given directly."""
        table = self._door / "direct.csv"
        rows = table.read_text(errors="replace").splitlines() if table.exists() else []
        names = {row.partition(" , ")[0].strip() for row in rows} - {"", "source file name"}
        return sorted(one for one in names if not is_probe(Path(one)) and not _LINK.search(one))

    def _as_without_us(self, environment: dict[str, str]) -> dict[str, str]:
        plain = {name: value for name, value in environment.items() if name not in self._variables}
        plain |= {name: os.environ[name] for name in self._variables if name in os.environ}
        folders = (one for one in os.get_exec_path(plain) if one != str(self.nvcc.parent))
        appended = plain.get(_APPENDED, "").replace(self._tell_tale, "")
        return plain | {"PATH": os.pathsep.join(folders), _APPENDED: appended}

    def serve(self, listener: socket.socket, pool: Executor, handler: Handler) -> None:
        def answer(connection: socket.socket) -> None:
            with connection, connection.makefile("rb") as stream:
                folder, words, environment = marshal.loads(stream.read())
                try:
                    reply = handler(Path(folder), words, self._as_without_us(environment))
                except (UserError, OSError) as error:
                    reply = Answer(1, os.fsencode(f"{error}\n"))
                connection.sendall(
                    marshal.dumps((*reply[:2], [*reply.command], {**reply.environment}))
                )

        with contextlib.suppress(OSError, RuntimeError):  # The listener or the pool is closed.
            while True:
                pool.submit(answer, listener.accept()[0])


@contextlib.contextmanager
def standing_in(home: Side, state: Path, handler: Handler) -> Iterator[StandIn]:
    """`handler` gets each call's folder, arguments and environment, on a thread of its own."""
    # Not in TMPDIR: a socket's path must be short, and a preloaded library's have no space.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", prefix="cuda-repros-") as door,
        workers(_MOST_CALLS_AT_ONCE) as pool,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        stand_in = StandIn(home, state, Path(door))
        listener.bind(f"{door}/socket")
        listener.listen(_MOST_CALLS_AT_ONCE)
        threading.Thread(target=stand_in.serve, args=(listener, pool, handler), daemon=True).start()
        try:
            yield stand_in
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def _toolkit_like(home: Side, root: Path) -> Path:
    """Builds look for headers and libraries beside nvcc. It stays, as CMake records its path."""
    toolkit = home.compiler.toolkit
    libraries = toolkit.runtime_library.parent
    links = {"include": toolkit.headers, "lib": libraries, "lib64": libraries}
    links |= {name: toolkit.bin.parent / name for name in ("nvvm", "targets", "extras")}
    links |= {f"bin/{name}": toolkit.bin / name for name in _TOOLS}
    (root / "bin").mkdir(parents=True, exist_ok=True)
    for name, target in links.items():
        if target.exists():
            with contextlib.suppress(FileExistsError):
                (root / name).symlink_to(target)
    client = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("client.py"))])
    script = (
        "#!/bin/sh\n"
        f'[ -S "${_SOCKET}" ] && exec {client} "${_SOCKET}" "$@"\n'
        f'exec {shlex.join(home.command())} "$@"\n'
    )
    write_atomically(root / "bin/nvcc", os.fsencode(script), executable=True)
    return root
