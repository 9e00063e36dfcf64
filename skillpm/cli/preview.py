"""`skillpm outdated` and `diff`."""

from typing import Annotated

from skillpm.cli.options import How, Offline, Output, Where, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import print_changes
from skillpm.cli.render.text import print_diff, say
from skillpm.cli.sync import Names
from skillpm.errors import count
from skillpm.ops import preview


def outdated(output: Output, where: Where, names: Names = None) -> int:
    """List what update would move, going by content. Exits 1 if anything would.

    Example: skillpm outdated
    """

    def body(found: preview.Outdated) -> None:
        print_changes(found.skills)
        for name, tag in found.newer.items():
            say(f" {name} has {tag}, outside its version range")

    def summary(found: preview.Outdated) -> str:
        if found.skills:
            return f"{count(len(found.skills), 'update')} available"
        return "not everything could be checked" if found.problems else "everything is up to date"

    return finish(preview.outdated(start(where, output), names or ()), output, body, summary)


def diff(
    output: Output,
    where: Where,
    names: Names = None,
    local: Annotated[bool, flag("--local", help="Show your edits that no patch records.")] = False,
    offline: Offline = False,
) -> int:
    """Show the text that update would change.

    Example: skillpm diff pdf
    """
    run = start(where, output, How(offline=offline))
    found = (preview.diff_local if local else preview.diff)(run, names or ())
    if not (found.skills or found.problems or output.json):
        run.ui.tell("no edits" if local else "nothing would change")
    return finish(found, output, lambda _: print_diff("".join(one.text for one in found.skills)))
