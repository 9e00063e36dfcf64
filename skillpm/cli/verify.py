"""`skillpm verify`."""

from skillpm.cli.members import with_members
from skillpm.cli.options import ChangeFlags, Offline, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import skills_and_plugins
from skillpm.errors import count
from skillpm.ops import verify as ops


def verify(output: OutputFlags, scope: ScopeFlags, offline: Offline = False) -> int:
    """Check, offline, that the manifest, the lock and every installed file agree.

    Example: skillpm sync --locked && skillpm verify
    """

    def tell(verified: ops.Verified) -> int:
        return finish(verified, output, summary=_summary(verified))

    run = start(scope, output, ChangeFlags(offline=offline))
    return with_members(run, output, lambda each, _: ops.verify(each), tell, is_a_check=True)


def _summary(verified: ops.Verified) -> str:
    files = f"{count(verified.files, 'file')} in {count(verified.copies, 'folder')}"
    checked = f"{skills_and_plugins(verified.skills, verified.plugins)} ({files})"
    if verified.problems:
        return f"{count(len(verified.problems), 'problem')} in {checked}"
    return f"verified {checked}"
