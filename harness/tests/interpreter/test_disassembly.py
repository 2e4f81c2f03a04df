"""From cubins to programs."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.toolchain import disassembly
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.cubin import UnloadableError, load_cubin
from cuda_repros.toolchain.disassembly import disassemble
from cuda_repros.toolchain.environments import UnreachableError
from probes.builds import cubin_of, ptx_of

SOURCE = """\
__device__ int start = 3;
extern "C" __global__ void count(float* out, int n) {
  const float nan = __int_as_float(0xffc00000 + SALT);
  for (int i = start; i < n; ++i) out[i] = out[i] > 1.5f ? out[i] : nan;
}
"""


def cubin(salt, arch="sm_90", toolkit="13.2.51", flags=()):
    cache = Cache()
    ptx = ptx_of(cache, toolkit, SOURCE.replace("SALT", str(salt)))
    return cache.path(cubin_of(cache, toolkit, arch, ptx, *flags)).read_bytes()


@pytest.fixture
def programs(tmp_path_factory, monkeypatch):
    """Disassembles in an empty cache, and counts the calls of nvdisasm."""
    nvdisasm, run_capped = disassembly.installed_nvdisasm(), disassembly.run_capped
    monkeypatch.setattr(disassembly, "installed_nvdisasm", lambda: nvdisasm)

    def counted(*arguments):
        programs.calls += 1
        return run_capped(*arguments)

    def programs(contents, *, fresh=True):
        with monkeypatch.context() as patch:
            if fresh:
                programs.folder = tmp_path_factory.mktemp("cache")
            patch.setenv("CUDA_REPROS_CACHE", str(programs.folder))
            patch.setattr(disassembly, "run_capped", counted)
            cache, programs.calls = Cache(), 0
            blobs = [cache.store(content) for content in contents]
            steps = map(disassemble(blobs, cache).get, blobs)
            return [cache.path(s.product).read_text() if s.product else s.outcome for s in steps]

    return programs


def test_a_program_is_the_same_alone_or_in_a_batch_and_is_made_once(programs):
    cubins = [cubin(1), cubin(2), cubin(1, toolkit="12.0.76"), cubin(1, "sm_120")]
    alone = [programs([one])[0] for one in cubins]
    assert programs(cubins) == alone
    assert programs.calls == 2
    assert programs(cubins, fresh=False) == alone
    assert programs.calls == 0
    assert "BRA 0x10" in alone[0]


def test_floats_keep_all_their_bits(programs):
    [program] = programs([cubin(0x123)])
    assert ", 0x3fc00000, " in program
    assert ", 0xffc00123, " in program


def test_what_cannot_be_read_is_skipped_and_spoils_no_other(programs):
    good = cubin(1)
    first = load_cubin(good).code[:16]
    reasons = {
        good.replace(first, b"\xff" * 16): "nvdisasm cannot read the code",
        good[:200]: "no well-formed cubin",
        b"text": "no well-formed cubin",
        cubin(1, flags=["-c"]): "it has not been linked",
    }
    program, *outcomes = programs([good, *reasons])
    assert program.startswith("program 90\n")
    for outcome, reason in zip(outcomes, reasons.values(), strict=True):
        assert (outcome.status, reason in outcome.summary) == ("skipped", True), outcome


def test_with_no_nvdisasm_it_skips_and_tries_again_next_time(programs, monkeypatch):
    def offline():
        raise UnreachableError("no network")

    cubins = [cubin(1)]
    with monkeypatch.context() as patch:
        patch.setattr(disassembly, "installed_nvdisasm", offline)
        [outcome] = programs(cubins)
    assert (outcome.status, outcome.summary.endswith("no network")) == ("skipped", True)
    assert programs(cubins, fresh=False)[0].startswith("program 90\n")


@pytest.fixture(scope="module")
def whole():
    return cubin(1)


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_cubin_is_loaded_or_refused(whole, data):
    damaged = bytearray(whole)
    for place in data.draw(st.lists(st.integers(0, len(whole) - 1), min_size=1, max_size=8)):
        damaged[place] = data.draw(st.integers(0, 255))
    with contextlib.suppress(UnloadableError):
        assert load_cubin(bytes(damaged)).capability < 256
