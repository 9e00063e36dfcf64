"""The project's own GitHub Actions workflows, and those that `init --github` writes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEEDED = bool(os.environ.get("CI"))


def require_actionlint_to_pass(folder):
    if not shutil.which("actionlint"):
        (pytest.fail if NEEDED else pytest.skip)("needs actionlint")
    workflows = sorted(folder.glob("*.yml"))
    assert workflows
    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_projects_own_workflows_pass_actionlint():
    require_actionlint_to_pass(ROOT / ".github/workflows")


def test_a_teams_workflows_pass_actionlint(me):
    me.git("init", "-q")
    me(f"init --github --from https://git.example/acme/skillpm@{'a' * 40}")
    require_actionlint_to_pass(me.project / ".github/workflows")
