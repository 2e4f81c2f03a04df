"""`advise FILE`, on what real toolkits build."""

import contextlib
import json
import random
import zipfile

import pytest

from cuda_repros.advise.members import read_members
from cuda_repros.system.errors import UserError
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import resolve_toolkit
from cuda_repros.toolchain.pairing import working_compiler
from support import call
from support.results import invoke

MAX3 = "max3-drops-negation"  # In ptxas 12.6 to 13.3, and in the JIT of drivers 580 to 595.
IN_HEADERS = "pow-negative-real-base-nan"


def code(*targets):
    return [f"-gencode=arch=compute_{one.split('_')[1]},code={one}" for one in targets]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")

    def nvcc(version, output, *flags):
        toolkit = resolve_toolkit(version, install=True)
        libraries = [f"-L{one}" for one in toolkit.library_folders]
        host = working_compiler(toolkit, Cache()).host.path
        done = call(toolkit.nvcc, "-ccbin", host, *libraries, *flags, "-o", output, cwd=folder)
        assert done.returncode == 0, done.stderr

    for name in "ab":
        (folder / f"{name}.cu").write_text(f"__global__ void {name}(int* p) {{ *p = 1; }}")
    (folder / "main.c").write_text("int main() {}")
    nvcc("12.6.85", "old.o", "-c", "a.cu", *code("sm_80", "compute_80"))
    nvcc("12.0.76", "old.cubin", "-cubin", "a.cu", "-arch=sm_90a")
    nvcc("12.0.76", "hopper.o", "-c", "b.cu", "-arch=sm_90")  # cuobjdump 13 refuses it.
    nvcc("12.6.85", "general.o", "-c", "a.cu", *code("sm_80", "sm_90"))
    nvcc("12.6.85", "ampere.o", "-c", "b.cu", *code("sm_80"))
    special = code("sm_90a", "compute_90a", "sm_100f", "compute_120f")
    nvcc("13.2.51", "new.o", "-c", "b.cu", *special, "-Xfatbin=-compress-all")
    nvcc("13.2.51", "linked", "-rdc=true", "a.cu", "main.c", "-arch=sm_80")
    nvcc("12.6.85", "program", "old.o", "main.c")  # With an empty fat binary for sm_52.
    archives = {
        "both.a": ["old.o", "new.o"],
        "stale.a": ["general.o", "ampere.o"],
        "picks.a": ["general.o", "ampere.o", "hopper.o"],
    }
    for name, objects in archives.items():
        assert call("ar", "rc", name, *objects, cwd=folder).returncode == 0
    with zipfile.ZipFile(folder / "some.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(folder / "program", "some/_native.so.1")
        wheel.writestr("some/__init__.py", "")
    return folder


def ask(path, *options):
    done = invoke("advise", path, *options, "--only", MAX3, "--only", IN_HEADERS, "--json")
    return json.loads(done.stdout) | {"status": done.exit_code}


@pytest.mark.parametrize(
    ("file", "options", "runs"),
    [
        *[(name, "sm_86", "sass") for name in ("old.o", "program", "some.whl", "linked")],
        *[(name, "sm_120", "jit") for name in ("old.o", "program", "some.whl", "linked")],
        *[(name, "sm_75", "no") for name in ("old.o", "some.whl", "linked", "both.a")],
        *[("new.o", gpu, "sass") for gpu in ("sm_90", "sm_90a", "sm_100", "sm_103")],
        ("new.o", "sm_110", "no"),
        ("new.o", "sm_121", "jit"),
        ("old.cubin", "sm_90", "sass"),
        ("old.cubin", "sm_100", "no"),
        ("both.a", "sm_80", "partly"),
        ("both.a", "sm_90", "jit"),
        ("hopper.o", "sm_90", "sass"),
        ("stale.a", "sm_90", "partly"),
        ("picks.a", "sm_90", "sass"),
        ("picks.a", "sm_100", "partly"),
        ("old.o", "sm_80 --driver 535", "sass"),
        ("old.o", "sm_90 --driver 550.54.15", "no"),
        ("old.o", "sm_90 --driver 12.6", "jit"),
        ("new.o", "sm_90 --driver 575", "no"),
        ("new.o", "sm_120 --driver 580", "no"),
    ],
)
def test_how_it_runs(built, file, options, runs):
    advice = ask(built / file, "--arch", *options.split())
    assert (advice["runs"], advice["status"]) == (runs, int(runs in ("no", "partly")))


def test_each_part_names_its_toolkit_and_code(built):
    advice = ask(built / "both.a")
    assert [(part["toolkits"], part["sass"], part["ptx"]) for part in advice["parts"]] == [
        (["12.6"], ["sm_80"], ["sm_80"]),
        (["13.2.51"], ["sm_90a", "sm_100f"], ["sm_90a", "sm_120f"]),
    ]
    assert (advice["runs"], advice["status"]) == (None, 0)


@pytest.mark.parametrize(
    ("file", "gpu", "bugs", "jit_bugs"),
    [
        ("new.o", "sm_90", [MAX3, IN_HEADERS], []),
        ("old.cubin", "sm_90", [IN_HEADERS], []),
        ("old.o", "sm_90", [IN_HEADERS], [MAX3]),
        ("old.o", "sm_75", [], []),
    ],
)
def test_the_bugs_are_those_of_whoever_makes_the_code(built, file, gpu, bugs, jit_bugs):
    advice = ask(built / file, "--arch", gpu, "--driver=595")
    assert [[bug["id"] for bug in advice[key]] for key in ("bugs", "jit_bugs")] == [bugs, jit_bugs]


def test_the_text_ends_in_the_answer(built):
    text = invoke("advise", built / "some.whl", "--arch=sm_90", "--only", MAX3).output
    assert text.splitlines()[-2:] == [
        "some.whl was built by CUDA 12.6.",
        "It runs on sm_90 through the driver's JIT. It needs driver 555 (CUDA 12.5) or newer.",
    ]


@pytest.mark.parametrize(
    ("file", "size", "error"),
    [
        ("a.cu", None, "no program, library"),
        ("program", 100_000, "cut short"),
        ("some.whl", 1000, "cannot be unpacked"),
        ("/bin/sh", None, "holds no device code"),
    ],
)
def test_what_cannot_be_read_is_an_error(built, tmp_path, file, size, error):
    (tmp_path / "given").write_bytes((built / file).read_bytes()[:size])
    assert error in str(invoke("advise", tmp_path / "given", "--only", MAX3).exception)


def test_damage_gives_an_answer_or_an_error(built, tmp_path):
    whole, choice = (built / "old.o").read_bytes(), random.Random(1)
    start, answers = whole.index(b"\x50\xed\x55\xba"), 0
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[start + choice.randrange(160)] = choice.randrange(256)
        (tmp_path / "damaged.o").write_bytes(damaged)
        with contextlib.suppress(UserError):
            answers += len(read_members(tmp_path / "damaged.o"))
    assert 0 < answers < 60
