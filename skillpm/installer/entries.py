"""Brings the entries in agents' files in line with what is wanted.

Entries follow from the manifest and the installed copies, so no journal records them. They are worked out again after
each change, after a kill and after `undo`.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.agents.folders import is_settings_file
from skillpm.agents.table import AGENTS
from skillpm.content.files import Content, from_bytes
from skillpm.installer.actions import Verb, displaces, verb_for
from skillpm.installer.backup import keep_text
from skillpm.installer.copies import CopyState
from skillpm.installer.ownership import tracked_paths
from skillpm.model.entry import TEAM_SETUP, Entry, Slot
from skillpm.model.names import SKILL_FILE
from skillpm.project.entry_receipts import (
    EntryReceipt,
    EntryReceipts,
    digest_of,
    parse_entry_receipts,
    render_entry_receipts,
)
from skillpm.project.layers import State
from skillpm.project.receipts import ENTRY_RECEIPTS
from skillpm.project.scope import Scope
from skillpm.project.settings_file import SettingsFile, open_settings, read_text
from skillpm.sources.git.checkout import committed_text
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError

_CHANGES = (Verb.INSTALL, Verb.REPLACE, Verb.REMOVE)


class Owner(NamedTuple):
    """How far a run may go with the entries of one package, or of the team's set-up."""

    is_frozen: bool = False
    """Its entries stay as they are."""
    is_absent: bool = False
    """It is locked but has no whole copy here, so that only receipts tell what it needs."""
    is_new: bool = False
    """The lock did not have it. What is in one of its slots is the user's, unless another package gave it."""
    may_commit: bool = False
    """Its entries may change in a file that the team commits."""
    is_forced: bool = False


class WantedEntries(NamedTuple):
    entries: Sequence[Entry]
    former: Sequence[Entry]
    """What the manifest and the lock gave before. Such a value is skillpm's, though it came with a clone."""
    team_files: Collection[Path]
    """The files that are meant to be committed, whether or not git tracks them yet."""
    owner: Callable[[str], Owner]


class EntryAction(NamedTuple):
    entry: Entry
    """Its value is None if it is not wanted."""
    found: Any
    receipt: EntryReceipt | None
    state: CopyState
    verb: Verb
    is_withheld: bool = False
    """Whether it is personal and its file is the team's, or the user has its key in another file."""

    @property
    def changes_disk(self) -> bool:
        return self.verb in _CHANGES

    @property
    def is_users_own(self) -> bool:
        """Whether the slot holds something that skillpm did not write."""
        return self.state is CopyState.FOREIGN and self.verb is Verb.BLOCK


class FileChange(NamedTuple):
    path: Path
    """With links followed."""
    before: str | None
    after: str | None
    is_shared: bool
    """Whether the team commits it."""


class EntryPlan(NamedTuple):
    actions: Sequence[EntryAction] = ()
    files: Sequence[FileChange] = ()
    generated: Sequence[Path] = ()
    """The files that will hold nothing but packages' entries. Git is told to leave them out."""
    faults: Sequence[Diagnostic] = ()
    """One for each file that cannot be edited."""
    receipts: Sequence[bytes | None] = ()
    """The receipts while the files are written, and afterwards. Empty if nothing changes."""
    outranked: Sequence[tuple[Entry, str]] = ()
    """Each entry whose slot gets another value, with the owner of that value."""
    out_of_reach: Sequence[Entry] = ()
    """Those that were written under another home, or in a folder that the agent's variables no longer name."""

    def planned_skills(self) -> dict[Path, Content | None]:
        """Return each command that is written as a skill, by its folder. None for one that is removed."""
        texts = {change.path.parent: change.after for change in self.files if change.path.name == SKILL_FILE}
        return {
            path: Content({SKILL_FILE: from_bytes(text.encode())}) if text else None for path, text in texts.items()
        }


