"""`skillpm undo`."""

from pathlib import Path
from typing import Annotated

from skillpm.cli.options import ChangeFlags, DryRun, Offline, OutputFlags, ScopeFlags, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say, table
from skillpm.ops import undo as ops
from skillpm.util import fs


def undo(
    output: OutputFlags,
    scope: ScopeFlags,
    yes: Annotated[bool, flag("-y", "--yes", help="Allow any hook or server that this brings back.")] = False,
    dry_run: DryRun = False,
    offline: Offline = False,
) -> int:
    """Reverse the last change that skillpm made.

    It puts back skillpm.toml, skillpm.lock and the installed skills. Run it
    again to go further back.

    Example: skillpm undo
    """
    run = start(scope, output, ChangeFlags(yes=yes, dry_run=dry_run, offline=offline))
    return finish(ops.undo(run), output, body=_print_undone)


def _print_undone(undone: ops.Undone) -> None:
    restored = [["restored", fs.pretty(Path(path))] for path in undone.restored]
    deleted = [["deleted", fs.pretty(Path(path))] for path in undone.deleted]
    table(restored + deleted, indent=" ")
    for backup in undone.kept:
        say(f"a backup of the patch that this took away is in {fs.pretty(Path(backup))}")
    verb = "would undo" if undone.dry_run else "undid"
    say(f"{verb}: {undone.command}")
