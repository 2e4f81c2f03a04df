"""The header and the CMake module, given to real compilers and to CMake."""

import pytest

from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.pairing import working_compiler
from support import call
from support.results import invoke

MAX3 = "max3-drops-negation"
MACRO = "CUDA_REPROS_BUG_MAX3_DROPS_NEGATION"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    (folder / "bugs.h").write_text(invoke("advise", "--header").output)
    (folder / "bugs.cmake").write_text(invoke("advise", "--cmake").output)
    return folder


@pytest.mark.parametrize(("version", "affected"), [("12.0.76", 0), ("13.2.51", 1), (None, 0)])
def test_the_header_compiles_and_knows_its_compiler(folder, tmp_path, version, affected):
    source = tmp_path / "use.cu"
    source.write_text(
        f'#include "bugs.h"\n#include "bugs.h"\nstatic_assert({MACRO} == {affected}, "");\n'
        f"#if {MACRO} != {affected}\n#error\n#endif\n"
    )
    command = ["c++", "-xc++", "-Wall", "-Wundef", "-Werror", "-c"]
    if version:
        toolkit = resolve_toolkit(version, install=True)
        command = [
            toolkit.nvcc,
            "-ccbin",
            working_compiler(toolkit, Cache()).host.path,
            "-Werror=all-warnings",
            "-ptx",
        ]
    done = call(*command, "-I", folder, source, "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr


def test_cmake_warns_of_a_bug_and_can_accept_or_refuse_it(folder, tmp_path):
    toolkit = resolve_toolkit("13.2.51", install=True)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(use CUDA)\n"
        f'include("{folder}/bugs.cmake")\nmessage(STATUS "has it: ${{{MACRO}}}")\n'
    )
    tools = [f"-DCMAKE_CUDA_COMPILER={toolkit.nvcc}"]
    tools += [
        f"-DCMAKE_CUDA_HOST_COMPILER={working_compiler(toolkit, Cache()).host.path}",
        "-DCMAKE_CUDA_COMPILER_FORCED=ON",
    ]

    def configure(*options):
        return call("cmake", "-S", tmp_path, "-B", tmp_path / "build", *tools, *options)

    done = configure()
    assert (done.returncode, "has it: ON" in done.stdout, MAX3 in done.stderr) == (0, True, True)
    assert MAX3 not in configure(f"-DCUDA_REPROS_ACCEPTED={MAX3}").stderr
    done = configure(f"-DCUDA_REPROS_REFUSED={MAX3}")
    assert (done.returncode, f"has the bug {MAX3}" in done.stderr) == (1, True)
    assert "does not know" in configure("-DCUDA_REPROS_REFUSED=misspelt").stderr


@pytest.mark.parametrize(
    ("version", "state"),
    [("12.0.76", "OFF"), ("12.6.20", "ON"), ("13.3.73", "ON"), ("13.4.92", "OFF"), ("14.0", "OFF")],
)
def test_cmake_s_ranges_end_at_measured_passes(folder, tmp_path, version, state):
    script = tmp_path / "check.cmake"
    script.write_text(f'include("{folder}/bugs.cmake")\nmessage(STATUS "${{{MACRO}}}")')
    given = ["-DCMAKE_CUDA_COMPILER_ID=NVIDIA", f"-DCMAKE_CUDA_COMPILER_VERSION={version}"]
    assert call("cmake", *given, "-P", script).stdout == f"-- {state}\n"