def plan_entries(state: State, wanted: WantedEntries) -> EntryPlan:
    """Decide on each entry that is wanted, was wanted or has a receipt. Nothing is written."""
    scope = state.scope
    old = parse_entry_receipts(scope, state.entry_receipts_data)
    recorded, out_of_reach = _recorded(scope, old.slots)
    by_file = _by_file(wanted, recorded, old.slots)
    # Git is asked only if something is to change, so that an idle run starts no process.
    tracked = cache(
        lambda: tracked_paths(scope, [path for path in map(fs.real, by_file) if scope.root in path.parents])
    )
    receipts, empty_keys = dict(old.slots), dict(old.empty_keys)
    owners = _owners_by_slot(wanted, recorded)
    changes: dict[Path, FileChange] = {}
    actions: list[EntryAction] = []
    generated, faults = [], []
    for file, entries in by_file.items():
        try:
            path = scope.contain(file)
            earlier = changes.get(path)  # two agents' files may be links to one
            before = earlier.before if earlier else read_text(path)
            settings = open_settings(entries[0].slot, earlier.after if earlier else before, empty_keys.get(file, ()))
            decided, is_shared = _edit(path, settings, entries, old.slots, wanted, tracked)
        except (SkillpmError, OSError, ValueError) as error:
            faults.append(_not_editable(file, error))
            continue
        actions += decided
        if settings.text != before:
            changes[path] = FileChange(path, before, settings.text, is_shared or bool(earlier and earlier.is_shared))
        _update_receipts(receipts, decided, owners)
        own = [entry.slot for entry in entries if entry.slot in receipts and receipts[entry.slot].digests]
        if file not in wanted.team_files and settings.has_only(own):
            generated.append(path)
        empty_keys[file] = settings.empty_keys if own or any(map(_stays, decided)) else set()
    stages = _receipts_to_write(state, old, EntryReceipts(receipts, empty_keys), files_change=bool(changes))
    outranked = _outranked(wanted.entries)
    return EntryPlan(actions, list(changes.values()), generated, faults, stages, outranked, out_of_reach)


def write_entries(scope: Scope, plan: EntryPlan) -> tuple[list[Path], list[Diagnostic]]:
    """Carry out a plan, and return the backups of what it displaced and its errors. The scope must be held."""
    if not plan.receipts:
        return [], []
    meanwhile, afterwards = plan.receipts
    backups = [_back_up(scope, action) for action in plan.actions if displaces(action.state, action.verb)]
    _write_receipts(scope, meanwhile)
    errors = []
    for change in plan.files:
        try:
            _write_file(scope, change)
        except (OSError, ValueError) as error:
            errors.append(_not_editable(change.path, error, f"run {scope.command('sync')}"))
    if not errors:
        _write_receipts(scope, afterwards)
    return backups, errors


def committed_value(slot: Slot) -> Any:
    """Return what a slot holds in the last commit, or None."""
    try:
        return open_settings(slot, committed_text(fs.real(slot.file)), ()).get(slot)
    except ValueError:
        return None


def _recorded(scope: Scope, receipts: Mapping[Slot, EntryReceipt]) -> tuple[list[Entry], list[Entry]]:
    """Return an entry for each owner of each receipt: those that this run may change, and the others."""
    in_reach: list[Entry] = []
    out_of_reach: list[Entry] = []
    for slot, receipt in receipts.items():
        entries = [Entry(slot, None, owner, receipt.agent) for owner in receipt.owners]
        if is_settings_file(scope, receipt.agent, slot.file):
            in_reach += entries
        elif receipt.digests:
            out_of_reach += entries
    return in_reach, out_of_reach


def _by_file(
    wanted: WantedEntries, recorded: Sequence[Entry], receipts: Mapping[Slot, EntryReceipt]
) -> dict[Path, list[Entry]]:
    """Return an entry for each slot to look at. The first to want a slot has it, but a frozen owner loses none."""
    of_absent = [entry for entry in recorded if wanted.owner(entry.owner).is_absent]
    former = [entry._replace(value=None) for entry in wanted.former]
    by_slot: dict[Slot, Entry] = {}
    for entry in [*wanted.entries, *of_absent, *recorded, *former]:
        by_slot.setdefault(entry.slot, entry)
    for entry in recorded:
        would_change = digest_of(by_slot[entry.slot].value) not in receipts[entry.slot].digests
        if would_change and wanted.owner(entry.owner).is_frozen:
            by_slot[entry.slot] = entry
    by_file: dict[Path, list[Entry]] = {}
    for entry in by_slot.values():
        by_file.setdefault(entry.slot.file, []).append(entry)
    return by_file


