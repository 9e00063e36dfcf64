"""What a plan does to agents' own files, and what it must leave there."""

from collections.abc import Iterator

from skillpm.installer.actions import Verb
from skillpm.installer.copies import CopyState
from skillpm.installer.entries import EntryAction, EntryPlan, FileChange
from skillpm.model.entry import Slot
from skillpm.model.report import SettingsChange
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError, some


def settings_changes(entries: EntryPlan) -> list[SettingsChange]:
    return [_describe(change) for change in sorted(entries.files)]


def entry_faults(entries: EntryPlan) -> Iterator[Diagnostic]:
    """Yield an error for each file that cannot be edited, and each entry that is left because it was edited."""
    yield from entries.faults
    for action in entries.actions:
        if action.verb is Verb.BLOCK and action.state is CopyState.EDITED:
            yield _edited(action)


def reminder_to_commit(entries: EntryPlan) -> list[str]:
    shared = sorted(fs.pretty(change.path) for change in entries.files if change.is_shared)
    return [f"your team shares {some(shared)}, so commit the change there too"] if shared else []


def place_of(slot: Slot) -> str:
    return f"{'.'.join(slot.key)} in {fs.pretty(slot.file)}" if slot.key else fs.pretty(slot.file)


def _describe(change: FileChange) -> SettingsChange:
    if change.before is None:
        return SettingsChange(str(change.path), "added", change.is_shared)
    return SettingsChange(str(change.path), "removed" if change.after is None else "updated", change.is_shared)


def _edited(action: EntryAction) -> Diagnostic:
    verb = "removes" if action.entry.value is None else "replaces"
    error = SkillpmError(
        f"{place_of(action.entry.slot)} is not as skillpm writes it, and is left as it is",
        f"--force {verb} it and keeps a backup",
        kind=ErrorKind.EDITED,
    )
    return failure(error, action.entry.owner or None)
