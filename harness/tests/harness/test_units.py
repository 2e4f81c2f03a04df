"""Runs the C++ unit tests, which are linked with the objects that the harness was."""

from cuda_repros.engine.harness import Harness
from cuda_repros.toolchain.cache import Cache
from support import call


def test_the_unit_tests_pass():
    with Harness(Cache()).build.built("unit-tests") as program:
        done = call(program, "--gtest_brief=1", env={"GTEST_FILTER": "*"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[  PASSED  ] 0 tests" not in done.stdout
