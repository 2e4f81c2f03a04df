"""Compilers as sites set them up: behind wrappers, old, or laid out by a distribution."""

import os
import shutil
from pathlib import Path

import pytest

from cuda_repros.model.pack import read_manifest
from cuda_repros.toolchain import find
from cuda_repros.toolchain.cache import Cache, key_of
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.hosts import install_gcc, open_host, resolve_host
from cuda_repros.toolchain.nvcc import Nvcc
from cuda_repros.toolchain.pairing import catalogue_compiler
from cuda_repros.toolchain.toolkit import Toolkit
from support import build, cli, run_pack, write_kernel_repro, write_repro

TOOLKIT = "12.6.85"
HOST_REJECTS = '#ifndef __CUDA_ARCH__\nint f() { asm("no such instruction"); return 0; }\n#endif\n'


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def statuses(pack):
    return [cell.build.status for cell in read_manifest(pack).cells]


@pytest.mark.skipif(not shutil.which("ccache"), reason="needs ccache")
@pytest.mark.parametrize("wrapped", ["g++", "nvcc"])
def test_a_bug_shows_through_ccache(tmp_path, wrapped):
    (tmp_path / wrapped).symlink_to(shutil.which("ccache"))
    path = f"{tmp_path}:{resolve_toolkit(TOOLKIT).bin}:{os.environ['PATH']}"
    write_repro(tmp_path, "x", HOST_REJECTS)
    assert statuses(build(tmp_path, tmp_path / "pack", env={"PATH": path})) == ["failed"]


def test_a_compile_that_makes_nothing_is_no_pass(tmp_path):
    idle = 'case "$*" in *" -c "*repro*) exit 0;; esac'
    host = script(tmp_path / "g++", f'{idle}\nexec {shutil.which("g++")} "$@"')
    write_repro(tmp_path, "x", HOST_REJECTS)
    options = ["--catalogue", tmp_path, "--only", "x", "--host", host]
    done = cli("build", "-o", tmp_path / "pack", *options)
    assert (done.returncode, statuses(tmp_path / "pack")) == (2, ["error"])
    assert "made nothing" in done.stderr


def test_only_a_wrapped_compiler_forgets_what_earlier_releases_kept(tmp_path):
    def keeps_its_key(toolkit, host):
        return Nvcc(toolkit, host).key == key_of(toolkit.fingerprint, host.fingerprint)

    toolkit, host = resolve_toolkit(TOOLKIT), install_gcc(12)
    nvcc = script(tmp_path / "nvcc", f'exec {toolkit.nvcc} "$@"')
    gxx = script(tmp_path / "g++", f'exec {host.path} "$@"')
    assert keeps_its_key(toolkit, host)
    assert not keeps_its_key(resolve_toolkit(str(nvcc)), host)
    assert not keeps_its_key(toolkit, open_host(gxx))


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs Clang")
def test_a_changed_header_takes_effect_under_clang(tmp_path):
    header = tmp_path / "far away.h"
    write_repro(tmp_path, "x", f'#include "{header}"\n', settings='flags = ["-ptx"]')
    for text, status in (("static_assert(true);", "ok"), ("static_assert(false);", "failed")):
        header.write_text(text)
        assert statuses(build(tmp_path, tmp_path / "pack", "--host", "clang++")) == [status]


def test_a_host_that_cannot_do_the_standard_skips_the_cell(tmp_path):
    write_repro(tmp_path, "x", "consteval int f() { return 1; }", settings='flags = ["-std=c++20"]')
    pack = build(tmp_path, tmp_path / "pack", "--toolkit", TOOLKIT, "--host", "conda-gcc-8")
    (cell,) = read_manifest(pack).cells
    assert cell.build.status == "skipped"
    assert cell.build.summary == "the host compiler cannot do -std=c++20"


def test_a_repro_that_names_no_standard_gets_cxx17_from_an_old_host(tmp_path):
    write_repro(tmp_path, "x", "static_assert(__cplusplus == 201703);", settings='flags = ["-ptx"]')
    pack = build(tmp_path, tmp_path / "pack", "--toolkit", TOOLKIT, "--host", "conda-gcc-8")
    assert statuses(pack) == ["ok"]


