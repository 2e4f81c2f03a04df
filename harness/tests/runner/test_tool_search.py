from cuda_repros.engine.native import harness_program
from cuda_repros.engine.tools import find_tools
from cuda_repros.toolchain import tools
from cuda_repros.toolchain.toolkit import Toolkit


def test_the_runner_finds_tools_where_a_pack_does_and_in_its_own_folders(tmp_path, monkeypatch):
    harness_program()  # Built while PATH still has a compiler.
    own, on_path, installed, home = folders = [tmp_path / name / "bin" for name in "abcd"]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "some-tool").touch(0o755)
    monkeypatch.setenv("PATH", f"{on_path}:{own}")
    monkeypatch.setenv("CUDA_HOME", str(home.parent))
    monkeypatch.setattr(tools, "tool_folders", lambda: [installed])
    toolkit = Toolkit(own / "nvcc", "13.0.88", own, (), (), "")
    assert find_tools("some-tool", toolkit) == [f"{folder}/some-tool" for folder in folders]
    monkeypatch.setenv("CUDA_REPROS_SOME_TOOL", "/opt/mine")
    assert find_tools("some-tool", toolkit) == ["/opt/mine"]