def _owners_by_slot(wanted: WantedEntries, recorded: Sequence[Entry]) -> dict[Slot, set[str]]:
    """Return the packages that need what each slot is to hold."""
    first = _first_by_slot(wanted.entries)
    present = [entry for entry in wanted.entries if entry.value == first[entry.slot].value]
    absent = [entry for entry in recorded if wanted.owner(entry.owner).is_absent]
    owners: dict[Slot, set[str]] = {}
    for entry in [*present, *absent]:
        owners.setdefault(entry.slot, set()).add(entry.owner)
    return owners


def _first_by_slot(entries: Sequence[Entry]) -> dict[Slot, Entry]:
    return {entry.slot: entry for entry in reversed(entries)}


def _outranked(entries: Sequence[Entry]) -> list[tuple[Entry, str]]:
    first = _first_by_slot(entries)
    return [(entry, first[entry.slot].owner) for entry in entries if entry.value != first[entry.slot].value]


def _edit(
    path: Path,
    settings: SettingsFile,
    entries: Sequence[Entry],
    receipts: Mapping[Slot, EntryReceipt],
    wanted: WantedEntries,
    tracked: Callable[[], Collection[Path]],
) -> tuple[list[EntryAction], bool]:
    """Edit one file's entries in memory. Return the actions, and whether the team commits the file."""

    def decide(entry: Entry) -> EntryAction:
        found = settings.get(entry.slot)
        action = _decide(entry, found, receipts.get(entry.slot), wanted)
        if action.state is CopyState.EDITED and path in tracked() and found == committed_value(entry.slot):
            return _decide(entry, found, None, wanted)  # git put it there, so it counts as in a fresh clone
        return action

    def is_frozen(entry: Entry) -> bool:
        """Return whether the entry's owner is frozen, or it would replace what a frozen one gave before."""
        givers = [old for old in wanted.former if old.slot == entry.slot and old.value != entry.value]
        owners = [entry.owner, *(old.owner for old in givers if old.value == settings.get(entry.slot))]
        return any(wanted.owner(name).is_frozen for name in owners)

    actions = [decide(entry) for entry in entries if not is_frozen(entry)]
    is_in_doubt = any(action.changes_disk or action.entry.is_set_elsewhere for action in actions)
    is_shared = entries[0].slot.file in wanted.team_files or (is_in_doubt and path in tracked())
    for index, action in enumerate(actions):
        entry = action.entry
        is_withheld = entry.is_personal if is_shared else entry.is_set_elsewhere
        if is_withheld:
            action = decide(entry._replace(value=None))._replace(is_withheld=True)
        if is_shared and action.changes_disk and not wanted.owner(entry.owner).may_commit:
            action = action._replace(verb=Verb.SPARE)
        if action.changes_disk:
            settings.set(entry.slot, action.entry.value)
        actions[index] = action
    return actions, is_shared


def _decide(entry: Entry, found: Any, receipt: EntryReceipt | None, wanted: WantedEntries) -> EntryAction:
    owner = wanted.owner(entry.owner)
    formerly = [old.value for old in wanted.former if old.slot == entry.slot]
    is_new_key = entry.slot.is_key and owner.is_new and found not in formerly
    was_there_first = not receipt.digests if receipt else is_new_key
    if found is None:
        state = CopyState.MISSING
    elif was_there_first:
        state = CopyState.FOREIGN
    elif found == entry.value:
        state = CopyState.OK
    elif (receipt and digest_of(found) in receipt.digests) or found in formerly:
        state = CopyState.STALE
    else:
        state = CopyState.EDITED if receipt or entry.owner == TEAM_SETUP else CopyState.FOREIGN
    may_displace = state is CopyState.EDITED and owner.is_forced
    verb = verb_for(state, is_wanted=entry.value is not None, may_displace=may_displace)
    return EntryAction(entry, found, receipt, state, verb)


