"""Finds the licences of the libraries that a pack carries, where their packages put them."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

NOTICE = """\
This pack holds other people's work. Beside this file is each licence that came with its package.

| Work | In | Licence | Source, and the licence's text |
|---|---|---|---|
| cuda-repros | cuda-repros, blobs/ | Apache-2.0 | https://www.apache.org/licenses/LICENSE-2.0 |
| GoogleTest | cuda-repros, lib/ | BSD-3-Clause | https://github.com/google/googletest |
| nlohmann/json | cuda-repros | MIT | https://github.com/nlohmann/json |
| CLI11 | cuda-repros | BSD-3-Clause | https://github.com/CLIUtils/CLI11 |
| libstdc++, libgcc | lib/ | GPL-3.0 with GCC-exception-3.1 | https://gcc.gnu.org |
| The CUDA runtime | blobs/ | NVIDIA's | https://docs.nvidia.com/cuda/eula/ |
"""

# For each: its conda package, and then where other packagers put the text, within a prefix.
_OF_HARNESS = {
    "googletest": ("gtest", "share/doc/libgtest-dev/copyright", "share/licenses/gtest*/*"),
    "nlohmann-json": (
        "nlohmann_json",
        "share/doc/nlohmann-json3-dev/copyright",
        "share/licenses/json-devel/*",
    ),
    "cli11": ("cli11", "share/doc/libcli11-dev/copyright", "share/licenses/cli11*/*"),
    "gcc": ("libstdcxx", "share/doc/libstdc++6/copyright", "share/licenses/*/*.EXCEPTION"),
}
_OF_RUNTIME = (
    "cuda-cudart",
    "EULA.txt",
    "../../nvidia_cuda_runtime*.dist-info/licenses/*",
    "dist-info/nvidia_cuda_runtime*/licenses/*",
    "share/doc/nvidia-cuda-toolkit/copyright",
)


class _CondaRecord(msgspec.Struct):
    extracted_package_dir: str = ""


def _texts(prefix: Path, package: str, *elsewhere: str) -> Iterator[Path]:
    for file in prefix.glob(f"conda-meta/{package}-[0-9]*.json"):
        record = msgspec.json.decode(file.read_bytes(), type=_CondaRecord)
        yield from sorted(Path(record.extracted_package_dir, "info/licenses").glob("*"))
    for pattern in elsewhere:
        yield from sorted(prefix.glob(pattern))


def _first(prefix: Path, places: tuple[str, ...]) -> bytes:
    return next((path.read_bytes() for path in _texts(prefix, *places) if path.is_file()), b"")


def harness_licences(sdk: Path) -> dict[str, bytes]:
    texts = {f"{name}.txt": _first(sdk, places) for name, places in _OF_HARNESS.items()}
    return {"README.md": NOTICE.encode()} | {name: text for name, text in texts.items() if text}


def runtime_licence(nvcc: Path) -> bytes:
    """Empty if the toolkit came without it."""
    return _first(nvcc.parent.parent, _OF_RUNTIME)
