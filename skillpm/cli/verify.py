"""`skillpm verify`."""

from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.errors import count
from skillpm.ops import verify as ops


def verify(output: OutputFlags, scope: ScopeFlags, offline: Offline = False) -> int:
    """Check, offline, that the manifest, the lock and every installed file agree.

    Example: skillpm sync --locked && skillpm verify
    """
    verdict = ops.verify(start(scope, output, ChangeFlags(offline=offline)))
    return finish(verdict, output, summary=_summary(verdict))


def _summary(verdict: ops.Verdict) -> str:
    files = f"{count(verdict.files, 'file')} in {count(verdict.copies, 'folder')}"
    checked = f"{count(verdict.skills, 'skill')} ({files})"
    if verdict.problems:
        return f"{count(len(verdict.problems), 'problem')} in {checked}"
    return f"verified {checked}"
