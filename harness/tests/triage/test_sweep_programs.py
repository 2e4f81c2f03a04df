"""Sweeps of programs as their users have them, and over host compilers."""

import pytest

from cuda_repros.toolchain.choosing import open_compiler
from cuda_repros.triage import diagnosis
from cuda_repros.triage.bench import LiveBench
from cuda_repros.triage.subject import load_subject
from cuda_repros.triage.sweep import sweep_bench
from support import cli
from support.sweeping import CRASHES_THE_MIDDLE_PTXAS, MIDDLE, NEW, outcomes, sweep

WRONG_IF_OPTIMISED = (
    "int answer() {\n#ifdef __OPTIMIZE__\nreturn 24;\n#else\nreturn 42;\n#endif\n}\n"
)
READS = """\
#include <stdio.h>
int main(int, char** argv) {
  int a = 0, b = 0, c = 0;
  FILE *fixed = fopen("input.txt", "r"), *named = fopen(argv[1], "r");
  if (!fixed || !named) return 2;
  fscanf(fixed, "%d", &a), fscanf(named, "%d", &b), scanf("%d", &c);
  return a + b + c != 6;
}
"""


def test_a_main_in_another_source_is_run_from_a_pasted_command(source, tmp_path):
    source(WRONG_IF_OPTIMISED, "lib.cu")
    source("int answer();\nint main() { return answer() != 42; }", "main.cpp")
    done, result = sweep("nvcc -O1 lib.cu main.cpp -o app", [NEW], cwd=tmp_path)
    assert (done.returncode, result["judged_by"]) == (1, "status")
    assert result["stage"] == "host-compiler"


def test_a_correct_program_gets_its_input_and_passes(source, tmp_path):
    source("1", "input.txt"), source("2", "my data"), source("3", "typed")
    options = ("--args", "'my data'", "--stdin", "typed")
    done, result = sweep(source(READS), [NEW], *options, cwd=tmp_path)
    assert (done.returncode, result["judged_by"]) == (0, "status")


def test_a_named_toolkit_without_the_architecture_never_reads_as_correct(source):
    flags = ("-gencode", "arch=compute_61,code=compute_61", "-ptx")
    done = cli("sweep", source("int x;"), "--toolkit", MIDDLE, "--toolkit", NEW, "--", *flags)
    assert done.returncode == 1
    assert f"{NEW} cannot build it" in done.stdout
    assert "nowhere" not in done.stdout


def test_a_program_gets_its_toolkits_nvrtc_and_needs_no_gpu_for_it(source, tmp_path):
    (tmp_path / "other").mkdir()
    source("// NVIDIA\n#error This is of another toolkit.\n", "other/nvrtc.h")
    sees_other = f'case "$*" in *-nostdinc*) ;; *) set -- -idirafter {tmp_path}/other "$@";; esac'
    (host := source(f'#!/bin/sh\n{sees_other}\nexec g++ "$@"\n', "g++")).chmod(0o755)
    text = """#include <nvrtc.h>
int main() {
  nvrtcProgram program;
  int major = 0, minor = 0;
  nvrtcVersion(&major, &minor);
  nvrtcCreateProgram(&program, "__global__ void k() {}", "k.cu", 0, nullptr, nullptr);
  return nvrtcCompileProgram(program, 0, nullptr) || minor != __CUDACC_VER_MINOR__;
}"""
    done, result = sweep(source(text), [MIDDLE], "--host", host, "--", "-lnvrtc")
    assert (done.returncode, outcomes(result)) == (0, {MIDDLE: "pass"})


@pytest.fixture
def odd_host(source):
    """It calls itself GCC 9, and defines ODD."""
    script = '#!/bin/sh\n[ "$1" = -dumpfullversion ] && echo 9.1.0 && exit\nexec g++ -DODD "$@"\n'
    (path := source(script, "odd-g++")).chmod(0o755)
    return str(path)


FAILS_WITH_ODD = "#ifdef ODD\nunion { int a : 4; } u{5}; auto x = __builtin_odd();\n#endif\n"


def test_the_fewest_flags_keep_the_host_only_where_it_matters(source, odd_host):
    flags = ("--", "-ptx", "-arch=sm_90", "-DIDLE", "-ccbin", odd_host)
    _, result = sweep(source(FAILS_WITH_ODD), [NEW], *flags)
    assert result["fewest_flags"] == ["-ccbin", odd_host, "-ptx", "-arch=sm_90"]
    _, result = sweep(source(CRASHES_THE_MIDDLE_PTXAS), [MIDDLE], "--", "-cubin", *flags[2:])
    assert result["fewest_flags"] == ["-cubin", "-arch=sm_90"]


def test_each_named_host_gets_a_row(source, odd_host):
    hosts = ("--host", "g++", "--host", odd_host)
    done, result = sweep(source(FAILS_WITH_ODD), [NEW], *hosts, "--", "-ptx")
    rows = [(row["host"] == "gcc-9", row["outcome"]) for row in result["toolkits"]]
    assert (done.returncode, rows) == (1, [(False, "pass"), (True, "fail")])
    assert (result["host"], result["similar"]) == ("gcc-9", [])


LOSES_ITS_TYPE = """\
template <auto N> struct Number { using type = decltype(N); };
template <class T> void use(T) { static_assert(sizeof(typename T::type) == sizeof(long)); }
void one() { constexpr long n = 7; Number<n> unused; }
void two() { constexpr long n = 7; use(Number<n>{}); }
"""


@pytest.mark.parametrize("installs", [False, True])
def test_the_front_end_is_at_fault_for_what_it_hands_the_host(
    source, odd_host, monkeypatch, installs
):
    """The other host is one that would have to be fetched."""
    monkeypatch.setattr(
        diagnosis, "further_hosts", lambda _, at_hand: [] if at_hand else [odd_host]
    )
    subject = load_subject(source(f"#ifndef ODD\n{LOSES_ITS_TYPE}#endif"), ["-c"])
    with LiveBench(subject, [MIDDLE], "sm_90") as bench:
        result = sweep_bench(bench, None, (), installs_hosts=installs)
    assert (result.stage, result.at_fault, result.own_fault) == ("host-compiler", "front-end", [])
    assert result.depends_on_host == installs
    assert [row.outcome for row in result.hosts] == (["fail", "pass"] if installs else [])


def test_a_named_host_is_kept_even_where_it_is_the_default(source, monkeypatch):
    monkeypatch.setattr(diagnosis, "further_hosts", lambda *_, **__: [])
    host = str(open_compiler("nvcc", MIDDLE).host.path)
    subject = load_subject(source(LOSES_ITS_TYPE), ["-c", "-ccbin", host])
    with LiveBench(subject, [MIDDLE], "sm_90") as bench:
        assert sweep_bench(bench, None, ()).fewest_flags[:2] == ("-ccbin", host)


def test_an_export_names_the_stage_at_fault(source, tmp_path):
    done = cli("export", source(LOSES_ITS_TYPE), "--toolkit", MIDDLE, "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert "Stage at fault: front-end" in (tmp_path / "out/report.md").read_text()
