"""`skillpm update`."""

from skillpm.cli.options import ChangeFlags, Names, OutputFlags, ScopeFlags
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import update as ops


def update(output: OutputFlags, scope: ScopeFlags, change: ChangeFlags, names: Names = None) -> int:
    """Move pins to what upstream has now, and sync.

    Example: skillpm update pdf
    """
    report = ops.update(start(scope, output, change), names or ())
    return finish_report(report, output)
