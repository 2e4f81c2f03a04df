import os
import subprocess

import pytest
from hypothesis import settings

from cuda_repros.engine.harness import Harness
from cuda_repros.engine.native import harness_program, probe_machine
from cuda_repros.toolchain.cache import Cache
from support import ROOT, build, write_kernel_repro, write_repro

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    on_gpu = [item for item in items if item.get_closest_marker("gpu")]
    if on_gpu and not probe_machine(harness_program()).gpus:
        for item in on_gpu:
            item.add_marker(pytest.mark.skip(reason="needs an NVIDIA GPU"))


@pytest.fixture(scope="session", autouse=True)
def no_memory_of_the_users(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    """Each test is on a machine that remembers nothing yet."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder / "cuda-repros"


@pytest.fixture(scope="session")
def fake_gpu(tmp_path_factory):
    """The environment of a machine whose driver is the test double, with one sm_90 GPU."""
    folder = tmp_path_factory.mktemp("fake-gpu")
    harness = Harness(Cache())
    source = ROOT / "harness/tests/support/fake_libcuda.cpp"
    # Programs that another compiler built load it too. It has its own operator new, so it must not
    # borrow the harness's instances of templates.
    library = ("-shared", "-static-libstdc++", "-Wl,--exclude-libs,ALL,-Bsymbolic")
    command = [harness.cxx.path, *harness.flags, *library, source, "-o", folder / "libcuda.so.1"]
    subprocess.run(command, check=True)
    (folder / "dev").mkdir()
    (folder / "dev/nvidiactl").touch()
    return {"LD_LIBRARY_PATH": str(folder), "CUDA_REPROS_SYSROOT": str(folder)}


@pytest.fixture(scope="session")
def no_gpu(fake_gpu, tmp_path_factory):
    """The environment of a machine with no NVIDIA hardware, even where the tests run on one."""
    empty = tmp_path_factory.mktemp("no-gpu")
    return fake_gpu | {"FAKE_CUDA_INIT": "100", "CUDA_REPROS_SYSROOT": str(empty)}


@pytest.fixture(scope="session")
def fixture_pack(tmp_path_factory):
    """Kernels a to d, whose behaviour a test sets with FAKE_CUDA_AS_a, and one compile repro.

    `b` is known to give 7, and `d` may fault.
    """
    catalogue = tmp_path_factory.mktemp("catalogue")
    known = '[[signature]]\ncheck = "out"\ngot = "7"\n[[fails]]\n[[measured]]\n'
    write_kernel_repro(catalogue, "a", settings='deadline = 1\ntags = ["first"]')
    write_kernel_repro(catalogue, "b", settings="deadline = 1", expected=known)
    write_kernel_repro(catalogue, "c", settings="deadline = 3")
    write_kernel_repro(catalogue, "d", settings="faults = true")
    write_repro(catalogue, "builds", "int x;\n", settings='flags = ["-ptx"]')
    return build(catalogue, tmp_path_factory.mktemp("pack"))
