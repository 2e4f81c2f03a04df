"""`advise` for a move, a ranking and a project, on a catalogue whose bugs are known."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda_repros.advise.includes import libraries_included_by
from cuda_repros.advise.support import can_build
from cuda_repros.model.architectures import parse_architecture
from cuda_repros.toolchain.find import resolve_toolkit
from support import write_kernel_repro
from support.results import invoke

TOOLKITS = ["12.4.131", "12.8.93", "13.0.88"]
NEW = 'toolkit = "13.0"'
OLD = 'toolkit = "12.4"'
BUGS = {
    # Where it fails, edits to repro.toml, and what it includes.
    "a-found": (NEW, {}),
    "b-fuzzed": (NEW, {"found here": "https://github.com/a/fuzzer/blob/main/1.ptx"}),
    "z-reported": (NEW, {"found here": "https://github.com/a/b/issues/1"}),
    "late": (NEW, {"kind": 'requires = { toolkit = ">=12.8" }\nkind'}),
    "mended": (OLD, {}),
    "refusal": (OLD, {"wrong-answer": "rejects-valid"}),
    "stays": ('toolkit = ">=12"', {}),
    "modern": (NEW, {"kind": 'flags = ["-std=c++20"]\nkind'}),
    "not-so-modern": (NEW, {"kind": 'flags = ["-std=c++20"]\ntags = ["also-cxx17"]\nkind'}),
    "linked": (NEW, {"kind": 'flags = ["-rdc=true"]\nkind'}),
    "linked-or-debug": (NEW, {"kind": 'flags = ["-rdc=true"]\nkind', "Title": "With -G"}),
    "optimised": (f'{NEW}, flags = "default"', {}),
    "hopper": (f'{NEW}, arch = "sm_90"', {}),
    "in-thrust": (NEW, {"ptxas": "headers"}, "thrust/sort.h"),
    "in-half": (NEW, {"ptxas": "headers"}, "cuda_fp16.h"),
}
NEEDS_SOMETHING = {"modern", "linked", "linked-or-debug", "hopper", "in-thrust", "in-half"}
MOVE = ("--from=12.4", "--to=13.0")


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    axes = f'arch = ["sm_80", "sm_90"], flags = ["default", "debug"], toolkit = {TOOLKITS}'
    for name, (fails, edits, *includes) in BUGS.items():
        expected = f'signature = [{{ check = "out" }}]\nfails = [{{ {fails} }}]\n'
        repro = write_kernel_repro(folder, name, expected=f"{expected}measured = [{{ {axes} }}]")
        expectation = folder / "expected" / f"{name}.toml"
        rest = 'route = "sass", target = "sm_90", host = "gcc-12", arch = ['
        expectation.write_text(expectation.read_text().replace("arch = [", rest))
        text = (repro / "repro.toml").read_text()
        for old, new in edits.items():
            text = text.replace(old, new)
        (repro / "repro.toml").write_text(text)
        (repro / "repro.cu").write_text("".join(f"#include <{one}>\n" for one in includes))

    def ask(*arguments):
        done = invoke("advise", *arguments, "--only=fixture/*", "--catalogue", folder)
        if done.exit_code:
            return str(done.exception)
        return json.loads(done.output) if "--json" in arguments else done.output

    return ask


def listed(text):
    return [line.split()[0] for line in text.splitlines() if " Title of " in line]


def test_a_move_lists_what_it_adds_and_fixes_with_real_projects_first(ask):
    shown = listed(ask(*MOVE))
    assert (shown[:3], shown[-1]) == (["z-reported*", "a-found", "b-fuzzed"], "mended")
    assert set(listed(ask(*MOVE, "--all"))) - set(shown) == {"late", "refusal", "stays"}
    assert "late" in listed(ask("--from=12.8", "--to=13.0"))


def test_with_no_destination_the_toolkits_are_ranked(ask):
    ranked = ask("--from=12.4", "--json")
    rows = [(one["version"], one["bugs"], one["adds"], one["fixes"]) for one in ranked["ranking"]]
    assert rows == [("12.8.93", 1, 0, 2), ("12.4.131", 3, 0, 0), ("13.0.88", 12, 11, 2)]
    assert ranked["new_code"] == ["late"]
    assert "12.8.93 is the best" in ask()


def test_a_toolkit_that_cannot_build_for_the_gpu_is_not_ranked(ask):
    assert ask("--arch=sm_120", "--json")["cannot_build"] == {"12.4.131": ["sm_120"]}
    assert "13.0 cannot build for sm_70" in ask(*MOVE, "--arch=sm_70")
    assert "no measured toolkit builds for all of sm_210" in ask("--arch=sm_210")
    assert "builds for all of sm_70, sm_110" in ask("--arch=sm_70", "--arch=sm_110")


@pytest.mark.parametrize("version", ["12.0.76", "12.6.85", "13.2.51"])
def test_the_table_of_architectures_agrees_with_nvcc(version):
    toolkit = resolve_toolkit(version, install=True)
    for name in [35, 50, 72, 75, 85, 88, 89, 90, "90a", 100, "100f", 101, 103, 107, 110, 120, 121]:
        arch = parse_architecture(str(name))
        assert can_build(toolkit.number, arch) == toolkit.supports(arch), name


def project(folder, flags="", source="", compiler="nvcc", **headers):
    (folder / "my include").mkdir()
    for name, text in headers.items():
        (folder / "my include" / f"{name}.h").write_text(text)
    (folder / "k.cu").write_bytes(source.encode())
    arch = "" if "arch" in flags else "-arch=sm_80"
    command = f"{compiler} -I'my include' {arch} {flags} -c k.cu"
    entry = {"directory": str(folder), "file": "k.cu", "command": command}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    return folder


@pytest.mark.parametrize(
    ("flags", "source", "possible"),
    [
        ("", "#include <cuda_runtime.h>\n#include <vector>\n#include <stdio.h>", ""),
        ("--std c++20", "", "modern"),
        ("-dc", "", "linked linked-or-debug"),
        ("-gencode arch=compute_90a,code=sm_90a", "", "hopper"),
        ("-arch=native", "", "hopper"),
        ("", "#include <cublas_v2.h>", "in-half"),
        ("", '\ufeff# include "outer.h"\r\n', "in-thrust in-half"),
        ("-include outer.h", "", "in-thrust in-half"),
        ("", "#ifdef HIP\n#include <hip/absent.h>\n#endif", ""),
        ("", "#ifndef K\n#define K\n#include <absent/all.h>\n#endif", "in-thrust in-half"),
        ("", "#include CHOSEN", "in-thrust in-half"),
    ],
)
def test_a_project_rules_out_only_what_it_cannot_have(ask, tmp_path, flags, source, possible):
    inner = '#include "outer.h"\n#if A\n#include <cub/cub.cuh>\n#endif'
    project(tmp_path, flags, source, outer="#include <inner.h>", inner=inner)
    advice = ask(tmp_path, *MOVE, "--json")
    assert advice["ruled_out"].keys() == NEEDS_SOMETHING - set(possible.split())
    assert {item["id"] for item in advice["adds"]} & NEEDS_SOMETHING == set(possible.split())


def test_a_debug_build_rules_out_the_optimiser_s_bugs(ask, tmp_path):
    ruled_out = ask(project(tmp_path, "-G"), *MOVE, "--json")["ruled_out"]
    assert ruled_out.keys() ^ NEEDS_SOMETHING == {"optimised", "linked-or-debug"}


def test_a_project_is_never_called_unaffected(ask, tmp_path):
    text = ask(project(tmp_path), "--from=12.8", "--to=12.8")
    assert "may be in the 1 CUDA file" in text
    assert "unaffected" not in text


def test_a_project_names_its_own_toolkit(ask, tmp_path):
    project(tmp_path, compiler=resolve_toolkit("12.6.85", install=True).nvcc)
    assert ask(tmp_path, "--to=13.0", "--json")["from"] == "12.6.85"


def test_a_project_may_use_the_system_s_copy_of_a_toolkit_of_ours(ask, tmp_path, monkeypatch):
    ours = resolve_toolkit("12.6.85", install=True).nvcc
    nvcc = tmp_path / "cuda/bin/nvcc"
    nvcc.parent.mkdir(parents=True)
    nvcc.write_text(f'#!/bin/sh\nexec "{ours}" "$@"\n')
    nvcc.chmod(0o755)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "cuda"))
    assert ask(project(tmp_path, compiler=nvcc), "--to=13.0", "--json")["from"] == "12.6.85"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--to=13.0"], "needs --from"),
        (["--driver=580"], "for a binary"),
        (["--header", "--cmake"], "choose one"),
        (["--header", *MOVE], "every toolkit"),
        (["/"], "has no compile_commands.json"),
    ],
)
def test_options_that_do_not_go_together(ask, arguments, error):
    assert error in ask(*arguments)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["#if", "#endif", "#include", "<", '"', "\n", "\0", " ", "é"])))
def test_an_include_is_found_after_any_text(pieces):
    assert libraries_included_by("".join(pieces) + "\n#include <cuda/atomic>") == {"libcu++"}
