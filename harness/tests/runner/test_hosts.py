import subprocess

import pytest

from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.hosts import install_gcc, open_host, resolve_host
from cuda_repros.toolchain.pairing import UnsupportedHostError, hosts_to_vary, working_compiler

NEW_GLIBC = "gcc-12+glibc-2.41"


def toolkit(version):
    return resolve_toolkit(version, install=True)


@pytest.mark.parametrize("wish", ["clang", "clang++", "clang-14", "clang++-14"])
def test_every_name_of_clang_gives_its_cxx_driver(wish):
    host = resolve_host(wish)
    assert (host.name, host.path.name[:7]) == ("clang-14", "clang++")


def test_the_hosts_to_vary_are_those_that_the_toolkit_supports():
    assert hosts_to_vary(toolkit("12.0.76")) == ["gcc-12", "clang-14", NEW_GLIBC]
    gccs = ["gcc-12", "gcc-13", "gcc-14", "gcc-15"]
    assert hosts_to_vary(toolkit("13.2.51")) == [*gccs, "clang-21", NEW_GLIBC]


def glibc_seen_by(host, folder):
    """Its strtol is one that glibc has only since 2.38."""
    source = b'#include <cstdlib>\nint main() { return strtol("0", 0, 0) + __GLIBC_MINOR__; }'
    subprocess.run([host.path, "-xc++", "-", "-o", folder / "program"], input=source, check=True)
    return subprocess.run(folder / "program", check=False).returncode


def test_a_newer_glibc_is_in_the_name_and_in_no_other_host(tmp_path):
    host = resolve_host(NEW_GLIBC)
    assert open_host(host.path).name == NEW_GLIBC
    assert glibc_seen_by(host, tmp_path) == 41
    assert glibc_seen_by(install_gcc(12), tmp_path) == 28


def test_a_clash_with_glibc_is_a_finding_and_an_unsupported_host_is_not(tmp_path):
    clashing = working_compiler(toolkit("12.6.85"), Cache(), NEW_GLIBC)
    assert '"cospi"' in clashing.try_canary(Cache()).summary
    too_new = tmp_path / "g++"
    too_new.write_text('#!/bin/sh\nexec g++ -w -U__GNUC__ -D__GNUC__=99 "$@"\n')
    too_new.chmod(0o755)
    with pytest.raises(UnsupportedHostError, match="unsupported GNU version"):
        working_compiler(toolkit("12.6.85"), Cache(), str(too_new))


def test_a_glibc_that_cannot_be_had_is_refused_with_those_that_can():
    with pytest.raises(UserError, match=r"these can: 2\.41"):
        resolve_host("gcc-12+glibc-2.99")