def test_the_default_host_can_do_every_standard(tmp_path, monkeypatch):
    script(tmp_path / "g++", f'exec {install_gcc(8).path} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert resolve_host("g++").name == "gcc-8"
    assert catalogue_compiler(resolve_toolkit("12.0.76"), Cache()).host.name == "gcc-12"


@pytest.fixture
def distribution(tmp_path):
    """A toolkit as Debian lays it out under /usr."""
    real, usr = resolve_toolkit(TOOLKIT), tmp_path / "usr"
    private = usr / "lib/nvidia-cuda-toolkit/bin"
    private.mkdir(parents=True)
    script(usr / "bin/nvcc", f'exec {private}/nvcc "$@"')
    shutil.copy(real.nvcc, private)
    for name in ("ptxas", "cudafe++", "fatbinary", "nvlink"):
        (usr / "bin" / name).symlink_to(real.bin / name)
    (private / "crt").symlink_to(real.bin / "crt")
    (private / "cicc").symlink_to(real.bin / "../nvvm/bin/cicc")
    (usr / "include").symlink_to(real.include_folders[0])
    libraries = (*real.library_folders, *Path("/usr/lib").glob("*-linux-gnu"))
    (private / "nvcc.profile").write_text(
        f"NVVMIR_LIBRARY_DIR = {real.bin}/../nvvm/libdevice\nCICC_PATH = $(_HERE_)\n"
        "PATH += $(_HERE_):\n"
        f"LIBRARIES =+ $(_SPACE_) {' '.join(f'-L{folder}' for folder in libraries)}\n"
    )
    return usr / "bin/nvcc"


def test_a_distributions_toolkit_works_with_our_gcc_and_another_ptxas_on_path(
    tmp_path, distribution
):
    write_kernel_repro(tmp_path, "k")
    write_repro(tmp_path, "links", "int main() {}\n", settings='flags = ["-link"]')
    other = script(tmp_path / "other/ptxas", "echo 'release 9.0, V9.0.1'; exit 1")
    env = {"PATH": f"{other.parent}:{os.environ['PATH']}:{distribution.parent}"}
    chosen = ("--toolkit", distribution, "--host", "conda-gcc-12")
    pack = build(tmp_path, tmp_path / "pack", *chosen, env=env)
    assert statuses(pack) == ["ok"] * 4  # The kernel by three routes, and the link.


def test_the_runtime_of_cuda_11_is_found(tmp_path):
    (tmp_path / "libcudart.so.11.0").touch()
    toolkit = Toolkit(tmp_path / "nvcc", "11.8.89", tmp_path, (), (tmp_path,), "")
    assert toolkit.runtime_library == tmp_path / "libcudart.so.11.0"


def test_an_older_driver_gets_ptx_that_it_compiles(tmp_path, fake_gpu):
    write_kernel_repro(tmp_path, "k")
    write_repro(tmp_path, "x", "int x;\n", settings='flags = ["-ptx"]')
    path = f"{resolve_toolkit('13.2.51').bin}:{os.environ['PATH']}"
    env = fake_gpu | {"FAKE_CUDA_VERSION": "12070", "PATH": path}
    pack = build(tmp_path, tmp_path / "pack", env=env)
    added = [(c.repro, c.route) for c in read_manifest(pack).cells if c.toolkit == TOOLKIT]
    assert added == [("k", "jit")]
    assert "pass" in run_pack(pack, tmp_path / "r.jsonl", env=env).verdicts("k", "jit")


def test_a_driver_older_than_every_toolkit_is_named_and_the_build_goes_on(tmp_path, fake_gpu):
    write_kernel_repro(tmp_path, "k")
    options = ["-o", tmp_path / "pack", "--catalogue", tmp_path, "--only", "k"]
    done = cli("build", *options, env=fake_gpu | {"FAKE_CUDA_VERSION": "11040"})
    assert done.returncode == 0
    assert "no JIT cell will run" in done.stderr


@pytest.mark.parametrize(
    ("driver", "starter"),
    [((12, 0), "12.0.76"), ((12, 7), TOOLKIT), ((13, 0), (12, 9, 86)), ((), (12, 9, 86))],
)
def test_a_machine_with_no_nvcc_gets_a_toolkit_that_its_driver_takes(monkeypatch, driver, starter):
    monkeypatch.setattr(find, "_system_compilers", list)
    monkeypatch.setattr(find, "install_toolkit", lambda version: version)
    chosen = resolve_toolkit("default", driver=lambda: driver)
    assert getattr(chosen, "version", chosen) == starter
