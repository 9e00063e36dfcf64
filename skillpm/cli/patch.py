"""`skillpm patch`."""

from typing import Annotated

from typer import BadParameter

from skillpm.cli.completion import complete_skill
from skillpm.cli.options import ChangeFlags, OutputFlags, ScopeFlags, argument, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import patch as ops


def patch(
    output: OutputFlags,
    scope: ScopeFlags,
    change: ChangeFlags,
    name: Annotated[str, argument("NAME", complete_skill)],
    drop: Annotated[bool, flag("--drop", help="Discard the saved edits, and go back to the source's files.")] = False,
    resolved: Annotated[bool, flag("--resolved", help="Finish a merge, once you have resolved its conflicts.")] = False,
) -> int:
    """Save your edits to an installed skill.

    Edit the installed copy of the skill NAME, then run this. The edits are saved
    in skillpm-patches/. Once you commit that, teammates get them too, and
    `skillpm update` merges them into each new version.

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
