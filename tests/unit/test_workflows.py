"""The project's own GitHub Actions workflows, and those that the manual offers."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEEDED = bool(os.environ.get("CI"))


@pytest.mark.parametrize("folder", [".github/workflows", "docs/examples/github-actions"])
def test_the_workflows_pass_actionlint(folder):
    if not shutil.which("actionlint"):
        (pytest.fail if NEEDED else pytest.skip)("needs actionlint")
    workflows = sorted((ROOT / folder).glob("*.yml"))
    assert workflows
    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
