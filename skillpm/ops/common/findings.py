"""What `validate`, `audit` and `pack` return, and how a file is named there."""

import os
from pathlib import Path

from skillpm.content.lint.rules import Finding
from skillpm.ops.run import Run
from skillpm.project.scope import git_root
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.frozen import frozen


@frozen
class Findings(Outcome):
    findings: list[Finding]

    def exit_code(self, *, strict: bool = False) -> int:
        failed = any(strict or finding.level == "error" for finding in self.findings)
        return max(int(failed), super().exit_code(strict=strict))


def shown_path(run: Run, path: Path) -> str:
    """Spell a path from the current folder wherever that is near, since that is what editors and CI resolve."""
    here = run.scope.cwd
    path = fs.real(path)
    if fs.is_inside(path, git_root(here) or here):
        path = Path(os.path.relpath(path, here))
    return path.as_posix()
