"""`skillpm diff`."""

from typing import Annotated

from skillpm.cli.options import ChangeFlags, Names, Offline, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import print_diff
from skillpm.ops import diff as ops


def diff(
    output: OutputFlags,
    scope: ScopeFlags,
    names: Names = None,
    local: Annotated[bool, flag("--local", help="Show your edits that no patch records.")] = False,
    offline: Offline = False,
) -> int:
    """Show the text that update would change.

    Example: skillpm diff pdf
    """
    run = start(scope, output, ChangeFlags(offline=offline))
    compare = ops.diff_local if local else ops.diff
    found = compare(run, names or ())
    if not (found.skills or found.problems or output.json):
        run.ui.tell("no edits" if local else "nothing would change")
    text = "".join(skill.text for skill in found.skills)
    return finish(found, output, body=lambda _: print_diff(text))
