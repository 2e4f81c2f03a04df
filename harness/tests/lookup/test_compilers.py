"""What the tables say of NVRTC, clang, a bare ptxas and host compilers."""

import json

import pytest

from support import write_kernel_repro
from support.results import invoke

OLD, NEW = "12.2.140", "12.6.85"
MEASURED = {
    "shared": [
        ("nvcc", "gcc-12", [OLD, NEW], [NEW]),
        ("ptxas", f"nvcc-{OLD}", ["12.3.107", "12.4.99"], ["12.4.99"]),
        ("nvrtc", "none", [OLD, "12.4.127"], ["12.4.127"]),
        ("clang-23", "none", [NEW], []),
        ("nvjitlink", "none", [OLD], []),
    ],
    "hosted": [("nvcc", "gcc-12", [OLD, NEW], []), ("nvcc", "gcc-13", [NEW], [NEW])],
    "run-time": [("nvrtc", "none", [OLD, "12.6.77"], ["12.6.77"])],
    "old-clang": [("clang-14", "none", [OLD, NEW], [OLD, NEW]), ("clang-23", "none", [NEW], [])],
}
WRITTEN_FOR = {"run-time": '["nvrtc"]', "old-clang": '["clang-14", "clang"]'}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    for name, rows in MEASURED.items():
        expected = '[[signature]]\ncheck = "out"\n'
        for compiler, host, toolkits, failing in rows:
            where = f'compiler = "{compiler}"\nhost = "{host}"\n'
            expected += f'[[measured]]\n{where}route = "sass"\ntoolkit = {toolkits}\n'
            if failing:
                where = where if name == "hosted" else f'compiler = "{compiler}"\n'
                expected += f"[[fails]]\n{where}toolkit = {failing}\n"
        settings = f"compilers = {WRITTEN_FOR[name]}" if name in WRITTEN_FOR else ""
        write_kernel_repro(folder, name, expected=expected, settings=settings)

    def ask(command, *arguments):
        only = [] if command == "show" else ["--only", "fixture/*"]
        output = invoke(command, *arguments, *only, "--catalogue", folder).output
        return json.loads(output) if "--json" in arguments else output

    return ask


def test_list_names_the_compilers_and_hosts(ask):
    listed = {one["id"]: one for one in ask("list", "--json")}
    assert {name: (one["status"], one["affected"]) for name, one in listed.items()} == {
        "shared": ("not-retested", f"12.4.99 to {NEW}"),
        "hosted": ("not-retested", NEW),
        "run-time": ("not-retested", "NVRTC 12.6.77"),
        "old-clang": ("fixed", f"clang-14 with {OLD} to {NEW}"),
    }
    assert listed["shared"]["compilers"]["clang-23"] == ""
    assert "nvjitlink" not in listed["shared"]["compilers"]  # No compiler fails with its release.
    assert "Title of shared [nvcc, nvrtc]" in ask("list")
    assert "Title of hosted [with gcc-13]" in ask("list")


def test_a_toolkit_that_never_met_the_host_has_not_passed(ask):
    shown = ask("show", "hosted", "--json")
    assert shown["measured"]["toolkit"] == {NEW: "fail"}
    assert shown["by_host"] == {"gcc-12": "pass", "gcc-13": "fail"}


def test_a_bare_ptxas_narrows_the_guard_and_clang_has_none(ask):
    assert "> 12003107" in ask("show", "shared", "--json")["guard"]
    assert ask("show", "old-clang", "--json")["guard"] == ""
    assert "OLD_CLANG" not in ask("advise", "--header")


def test_the_page_has_nvcc_s_columns_and_tables_for_the_rest(ask):
    page = ask("list", "--markdown")
    assert "| Bug | Effect | Also in | 12.2 | 12.6 |" in page
    assert "- Host compilers: gcc-12, gcc-13\n" in page
    assert f"| shared | {NEW} | 12.4.127 |  | ✓ |" in page
    assert f"| shared | 12.4.99 to {NEW} | {OLD} to 12.3.107 |" in page
    assert "| hosted | ✓ | ● |" in page
    assert f"| {NEW} | 3 | 3 | 3 |" in page


def test_advise_ranks_whole_toolkits_and_says_what_a_bug_needs(ask):
    assert [one["version"] for one in ask("advise", "--json")["ranking"]] == [OLD, NEW]
    advice = ask("advise", "--from=12.2", "--to=12.6", "--json")
    assert {one["id"]: one["note"] for one in advice["adds"]} == {
        "shared": "",
        "run-time": "only in NVRTC",
    }
    assert advice["independent"] == ["old-clang"]
    assert "only ptxas" in ask("advise", "--from=12.3", "--to=12.4")
