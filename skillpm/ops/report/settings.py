"""What a plan does to agents' own files, and what it must leave there."""

from collections.abc import Iterator
from pathlib import Path

from skillpm.installer.actions import Verb
from skillpm.installer.copies import CopyState
from skillpm.installer.entries import EntryAction, EntryPlan, FileChange
from skillpm.installer.plan import Plan
from skillpm.model.entry import Entry, Slot
from skillpm.model.report import SettingsChange
from skillpm.project.drift import drift
from skillpm.project.scope import Scope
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


def stale_entries(scope: Scope, entries: EntryPlan) -> Iterator[Diagnostic]:
    """Yield an error for each entry that a sync would write."""
    causes = {
        Verb.INSTALL: "is missing",
        Verb.REPLACE: "is not the version that the lock pins",
        Verb.REMOVE: "is installed but not in the lock",
    }
    for action in entries.actions:
        if action.changes_disk:
            yield drift(scope, action.entry.owner, f"{place_of(action.entry.slot)} {causes[action.verb]}")


def what_waits(plan: Plan, entries: EntryPlan) -> Iterator[str]:
    """Say which parts are not where they belong, and wait for a command that a person types."""
    scope = plan.scope
    if plan.placement.waiting:
        command = scope.command("sync", "--yes")
        names = some(list(plan.placement.waiting))
        yield f"only Claude Code has more than the skills of {names}; {command} gives other agents the rest"
    behind: dict[Path, Entry] = {}
    for action in entries.actions:
        if action.verb is Verb.SPARE and action.entry.value is not None:
            behind.setdefault(action.entry.slot.file, action.entry)
    if behind:
        command = scope.team.command("install", "-a", next(iter(behind.values())).agent)
        files = some(sorted(map(fs.pretty, behind)))
        yield f"your team shares {files}, where a plugin's parts are out of date; {command} updates them"


def entry_notices(plan: Plan, entries: EntryPlan) -> Iterator[str]:
    """Warn of the parts that do not go in, or do not go away, for the packages that this run changes or names."""
    news = {action.name for action in plan.actions if action.changes_disk}.union(plan.request.goals or ())
    winners = {entry.slot: winner for entry, winner in entries.outranked}
    places: dict[tuple[str, str], list[str]] = {}
    for entry, reason in entries_not_set(entries):
        if entry.owner in news or winners.get(entry.slot) in news:
            places.setdefault((f"{entry.owner} does not set", reason), []).append(place_of(entry.slot))
    for action in entries.actions:
        entry = action.entry
        if entry.owner in news and action.verb is Verb.SPARE and entry.value is None and not action.is_withheld:
            reason = "your team shares that file; only a remote server there still works"
            places.setdefault((f"{entry.owner} keeps", reason), []).append(place_of(entry.slot))
    for entry in entries.out_of_reach:
        if entry.owner in news:
            reason = f"this run's HOME and variables lead elsewhere; run {plan.scope.command('sync')} with the old ones"
            places.setdefault((f"{entry.owner} keeps", reason), []).append(place_of(entry.slot))
    for (start, reason), found in places.items():
        yield f"{start} {some(found, 3)}, since {reason}"


def entries_not_set(entries: EntryPlan) -> Iterator[tuple[Entry, str]]:
    """Yield each entry that a plugin has and its agent does not get, with the reason."""
    for action in entries.actions:
        if action.is_withheld and action.entry.is_set_elsewhere:
            yield action.entry, "you have your own in another file"
        elif action.is_withheld:
            yield action.entry, "your team shares that file and this choice is yours alone"
        elif action.is_users_own and action.entry.value not in (None, action.found):
            yield action.entry, "you have your own there"
    for entry, winner in entries.outranked:
        yield entry, f"{winner} has that name, with other settings"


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
