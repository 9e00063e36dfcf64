"""Backups of the user's work. A project's are also copied to the user's own folders, out of `git clean`'s reach."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpm.installer.record import Move
from skillpm.project.scope import Scope, user_state
from skillpm.util import fs


class Backup(NamedTuple):
    for_undo: Path
    """In the scope's own state, which moves with a project."""
    for_good: Path


def back_up(scope: Scope, move: Move) -> Backup:
    """Return where the move's backups are. Call this before the move is taken."""
    return Backup(move.outgoing, _copy_out_of_project(scope, move.path, move.outgoing))


def keep_copy(scope: Scope, path: Path) -> Path:
    """Copy a file or a folder that is about to go, and return the backup in the scope's state."""
    backup = scope.own("displaced", os.urandom(4).hex()) / path.name
    backup.parent.mkdir(parents=True)
    fs.copy(path, backup)
    _copy_out_of_project(scope, path, backup)
    return backup


def keep_text(scope: Scope, name: str, text: str) -> Path:
    """Keep text that is about to go in a file of this name, and return the safest backup."""
    backup = scope.own("displaced", os.urandom(4).hex()) / name
    backup.parent.mkdir(parents=True, mode=0o700)
    backup.write_bytes(text.encode())
    return _copy_out_of_project(scope, backup, backup)


def _copy_out_of_project(scope: Scope, path: Path, backup: Path) -> Path:
    """Make a second backup of `path` if that is needed and possible, and return the safer of the two."""
    if scope.kind != "project":
        return backup
    folder = user_state() / "displaced" / f"{scope.root.name}-{backup.parent.name}"
    copy = folder / path.name
    try:
        folder.mkdir(parents=True, mode=0o700)
        fs.copy(path, copy)
    except OSError:
        # A home that cannot be written, as in many containers, leaves the project's own backup.
        with suppress(OSError):
            fs.remove(folder)
        return backup
    return copy
