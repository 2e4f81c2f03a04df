import os

import yaml

from cuda_repros.toolchain.environments import conda_environment
from support import ROOT, call


def test_the_workflows_and_their_scripts_pass_actionlint_and_shellcheck():
    tools = conda_environment("actionlint", ["actionlint", "shellcheck"]) / "bin"
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    workflows = [ROOT / ".github/workflows" / name for name in ("ci.yml", "nightly.yml")]
    scripts = [
        path for path in (ROOT / "ci").iterdir() if path.is_file() and os.access(path, os.X_OK)
    ]
    for command in (["actionlint", *workflows], ["shellcheck", *scripts]):
        done = call(*command, env=env)
        assert done.returncode == 0, done.stdout + done.stderr


def test_a_night_that_is_run_again_finds_no_artifacts_name_taken():
    jobs = yaml.safe_load((ROOT / ".github/workflows/nightly.yml").read_text())["jobs"]
    steps = [step for job in jobs.values() for step in job["steps"]]
    uploads = [step["with"] for step in steps if "/upload-" in step.get("uses", "")]
    assert len(uploads) == 3
    for upload in uploads:
        assert upload.get("overwrite") or "github.run_attempt" in upload.get("name", "")
    assert uploads[-1]["name"] == "page-${{ github.run_attempt }}"
    assert "format('page-{0}', github.run_attempt)" in jobs["run"]["outputs"]["page"]
    assert steps[-1]["with"]["artifact_name"] == "${{ needs.run.outputs.page }}"
