import os
import subprocess

import pytest

from support import ROOT


@pytest.fixture(scope="session")
def with_landlock(tmp_path_factory):
    """Gives the environment of a machine with this version of Landlock, or -1 for none."""
    double = tmp_path_factory.mktemp("kernel") / "old_kernel.so"
    source = ROOT / "harness/tests/support/old_kernel.cpp"
    subprocess.run(["g++", "-shared", "-fPIC", source, "-o", double], check=True)
    preloaded = {"LD_PRELOAD": str(double)}
    return lambda abi: preloaded | {"FAKE_LANDLOCK_ABI": str(abi)}


@pytest.fixture(scope="session")
def nothing_confines(with_landlock, tmp_path_factory):
    """The environment of a machine with no Landlock, whose bubblewrap may not make namespaces."""
    folder = tmp_path_factory.mktemp("path")
    (folder / "bwrap").symlink_to("/bin/false")
    return with_landlock(-1) | {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.fixture
def source(tmp_path):
    def write(text, name="app.cu"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
