"""What `--force` displaces. In a project it is also copied to the user's own folders, out of `git clean`'s reach."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.scope.record import Move
from skillpm.scope.scope import Scope, user_state


class Backup(NamedTuple):
    for_undo: Path
    """In the scope's own state, which moves with a project."""
    for_good: Path


def back_up(scope: Scope, move: Move) -> Backup:
    """Before the move is taken."""
    if scope.kind != "project":
        return Backup(move.outgoing, move.outgoing)
    folder = user_state() / "displaced" / f"{scope.root.name}-{move.outgoing.parent.name}"
    copy = folder / move.path.name
    try:
        folder.mkdir(parents=True, mode=0o700)
        fs.copy(move.path, copy)
    except OSError:
        # A home that cannot be written, as in many containers, leaves the project's own backup.
        with suppress(OSError):
            fs.remove(folder)
        return Backup(move.outgoing, move.outgoing)
    return Backup(move.outgoing, copy)