def _stays(action: EntryAction) -> bool:
    return action.entry.value is not None and not action.is_users_own


def _update_receipts(
    receipts: dict[Slot, EntryReceipt], actions: Iterable[EntryAction], owners: Mapping[Slot, set[str]]
) -> None:
    for action in actions:
        entry = action.entry
        if entry.owner == TEAM_SETUP:
            continue  # it is committed, and so must be told without a receipt
        if action.verb in (Verb.INSTALL, Verb.REPLACE, Verb.KEEP):
            sharers = tuple(sorted(owners[entry.slot] - {entry.owner}))
            receipts[entry.slot] = EntryReceipt(entry.owner, entry.agent, (digest_of(entry.value),), sharers)
        elif action.is_users_own and entry.value is not None:
            is_settled = action.found == entry.value or action.receipt is not None
            if is_settled:
                receipts[entry.slot] = EntryReceipt(entry.owner, entry.agent, ())
        elif action.verb in (Verb.REMOVE, Verb.FORGET) or action.is_users_own:
            receipts.pop(entry.slot, None)


def _receipts_to_write(
    state: State, old: EntryReceipts, new: EntryReceipts, *, files_change: bool
) -> list[bytes | None]:
    """Return the receipts for while the files are written and for afterwards, or none if nothing changes."""
    stages = [render_entry_receipts(state.scope, each) for each in (_either(old, new), new)]
    return stages if files_change or stages[-1] != state.entry_receipts_data else []


def _either(old: EntryReceipts, new: EntryReceipts) -> EntryReceipts:
    """Return receipts that hold for the files both before and after they are written."""
    slots = dict(old.slots)
    for slot, receipt in new.slots.items():
        earlier = old.slots[slot].digests if slot in old.slots else ()
        slots[slot] = receipt._replace(digests=tuple(sorted({*earlier, *receipt.digests})))
    files = {*old.empty_keys, *new.empty_keys}
    return EntryReceipts(slots, {file: new.empty_keys.get(file) or old.empty_keys.get(file, ()) for file in files})


def _back_up(scope: Scope, action: EntryAction) -> Path:
    """Keep an entry that is displaced, without the rest of its file."""
    slot = action.entry.slot
    if not slot.key:
        return keep_text(scope, slot.file.name, action.found)
    text = json.dumps({".".join(slot.key): action.found}, indent=2, default=str)
    return keep_text(scope, f"{slot.file.stem}.json", text)


def _write_receipts(scope: Scope, data: bytes | None) -> None:
    if data is None:
        scope.own(ENTRY_RECEIPTS).unlink(missing_ok=True)
    else:
        fs.write_atomic(scope.own(ENTRY_RECEIPTS), data, durable=True)


def _write_file(scope: Scope, change: FileChange) -> None:
    if read_text(change.path) not in (change.before, change.after):
        raise ValueError("it changed while skillpm was working")
    if change.after is not None:
        fs.write_atomic(change.path, change.after.encode(), durable=True)
        return
    change.path.unlink(missing_ok=True)
    for folder in change.path.parents:
        if not (_may_prune(scope, folder) and folder.is_dir()) or any(folder.iterdir()):
            break
        folder.rmdir()


def _may_prune(scope: Scope, folder: Path) -> bool:
    """Return whether a folder may go once it is empty. An agent's own folder in a home stays."""
    if scope.kind == "project":
        return scope.root in folder.parents
    return any(is_settings_file(scope, agent, folder) for agent in AGENTS)


def _not_editable(file: Path, error: Exception, hint: str = "correct it, and run the command again") -> Diagnostic:
    if isinstance(error, SkillpmError):
        return failure(error)
    cause = error.strerror if isinstance(error, OSError) else error
    kind = ErrorKind.FILESYSTEM if isinstance(error, OSError) else ErrorKind.COLLISION
    return failure(SkillpmError(f"{fs.pretty(file)} was left as it is: {cause}", hint, kind=kind))
