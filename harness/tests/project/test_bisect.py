"""`bisect`, with faults that show on the host. nvcc compiles C in a twentieth of a second."""

import json
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cuda_repros.toolchain.find import resolve_toolkit
from support import ROOT, call, cli

OLD, BAD = "12.6.85", "13.2.51"
FIXED = ("--bad", BAD, "--control=-DFIXED")
TEST = "echo >> runs; ./app"
MAKEFILE = """\
NVCC = nvcc
app: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(NVCC) $^ -cudart none -o $@
%.o: %.c
\t$(NVCC) -MMD -c $<
-include *.d
"""
# Tells the sides apart by the length of the machine code of the kernel `guilty`.
CODE_SIZE = """\
import io, sys
from pathlib import Path
from elftools.elf.elffile import ELFFile

def size(path):
    fatbin = ELFFile(Path(path).open("rb")).get_section_by_name(".nv_fatbin").data()
    cubin = ELFFile(io.BytesIO(fatbin[fatbin.index(b"\\x7fELF") :]))
    return cubin.get_section_by_name(".text._Z6guiltyIfEvPT_").data_size

sys.exit(not eval(str(size("k.o")) + sys.argv[1]))
"""
KERNELS = """\
__constant__ float scale[2];
namespace { __global__ void hidden(float* x) { *x *= scale[0]; } }
template <class T> __global__ void guilty(T* x) { x[0] = sinf(scale[1]); }
static __global__ void other(float* x) { *x += 1; }
void launch(float* x) { hidden<<<1, 1>>>(x), guilty<<<1, 1>>>(x), other<<<1, 1>>>(x); }
"""
GATHER = """\
struct Scale { int factor; const int* offsets; };
__constant__ int bias;
__global__ void gather(int* out, const short* in, Scale scale) {
  out[threadIdx.x] = in[threadIdx.x] * scale.factor + scale.offsets[threadIdx.x] + bias;
}
extern "C" int check(int words) {
  short* in;
  int *out, *offsets;
  cudaMalloc(&in, 20), cudaMalloc(&out, 40), cudaMalloc(&offsets, 40);
  in[7] = words > 1 ? -5 : 5;  // The test double's memory is the host's.
  gather<<<1, 10>>>(out, in, {3, offsets});
  return out[7] != 3 * in[7];
}
"""


@pytest.fixture
def project(tmp_path):
    (root := tmp_path / "my project").mkdir()
    return root


def write_sources(root, count, guilty, fails_at=1):
    """The program fails if that many of the guilty files were compiled without -DFIXED."""
    (root / "wrong.h").write_text("#ifdef FIXED\n#define WRONG 0\n#else\n#define WRONG 1\n#endif\n")
    for number in range(count):
        value = "WRONG" if number in guilty else 0
        (root / f"f{number}.c").write_text(f'#include "wrong.h"\nint f{number} = {value};\n')
    names = [f"f{number}" for number in range(count)]
    main = f"int main() {{ return {' + '.join(names)} >= {fails_at}; }}"
    (root / "main.c").write_text(f"extern int {', '.join(names)};\n{main}\n")
    (root / "Makefile").write_text(MAKEFILE)


def bisect(root, *options, build="make", test=TEST):
    words = ("bisect", *(options or FIXED), "--build", build, "--test", test, "--json")
    return cli(*words, cwd=root, env={"XDG_STATE_HOME": root.parent / "state"})


def culprits(done, key="stage"):
    assert done.returncode == 1, done.stderr
    return {Path(one["file"]).name: one[key] for one in json.loads(done.stdout)["culprits"]}


def runs(root):
    return len((root / "runs").read_text())


def test_one_file_in_few_runs_and_each_compiled_once_by_a_side(project, tmp_path):
    write_sources(project, 15, {11})
    nvcc = tmp_path / "nvcc"
    real, log = resolve_toolkit(BAD).nvcc, tmp_path / "calls"
    nvcc.write_text(f'#!/bin/sh\necho "$*" >> {log}\nexec {real} "$@"\n')
    nvcc.chmod(0o755)
    done = bisect(project, "--bad", nvcc, "--control=-DFIXED")
    assert culprits(done) == {"f11.c": "preprocessor"}
    assert runs(project) == json.loads(done.stdout)["tests"] <= 2 * math.log2(16) + 8
    compiles = [line for line in log.read_text().splitlines() if " -MD " in line]
    assert len(compiles) == 2 * 16

    assert call("./app", cwd=project).returncode == 0
    assert "wrong.h" in (project / "f3.d").read_text()
    assert call("make", f"NVCC={real}", cwd=project).returncode == 0
    assert call("./app", cwd=project).returncode == 1


