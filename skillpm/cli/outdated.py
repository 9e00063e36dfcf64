"""`skillpm outdated`."""

from skillpm.cli.members import with_members
from skillpm.cli.options import Names, OutputFlags, ScopeFlags
from skillpm.cli.present import finish, start
from skillpm.cli.render.changes import print_changes
from skillpm.cli.render.text import say
from skillpm.errors import count
from skillpm.ops import outdated as ops


def outdated(output: OutputFlags, scope: ScopeFlags, names: Names = None) -> int:
    """List what update would move, going by content. Exits 1 if anything would.

    Example: skillpm outdated
    """

    def tell(found: ops.Outdated) -> int:
        return finish(found, output, body=_print_outdated, summary=_summary(found))

    return with_members(start(scope, output), output, ops.outdated, tell, names or ())


def _print_outdated(found: ops.Outdated) -> None:
    print_changes(found.skills)
    for name, tag in found.newer.items():
        say(f" {name} has {tag}, outside its version range")
    for name, ref in found.pinned.items():
        say(f" {name} is pinned to {ref}, and upstream has a newer version")


def _summary(found: ops.Outdated) -> str:
    held = [change for change in found.skills if change.action in ("held", "failed")]
    if found.skills:
        available = f"{count(len(found.skills), 'update')} available"
        return f"{available}; {len(held)} cannot be taken" if held else available
    if found.problems:
        return "not everything could be checked"
    if found.pinned:
        return f"nothing to update, but {count(len(found.pinned), 'pinned skill')} could be newer"
    return "everything is up to date"
