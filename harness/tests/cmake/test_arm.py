"""A pack whose harness, assertions and test double are cross-built for Arm, run under qemu-user."""

import platform
import shutil
import sys
from pathlib import Path

import pytest

from cuda_repros.engine.harness import Harness
from cuda_repros.model.results import read_results
from cuda_repros.system.files import cache_folder
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.hosts import gcc_packages
from cuda_repros.toolchain.platforms import system_library_folders
from support import ROOT, call, write_kernel_repro, write_repro

TRIPLET = "aarch64-linux-gnu"
PRIVATE = ["unshare", "--map-root-user", "--mount"]
# The harness starts itself again, so the kernel must know qemu: here, in this namespace alone.
ARM_ELF = r":arm:M:18:\xb7\x00::{qemu}:"
WITH_QEMU = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf %s "$0" > /proc/sys/fs/binfmt_misc/register
exec "$@"
"""
# On Arm, by default, char is unsigned, and the product would be fused into the sum.
ALIKE_EVERYWHERE = """\
#include "repro.hpp"
__attribute__((optimize("O2"))) static double rest(double a, double b) { return a * a - b; }
REPRO(alike) {
  volatile double near_one = 1 + 0x1p-30;
  EXPECT_EQ(rest(near_one, 1 + 0x1p-29), 0.0);
  const auto letter = gpu.host_input<char>({static_cast<char>(-3)});
  EXPECT_HOLDS(letter, {'a'});
}
"""


def test_packages_and_folders_are_named_for_the_processor(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert gcc_packages(12) == ["gxx_impl_linux-aarch64 12.*", "sysroot_linux-aarch64 2.28.*"]
    assert Path("/usr/lib/aarch64-linux-gnu") in system_library_folders()


def succeed(*command, env=None):
    done = call(*command, env=env)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def on_arm():
    """What to put before a command, so that it and its children can run Arm programs."""
    qemu = shutil.which("qemu-aarch64")
    if platform.machine() == "aarch64":
        pytest.skip("every other test runs on Arm here")
    assert qemu, "install the packages in ci/system-packages"
    prefix = [*PRIVATE, "sh", "-ec", WITH_QEMU, ARM_ELF.format(qemu=qemu)]
    if (tried := call(*prefix, "true")).returncode:
        pytest.skip(f"needs user namespaces, and Linux 6.7 for their own binfmt: {tried.stderr}")
    return [*prefix, "env", f"QEMU_LD_PREFIX=/usr/{TRIPLET}"]


@pytest.fixture
def arm_harness(on_arm, tmp_path, monkeypatch):
    """With an SDK laid out as conda-forge's for Arm is, from Debian's packages."""
    sdk, cxx = tmp_path / "sdk", shutil.which(f"{TRIPLET}-g++")
    (sdk / "bin").mkdir(parents=True)
    for tool in ("g++", "strip"):
        link = sdk / f"bin/aarch64-conda-linux-gnu-{tool}"
        link.symlink_to(shutil.which(f"{TRIPLET}-{tool}"))
    headers = sdk / "targets/sbsa-linux/include"
    headers.mkdir(parents=True)
    shutil.copy(Harness(Cache()).build.told("packages")[-1], headers / "cuda.h")
    options = [f"-DCMAKE_CXX_COMPILER={cxx}", f"-DCMAKE_INSTALL_PREFIX={sdk}", "-DBUILD_GMOCK=OFF"]
    succeed("cmake", "-S/usr/src/googletest", "-B", tmp_path / "gtest", *options)
    succeed("cmake", "--build", tmp_path / "gtest", "--target=install")
    monkeypatch.setenv("CUDA_REPROS_SDK", str(sdk))
    monkeypatch.setenv("CUDA_REPROS_CXXFLAGS", "-O0")
    toolkits = cache_folder("toolkits")
    monkeypatch.setenv("CUDA_REPROS_CACHE", str(tmp_path / "cache"))
    (cache_folder() / "toolkits").symlink_to(toolkits)
    return Harness(Cache())


def test_cells_reach_their_verdicts_on_arm(on_arm, arm_harness, tmp_path):
    known = '[[signature]]\ncheck = "out"\ngot = "7"\n[[fails]]\n[[measured]]\n'
    write_kernel_repro(tmp_path, "right")
    write_kernel_repro(tmp_path, "wrong", expected=known)
    write_kernel_repro(tmp_path, "crash")
    listed = 'flags = ["-ptx"]\nlisting = "ptx"'
    write_repro(tmp_path, "alike", "int x;\n", ALIKE_EVERYWHERE, settings=listed)
    pack, results = tmp_path / "pack", tmp_path / "results.jsonl"
    chosen = ["--catalogue", tmp_path, "--only=fixture/*", "--toolkit=12.6.85", "--arch=sm_90"]
    succeed(*on_arm, sys.executable, "-m", "cuda_repros", "build", "-o", pack, *chosen)
    assert "AArch64" in call("readelf", "--file-header", pack / "cuda-repros").stdout

    # As a Jetson: its GPU is on no PCI bus.
    jetson = tmp_path / "jetson"
    (jetson / "dev/nvgpu").mkdir(parents=True)
    double = [ROOT / "harness/tests/support/fake_libcuda.cpp", "-o", jetson / "libcuda.so.1"]
    succeed(arm_harness.cxx.path, *arm_harness.flags, "-shared", *double)
    env = {"LD_LIBRARY_PATH": jetson, "CUDA_REPROS_SYSROOT": jetson}
    run = [*on_arm, pack / "cuda-repros", "run", "--results", results]
    done = call(*run, env=env)
    assert done.returncode == 1, done.stdout + done.stderr
    cells = read_results(results).cells
    assert {(cell.repro, cell.verdict) for cell in cells} == {
        ("right", "pass"),
        ("wrong", "known"),
        ("crash", "regressed"),
        ("alike", "regressed"),
    }
    (alike,) = (cell.observation for cell in cells if cell.repro == "alike")
    assert [(failure.check, failure.got) for failure in alike.failures] == [("letter", "-3")]

    broken = call(*run, env=env | {"FAKE_CUDA_INIT": "100"})
    assert (broken.returncode, "has NVIDIA hardware" in broken.stdout) == (2, True), broken.stdout
