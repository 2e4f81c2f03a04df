import pytest

from cuda_repros.system.errors import UserError
from cuda_repros.toolchain import drivers, environments
from cuda_repros.toolchain.drivers import compat_driver


def test_a_release_is_fetched_once(tmp_path, monkeypatch):
    fetched = []

    def install(specs, folder):
        fetched.extend(specs)
        (folder / "cuda-compat").mkdir()
        (folder / "cuda-compat/libcuda.so.1").touch()

    monkeypatch.setenv("CUDA_REPROS_CACHE", str(tmp_path))
    monkeypatch.setattr(environments, "install_conda", install)
    monkeypatch.setattr(drivers, "packaged_releases", lambda _: ["590.9.01", "590.48.01", "595.1"])
    folder = compat_driver("590")
    monkeypatch.delattr(drivers, "packaged_releases")
    assert compat_driver("590.48.01") == compat_driver(str(folder)) == folder
    assert fetched == ["cuda-compat-impl ==590.48.01"]


def test_an_unknown_release_is_refused_with_those_that_can_be_had():
    with pytest.raises(UserError, match=r"59 cannot be fetched; these can: .*590\.48\.01"):
        compat_driver("59")


def test_a_folder_from_which_no_driver_would_load_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"nor a folder with libcuda\.so\.1"):
        compat_driver(str(tmp_path))
    (tmp_path / "a:b").mkdir()
    (tmp_path / "a:b/libcuda.so.1").touch()
    with pytest.raises(UserError, match="cannot be loaded"):
        compat_driver(str(tmp_path / "a:b"))
