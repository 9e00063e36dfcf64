"""`skillpm undo`."""

from pathlib import Path

from skillpm import fs
from skillpm.cli.options import DryRun, How, Offline, Output, Where
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import say, table
from skillpm.ops import undo as ops


def undo(output: Output, where: Where, dry_run: DryRun = False, offline: Offline = False) -> int:
    """Put back the manifest, the lock and the files as they were before the last change.

    Example: skillpm undo
    """

    def body(done: ops.Undone) -> None:
        groups = (("restored", done.restored), ("deleted", done.deleted))
        table([[verb, fs.pretty(Path(path))] for verb, paths in groups for path in paths], indent=" ")
        say(f"{'would undo' if done.dry_run else 'undid'}: {done.command}")

    return finish(ops.undo(start(where, output, How(dry_run=dry_run, offline=offline))), output, body)
