"""`skillpm update`."""

from skillpm.cli.members import with_members
from skillpm.cli.options import ChangeFlags, Names, OutputFlags, ScopeFlags
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import update as ops


def update(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, names: Names = None) -> int:
    """Move pins to what upstream has now, and sync.

    Example: skillpm update pdf
    """
    run = start(scope, output, change)
    return with_members(run, output, ops.update, lambda report: finish_report(report, output), names or ())
