import subprocess
from pathlib import Path

import pytest

from cuda_repros.model.pack import read_manifest
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.hosts import HostCompiler, install_gcc, open_host, resolve_host
from cuda_repros.toolchain.pairing import (
    UnsupportedHostError,
    hosts_to_vary,
    supports,
    working_compiler,
)
from support import build, cli, write_repro

NEW_GLIBC = "gcc-12+glibc-2.41"
HOSTS = [("gcc", 13), ("gcc", 14), ("clang", 18), ("clang", 19)]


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


def test_further_hosts_build_only_the_repros_with_their_axis(tmp_path):
    clean = "#ifdef __clang__\n#error not with clang\n#endif\n"
    for name, axes in {"plain": [], "by-host": ["host"], "by-glibc": ["glibc-2.41"]}.items():
        write_repro(tmp_path, name, clean, settings=f"axes = {axes}")
    matrix = tmp_path / "hosts.toml"
    matrix.write_text(
        f'toolkits = ["12.6.85"]\nhosts = ["conda-gcc-12"]\n'
        f'further_hosts = ["conda-gcc-12", "clang-14", "{NEW_GLIBC}"]\n'
    )

    def outcomes(*options):
        pack = build(tmp_path, tmp_path / "pack", "--matrix", matrix, *options)
        return sorted((c.repro, c.host, c.build.status) for c in read_manifest(pack).cells)

    exact = f"gcc-{install_gcc(12).version.rpartition('.')[0]}"
    usual = [("by-glibc", "gcc-12", "ok"), ("by-host", exact, "ok"), ("plain", "gcc-12", "ok")]
    further = [("by-glibc", NEW_GLIBC, "failed"), ("by-host", "clang-14", "failed")]
    assert outcomes() == sorted(usual + further)
    assert outcomes("--host", "conda-gcc-12") == usual


def test_a_toolkit_supports_hosts_up_to_its_own_limit():
    hosts = [HostCompiler(Path(), f"{name}-{major}", f"{major}.1", "") for name, major in HOSTS]
    assert [supports(toolkit("12.6.85"), host) for host in hosts] == [True, False, True, False]


@pytest.mark.parametrize(
    "name",
    [
        "amx-builtins-undefined",  # With GCC 12.4, and not with 12.2.
        "host-code-loses-parentheses:lambda-subscript",  # Only built, beside shapes that run.
    ],
)
def test_an_export_takes_what_its_shape_needs(name, tmp_path):
    done = cli("export", name, "-o", tmp_path / "report", "--toolkit", "12.6.85")
    assert "12.6.85 shows it" in done.stdout + done.stderr
