"""What the runner has CMake rebuild, seen with the real CMake files and a tiny program."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from cuda_repros.engine import harness_build
from cuda_repros.engine.harness import Harness
from cuda_repros.engine.harness_build import SOURCES, HarnessBuild
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.sdk import Sdk
from support import ROOT, call

FILES = {
    "src/main.cpp": "int tens(); int ones(); int main() { return tens() + ones(); }",
    "src/parts/tens.cpp": "int tens() { return 10; }",
    "src/parts/ones.cpp": "int ones() { return 1; }",
    "tests/main.cpp": "int main() {}",
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("a cache")


@pytest.fixture
def sdk(cache, tmp_path, monkeypatch):
    """The usual libraries, with ccache as g++ in front of the usual compiler."""
    usual = Harness(Cache())
    if not (cache / "sdk").exists():
        for folder in ("sdk", "wrapper", "real"):
            (cache / folder).mkdir()
        for part in ("include", "lib", "share", "targets"):
            (cache / "sdk" / part).symlink_to(usual.sdk / part)
        (cache / "wrapper/g++").symlink_to(shutil.which("ccache"))
        (cache / "real/g++").symlink_to(usual.cxx.path)
    monkeypatch.setenv("PATH", f"{cache}/wrapper:{cache}/real:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_REPROS_CACHE", str(cache))
    return Sdk(cache / "sdk")


def write_project(folder, changes=None):
    shutil.copytree(SOURCES / "cmake", folder / "cmake")
    shutil.copy(SOURCES / "CMakeLists.txt", folder)
    for name, text in (FILES | (changes or {})).items():
        if text:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return folder


@pytest.fixture
def checkout(sdk, tmp_path_factory):
    def make(changes=None):
        return HarnessBuild(sdk, sources=write_project(tmp_path_factory.mktemp("clone"), changes))

    return make


def objects(cache):
    return {path.name: path.stat().st_mtime_ns for path in cache.glob("harness/tree-*/**/*.o")}


def test_another_checkout_compiles_only_the_folder_that_differs(checkout, cache):
    assert call(checkout().program()).returncode == 11
    before = objects(cache)
    edited = checkout({"src/parts/ones.cpp": "int ones() { return 2; }"})
    assert call(edited.program()).returncode == 12
    compiled = [name for name, time in objects(cache).items() if time != before[name]]
    assert compiled == ["unity_parts_cxx.cxx.o"]


def test_sources_that_were_built_before_are_found_with_no_cmake(checkout, monkeypatch):
    program = checkout().program()
    monkeypatch.setattr(harness_build, "_cmake", lambda: pytest.fail("CMake was called"))
    assert checkout({"tests/main.cpp": "int main() { return 0; }"}).program() == program


def test_files_come_and_go_with_no_list_to_edit(checkout):
    moved = {"src/parts/ones.cpp": "", "src/new/ones.cpp": "int ones() { return 3; }"}
    assert call(checkout(moved).program()).returncode == 13
    with pytest.raises(UserError, match="undefined reference to `ones"):
        checkout({"src/parts/ones.cpp": ""}).program()


def test_the_users_flags_outrank_ours_and_reach_the_assertions(checkout, monkeypatch):
    monkeypatch.setenv("CUDA_REPROS_CXXFLAGS", "-O0 '-DONES=2 + 2'")
    ones = "#ifndef __OPTIMIZE__\nint ones() { return ONES; }\n#endif\n"
    build = checkout({"src/parts/ones.cpp": ones})
    assert call(build.program()).returncode == 14
    assert build.told("flags")[-2:] == ["-O0", "-DONES=2 + 2"]


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("target_link_options(cuda-repros PRIVATE -fsyntax-only)", "made no cuda-repros"),
        ("target_compile_options(core PRIVATE -fsyntax-only)", "unity_parts_cxx.cxx.o"),
    ],
)
def test_an_old_product_cannot_stand_in_for_a_step_that_made_none(checkout, setting, complaint):
    with checkout().built("cuda-repros"):
        cmake_lists = (SOURCES / "CMakeLists.txt").read_text() + setting
    with pytest.raises(UserError, match=complaint):
        checkout({"CMakeLists.txt": cmake_lists}).program()


def test_the_root_project_builds_tests_and_installs_it_with_make(sdk, tmp_path):
    write_project(tmp_path / "harness/cpp")
    for name in ("CMakeLists.txt", "CMakePresets.json"):
        shutil.copy(ROOT / name, tmp_path)
    runner = Path(sys.executable).with_name("cuda-repros")
    env = {"CUDA_REPROS_RUNNER": runner, "CUDA_REPROS_SDK": sdk.prefix, "CCACHE_DISABLE": "1"}
    for command in (
        ["--workflow", "--preset", "unit"],
        ["--install", "build/unit", "--prefix=usr"],
    ):
        done = call("cmake", *command, env=env, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "tens.cpp" in (tmp_path / "build/unit/compile_commands.json").read_text()
    shutil.rmtree(tmp_path / "build")
    assert call(tmp_path / "usr/libexec/cuda-repros/cuda-repros").returncode == 11
