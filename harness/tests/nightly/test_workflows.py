import os

from cuda_repros.toolchain.environments import conda_environment
from support import ROOT, call


def test_the_workflows_and_their_scripts_pass_actionlint_and_shellcheck():
    tools = conda_environment("actionlint", ["actionlint", "shellcheck"]) / "bin"
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    workflows = [ROOT / ".github/workflows" / name for name in ("ci.yml", "nightly.yml")]
    scripts = [ROOT / "ci" / name for name in ("nightly", "update-docs", "update-picture")]
    for command in (["actionlint", *workflows], ["shellcheck", *scripts]):
        done = call(*command, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