@pytest.mark.parametrize(("fails_at", "partners"), [(1, 0), (2, 1)])
def test_two_guilty_files_in_one_call_of_nvcc(project, fails_at, partners):
    write_sources(project, 5, {1, 4}, fails_at)
    found = culprits(bisect(project, build='"$CUDACXX" *.c -cudart none -o app'), "only_with")
    assert {name: len(others) for name, others in found.items()} == dict.fromkeys(
        ("f1.c", "f4.c"), partners
    )


def test_a_tree_that_cmake_configured_and_built_earlier(project):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_executable(app a.cu)\n"
    )
    (project / "a.cu").write_text(  # Neither runtime has the other's function.
        "int main() { cudaDeviceProp gpu; int error = cudaGetDeviceProperties(&gpu, 0);\n"
        "  return error == cudaErrorSharedObjectSymbolNotFound || __CUDACC_VER_MAJOR__ == 13; }\n"
    )
    nvcc = resolve_toolkit(BAD).nvcc
    settings = ("CUDA_COMPILER_FORCED=ON", f"CUDA_COMPILER={nvcc}", "CUDA_ARCHITECTURES=90")
    for command in (("-B", "out", *(f"-DCMAKE_{one}" for one in settings)), ("--build", "out")):
        assert call("cmake", *command, cwd=project).returncode == 0
    configured = (project / "out/CMakeCache.txt").read_bytes()
    sides = ("--bad", BAD, "--good", OLD)
    done = bisect(project, *sides, build="cmake --build out", test="out/app")
    assert culprits(done) == {"a.cu": "front-end"}
    assert (project / "out/CMakeCache.txt").read_bytes() == configured


def test_setuptools_which_looks_only_at_the_sources(project):
    pytest.importorskip("setuptools")
    write_sources(project, 3, {2})
    (project / "setup.py").write_text(
        "import glob, os, setuptools\n"
        "from setuptools.command.build_ext import build_ext\n"
        "class Nvcc(build_ext):\n"
        "    def build_extensions(self):\n"
        "        nvcc = [os.environ['CUDA_HOME'] + '/bin/nvcc', '-Xcompiler=-fPIC']\n"
        "        self.compiler.set_executable('compiler_so', nvcc)\n"
        "        super().build_extensions()\n"
        "setuptools.setup(name='app', py_modules=[], cmdclass={'build_ext': Nvcc},\n"
        "                 ext_modules=[setuptools.Extension('app', glob.glob('*.c'))])\n"
    )
    python = shlex.quote(sys.executable)
    test = f"{python} -c 'import ctypes, sys; exit(ctypes.CDLL(sys.argv[1]).main())' ./app*.so"
    done = bisect(project, build=f"{python} setup.py build_ext --inplace", test=test)
    assert culprits(done) == {"f2.c": "preprocessor"}


@pytest.mark.parametrize(
    ("control", "passes_if", "stage"),
    [("-Xptxas -O0", "> 2500", "ptxas"), ("--use_fast_math", "< 800", "nvvm")],
)
def test_the_stage_and_the_kernel(project, control, passes_if, stage):
    (project / "k.cu").write_text(KERNELS)
    (project / "size.py").write_text(CODE_SIZE)
    test = shlex.join([sys.executable, "size.py", passes_if])
    sides = ("--bad", BAD, f"--control={control}")
    done = bisect(project, *sides, build="nvcc -arch=sm_90 -c k.cu", test=test)
    assert culprits(done) == {"k.cu": stage}
    assert culprits(done, "kernel") == {"k.cu": "void guilty<float>(float*)"}
    assert json.loads(done.stdout)["tests"] <= 8


def test_a_test_that_builds_again_and_has_a_source_of_its_own(project):
    write_sources(project, 2, {1})
    (project / "main.c").rename(project / "check.cc")
    done = bisect(project, build="nvcc -c *.c", test="nvcc *.c check.cc -cudart none && ./a.out")
    assert list(culprits(done)) == ["f1.c"]
    assert json.loads(done.stdout)["notes"] == [f"only the good side compiled {project}/check.cc"]


def test_a_script_that_keeps_any_object_that_is_there(project):
    write_sources(project, 1, {0})
    build = "for f in f0 main; do [ -e $f.o ] || nvcc -c $f.c; done; gcc *.o -o app"
    assert list(culprits(bisect(project, build=build))) == ["f0.c"]


