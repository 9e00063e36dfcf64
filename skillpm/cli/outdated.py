"""`skillpm outdated`."""

from skillpm.cli.options import Names, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import print_changes
from skillpm.cli.render.text import say
from skillpm.errors import count
from skillpm.ops import preview


def outdated(output: OutputFlags, scope: ScopeFlags, names: Names = None) -> int:
    """List what update would move, going by content. Exits 1 if anything would.

    Example: skillpm outdated
    """
    found = preview.outdated(start(scope, output), names or ())
    return finish(found, output, body=_print_outdated, summary=_summary(found))


def _print_outdated(found: preview.Outdated) -> None:
    print_changes(found.skills)
    for name, tag in found.newer.items():
        say(f" {name} has {tag}, outside its version range")


def _summary(found: preview.Outdated) -> str:
    if found.skills:
        return f"{count(len(found.skills), 'update')} available"
    if found.problems:
        return "not everything could be checked"
    return "everything is up to date"
