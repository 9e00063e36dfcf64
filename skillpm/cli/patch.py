"""`skillpm patch`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import patch as ops


def patch(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    name: Annotated[str, Argument(metavar="NAME", help="An installed skill.", autocompletion=complete_skill)],
    drop: Annotated[bool, flag("--drop", help="Give up the patch, and go back to upstream's files.")] = False,
    resolved: Annotated[bool, flag("--resolved", help="Finish a merge whose conflicts you have resolved.")] = False,
) -> int:
    """Record your edits to a skill, so that teammates get them and updates merge with them.

    Example: skillpm patch pdf
    """
    if drop and resolved:
        raise BadParameter("give --drop or --resolved, not both")
    run = start(scope, output, change)
    if drop:
        report = ops.drop(run, name)
    elif resolved:
        report = ops.resolved(run, name)
    else:
        report = ops.record(run, name)
    return finish_report(report, output)