def test_a_fault_of_the_link(project):
    write_sources(project, 1, set())
    sides = ("--bad", BAD, "--control=-Xlinker --defsym=mended=1")
    done = bisect(project, *sides, test="nm app | grep -q mended")
    assert culprits(done) == {"app": "host-linker"}


def test_a_test_that_hangs_fails(project):
    write_sources(project, 1, {0})
    done = bisect(project, *FIXED, "--timeout", "0.5", test="./app || sleep 60")
    assert list(culprits(done)) == ["f0.c"]


@pytest.mark.parametrize(
    ("build", "test", "said"),
    [
        ("make", "true", "passes twice with the bad side too"),
        ("make", "echo broken; false", "with the good side too"),
        ("make", "echo >> runs; ./app || [ $(wc -l < runs) = 2 ]", "flaky"),
        ("make", "echo >> runs; [ $(($(wc -l < runs) % 2)) = 1 ]", "flaky"),
        ("make", "echo >> runs; ./app && [ $(wc -l < runs) -lt 6 ]", "flaky"),
        ("make", "echo >> runs; ./app || [ $(wc -l < runs) = 5 ]", "status 1 and then passes"),
        ("make NVCC={nvcc}", TEST, "bypasses the stand-in: it calls a real nvcc for f0.c, main.c"),
        ("true", TEST, "compiled nothing"),
        ("[ -e app ] || make", TEST, "does not compile"),
        ("make missing", TEST, "No rule to make target"),
    ],
)
def test_what_would_mislead_is_refused(project, build, test, said):
    write_sources(project, 1, {0})
    done = bisect(project, build=build.format(nvcc=resolve_toolkit(BAD).nvcc), test=test)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.parametrize(
    ("sides", "said"), [((), "--good TOOLKIT or --control"), (("--good", BAD), "are both")]
)
def test_it_needs_two_sides(project, sides, said):
    done = bisect(project, "--bad", BAD, *sides)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_it_resumes_after_ctrl_c(project):
    write_sources(project, 7, {5})
    test = "echo >> runs; [ $(wc -l < runs) = 6 ] && touch waits && sleep 60; ./app"
    words = [sys.executable, "-m", "cuda_repros", "bisect", *FIXED, "--build=make", "--test", test]
    environment = {**os.environ, "XDG_STATE_HOME": str(project.parent / "state")}
    with subprocess.Popen(words, cwd=project, env=environment, stderr=subprocess.PIPE) as first:
        while not (project / "waits").exists() and first.poll() is None:
            time.sleep(0.05)
        first.send_signal(signal.SIGTERM)
        assert b"The same command goes on" in first.communicate()[1]
    assert first.returncode == 130
    done = bisect(project, test=test)
    assert (list(culprits(done)), "the answers of 5 tests" in done.stderr) == (["f5.c"], True)
    assert runs(project) == json.loads(done.stdout)["tests"] + 1


def test_the_launch_is_captured_among_the_tests_processes_and_written_for_reduce(project, tmp_path):
    double, library = ROOT / "harness/tests/support/fake_cudart.cpp", tmp_path / "libcuda.so.1"
    call("g++", "-shared", "-fPIC", "-Wl,-soname=libcuda.so.1", double, "-o", library)
    (project / "gather.cu").write_text(GATHER)
    (project / "main.c").write_text("int check(int);\nint main(int n) { return check(n); }\n")
    flags = f"-arch=sm_90 -cudart none --no-device-link -Xlinker {library},-rpath={tmp_path}"
    build, test = f"nvcc {flags} gather.cu main.c -o app", "./app && ./app negative"
    done = bisect(project, "--bad", OLD, "--control=-Xptxas -O0", build=build, test=test)
    assert culprits(done, "notes") == {"gather.cu": []}
    assert json.loads(done.stdout)["tests"] <= 10
    words = shlex.split(culprits(done, "reduce")["gather.cu"])
    assert (words[1], "--control=-Xptxas -O0" in words) == ("reduce", True)
    assert "in[7] = -5;" in Path(words[2]).read_text()
    rebuild = (resolve_toolkit(OLD).nvcc, words[2], *words[words.index("--") + 1 :])
    assert call(*rebuild, cwd=tmp_path).returncode == 0
    assert call(tmp_path / "a.out").stdout == "got 15, want -15\n"
