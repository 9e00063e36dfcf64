"""The finished changes that `undo` can reverse, and the bounds on how many of them are kept."""

import os
from pathlib import Path

from skillpm.installer.copies import holds_git
from skillpm.installer.record import ENTRY
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.limits import Limit

HISTORY = 20
HISTORY_BYTES = Limit("SKILLPM_MAX_HISTORY_MB", 200, "MB", 10**6)


def record_file(scope: Scope, entry: str) -> Path:
    """Return the path of an entry's record, which exists once the change is finished."""
    return scope.own("history", entry, "record.json")


def finished(scope: Scope) -> list[str]:
    """Return the entries that can be undone, newest first."""
    return [entry for entry in _entries(scope) if record_file(scope, entry).exists()]


def newest_record(scope: Scope) -> Path | None:
    entries = finished(scope)
    return record_file(scope, entries[0]) if entries else None


def new_entry(scope: Scope) -> str:
    numbers = [int(entry.partition("-")[0]) for entry in finished(scope)]
    return f"{max(numbers, default=0) + 1:06}-{os.urandom(3).hex()}"


def drop_unfinished(scope: Scope) -> None:
    """Delete abandoned staging, and what an undo has left. No journal may be pending."""
    for entry in set(_entries(scope)) - set(finished(scope)):
        _drop(scope, entry)


def drop_oldest(scope: Scope, most_bytes: int) -> None:
    """Delete the entries beyond the limits on number and size. The newest stays whatever its size."""
    total = 0
    for age, entry in enumerate(finished(scope)):
        if age > 0:
            total += fs.size_of(scope.own("history", entry))
        if age >= HISTORY or total > most_bytes:
            record_file(scope, entry).unlink()
            _drop(scope, entry)


def _entries(scope: Scope) -> list[str]:
    history = scope.own("history")
    if not history.is_dir():
        return []
    return sorted(filter(ENTRY.fullmatch, os.listdir(history)), reverse=True)


def _drop(scope: Scope, entry: str) -> None:
    for folder in scope.own("history", entry, "old").glob("*"):
        if not fs.is_link(folder) and holds_git(folder):
            # A .git is the user's, however it came to be here.
            shelter = scope.own("displaced", f"{entry}-{folder.name}")
            shelter.parent.mkdir(exist_ok=True)
            fs.rename(folder, shelter)
    fs.remove(scope.own("history", entry))
