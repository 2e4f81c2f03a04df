"""A pack's archive runs on glibc 2.28, the oldest that clusters use."""

import platform
import re
import shutil
from pathlib import Path

import pytest

from cuda_repros.engine.harness import Harness
from cuda_repros.model.results import read_results
from cuda_repros.toolchain.cache import Cache
from support import call, cli, write_kernel_repro, write_repro

HOST_TEST = """\
#include "repro.hpp"
REPRO(answer) {
  const auto out = gpu.host_output<int>(1);
  gpu.call("answer", out);
  EXPECT_HOLDS(out, {42});
}
"""
PLAIN = """\
#include <string>
__global__ void registered_when_loaded() {}
extern "C" int answer(int* out) { *out = std::stoi(std::to_string(42)); return 0; }
"""
# glibc 2.34 gave dlopen a new symbol version.
LOADS_LIBRARY = """\
#include <dlfcn.h>
extern "C" int answer(int* out) { *out = dlopen("libm.so.6", RTLD_NOW) ? 42 : 0; return 0; }
"""
OWN_ROOT = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]


@pytest.fixture(scope="module")
def harness():
    return Harness(Cache())


@pytest.fixture
def root(tmp_path, harness, fake_gpu):
    """A system with nothing but glibc 2.28 and a driver."""
    libraries = harness.sdk / f"{platform.machine()}-conda-linux-gnu/sysroot/lib64"
    if not (libraries / "libc-2.28.so").exists():
        pytest.skip("CUDA_REPROS_SDK has no glibc 2.28")
    if any("-fsanitize" in flag for flag in harness.flags):
        pytest.skip("a pack does not bring the sanitizers' libraries")
    folder = tmp_path / "root"
    (folder / "lib64").mkdir(parents=True)
    (folder / "proc").mkdir()
    for path in [*libraries.glob("*.so.[0-9]"), Path(fake_gpu["LD_LIBRARY_PATH"], "libcuda.so.1")]:
        shutil.copy(path, folder / "lib64")
    return folder


def unpack_into(root, catalogue, *options):
    """Returns what the build said."""
    archive = catalogue / "pack.tar.gz"
    chosen = ["--catalogue", catalogue, "--only=fixture/*", "--arch=sm_90"]
    done = cli("build", "-o", catalogue / "built", *chosen, "--archive", archive, *options)
    assert done.returncode == 0, done.stderr
    assert call("tar", "-xf", archive, "-C", root).returncode == 0
    return done.stderr


def newest_glibc_needed(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    programs = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    listing = call("readelf", "--version-info", "--wide", *programs).stdout
    return max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", listing)))


def run_inside(root, *arguments):
    if (tried := call(*OWN_ROOT, "true")).returncode:
        pytest.skip(f"needs user namespaces: {tried.stderr}")
    return call(*OWN_ROOT, f"--root={root}", "/pack/cuda-repros", *arguments)


def test_every_kind_of_cell_runs_with_nothing_but_old_glibc(root, harness, tmp_path):
    catalogue = tmp_path / "catalogue"
    write_kernel_repro(catalogue, "a")
    write_repro(catalogue, "host", PLAIN, HOST_TEST, kind="host")
    write_repro(catalogue, "runtime", PLAIN, HOST_TEST, kind="runtime")
    said = unpack_into(root, catalogue, "--host", "g++")
    if "needs glibc" in said:  # From 2.38 on, even strtol has a new version.
        shutil.rmtree(root / "pack")
        said = unpack_into(root, catalogue, "--host", harness.cxx.path)
    assert "needs glibc" not in said
    assert newest_glibc_needed(root / "pack") <= 28
    done = run_inside(root, "run", "--results=/results.jsonl")
    assert done.returncode == 0, done.stdout + done.stderr
    cells = read_results(root / "results.jsonl").cells
    assert {(cell.repro, cell.verdict) for cell in cells} == {
        (name, "pass") for name in ("a", "host", "runtime")
    }
    assert run_inside(root, "doctor").returncode == 0
    assert run_inside(root, "health").returncode == 0


def test_a_repro_that_needs_newer_glibc_is_named_and_can_be_built_for_the_old(root, tmp_path):
    catalogue = tmp_path / "catalogue"
    write_repro(catalogue, "loader", LOADS_LIBRARY, HOST_TEST, kind="host")
    said = unpack_into(root, catalogue, "--host", "g++")
    if (needed := newest_glibc_needed(root / "pack")) <= 28:
        pytest.skip("this system's glibc is older than 2.34")
    assert f"needs glibc 2.{needed}, because of loader" in said
    assert f"GLIBC_2.{needed}' not found" in run_inside(root, "run").stdout

    shutil.rmtree(root / "pack")
    assert "needs glibc" not in unpack_into(root, catalogue)
    assert newest_glibc_needed(root / "pack") <= 28
    assert run_inside(root, "run").returncode == 0


def test_a_pack_carries_the_licences_of_its_libraries(tmp_path):
    options = ["--only=launch-config-error-code", "--toolkit=12.6.85", "--arch=sm_90"]
    assert cli("build", "-o", tmp_path / "pack", *options).returncode == 0
    texts = {path.name: path.read_text() for path in (tmp_path / "pack/licences").iterdir()}
    assert "Google" in texts["googletest.txt"]
    assert "MIT" in texts["nlohmann-json.txt"]
    assert "Redistribution" in texts["cli11.txt"]
    assert "GCC RUNTIME LIBRARY EXCEPTION" in texts["gcc.txt"]
    assert "NVIDIA" in texts["cuda-12.6.85.txt"]
    assert "libstdc++" in texts["README.md"]
