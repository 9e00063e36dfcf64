"""`skillpm patch`."""

from typing import Annotated

from typer import Argument, BadParameter

from skillpm.cli.options import How, Output, Where, complete_skill, flag
from skillpm.cli.present import start
from skillpm.cli.render.report import finish_report
from skillpm.ops import patch as patching


def patch(
    output: Output,
    where: Where,
    how: How,
    name: Annotated[str, Argument(metavar="NAME", help="An installed skill.", autocompletion=complete_skill)],
    drop: Annotated[bool, flag("--drop", help="Give up the patch, and go back to upstream's files.")] = False,
    resolved: Annotated[bool, flag("--resolved", help="Finish a merge whose conflicts you have resolved.")] = False,
) -> int:
    """Record your edits to a skill, so that teammates get them and updates merge with them.

    Example: skillpm patch pdf
    """
    if drop and resolved:
        raise BadParameter("give --drop or --resolved, not both")
    operation = patching.drop if drop else patching.resolved if resolved else patching.record
    return finish_report(operation(start(where, output, how), name), output)
