"""The transaction that changes a scope: stage everything, record the steps, then take them.

Every step says what is at a path before and after, and keeps both. So the steps can be taken again after a kill, or
backwards after a failure or for `undo`, and one whose path somebody has changed since is passed over.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from skillpm.content.as_written import editor_files
from skillpm.content.files import Content, FolderContent, walk, write_folder
from skillpm.installer import history
from skillpm.installer.backup import Backup, back_up
from skillpm.installer.record import Move, Record, Step, render_record, vouch_for
from skillpm.installer.stat_cache import Inode, StatCache, inode_of
from skillpm.installer.swap import Link, Swapper, fingerprint, fingerprint_at
from skillpm.project.receipts import RECEIPTS, Receipt, parse_receipts, receipt_for, render_receipts, with_changes
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import SkillpmError

FORWARD = "journal.json"
BACKWARD = "journal-undo.json"

Guard = Callable[[Move], bool]
"""Asked just before each move of a record that was read from disk. A move that it refuses is passed over."""

Vacate = Callable[[Scope, set[Path]], None]
"""Told of the folders that have lost their last copy, before the journal ends, so that a kill cannot skip it."""


class Write(NamedTuple):
    """What a path should hold, and the fingerprint of what the plan saw there."""

    path: Path
    before: str | None
    new: Content | bytes | Link | None
    is_skill: bool = True
    keep_backup: bool = False
    is_source: bool = False
    executable: bool = False
    """For a file of a source, which is the only kind whose mode is written."""
    since: float | None = None
    """When the skill first came, if that was before now. Its folder gets that time, which `list --unused` reads."""

    @property
    def step(self) -> Step:
        after = None if self.new is None else fingerprint(self.new)
        return Step(self.path, self.before, after, self.is_skill, self.keep_backup, self.is_source)


@contextmanager
def exclusive(scope: Scope, waiting: Callable[[], None]) -> Iterator[None]:
    """Hold the scope against every other skillpm. `waiting` is called if that takes a while."""
    if scope.kind == "project":
        ignore_file = scope.own(".gitignore")
        if fs.read_bytes(ignore_file) != b"*\n":
            fs.write_atomic(ignore_file, b"*\n", shared=True)
    scope.require_rights()
    with ExitStack() as stack:
        if scope.kind == "system":
            stack.enter_context(fs.umask(0o022))
        stack.enter_context(fs.locked(scope.own("lock"), waiting))
        yield


def pending(scope: Scope) -> Path | None:
    """Return the journal of a change that has begun and not ended."""
    for name in (BACKWARD, FORWARD):
        if scope.own(name).exists():
            return scope.own(name)
    return None


def commit(
    scope: Scope,
    command: str,
    writes: Sequence[Write],
    receipts: Mapping[Path, Receipt | None],
    vacate: Vacate,
    batch: str | None = None,
) -> list[Backup]:
    """Make all the writes or none. Returns where the user's displaced things are kept."""
    if not writes:
        _update_receipts(scope, receipts)
        return []
    most_history = history.HISTORY_BYTES.value
    current = parse_receipts(scope, fs.read_bytes(scope.own(RECEIPTS)))
    writes = [_keeping_editor_files(write, current.get(write.path)) for write in writes]
    old_receipts = {path: current.get(path) for path in receipts}
    record = Record(history.new_entry(scope), command, [write.step for write in writes], old_receipts, receipts, batch)
    try:
        # It keeps copies of files that only their owner may read.
        scope.own("history").mkdir(mode=0o755 if scope.kind == "system" else 0o700, parents=True, exist_ok=True)
        for part in ("old", "new"):
            scope.own("history", record.entry, part).mkdir(parents=True)
        backups, staged = _stage_all(scope, writes, record)
        vouch_for(scope, record)
        fs.write_atomic(scope.own(FORWARD), render_record(scope, record), durable=True)
        staged_ns = scope.own(FORWARD).stat().st_ctime_ns
    except BaseException:
        _tidy(scope)
        raise
    finish(scope, record, lambda move: True, vacate, forward=True)
    _stamp_copies(scope, writes, staged, staged_ns)
    with suppress(OSError):
        history.drop_oldest(scope, most_history)
    return backups


def revert(scope: Scope, file: Path, record: Record, guard: Guard, vacate: Vacate) -> None:
    """Take backwards the finished change that was read from `file`."""
    fs.rename(file, scope.own(BACKWARD))
    finish(scope, record, guard, vacate, forward=False)


def finish(scope: Scope, record: Record, guard: Guard, vacate: Vacate, *, forward: bool) -> None:
    """Take the pending journal's moves. If one fails, go back the other way."""
    journal = scope.own(FORWARD if forward else BACKWARD)

    def go(forward: bool) -> None:
        emptied = _take_moves(scope, record, guard, forward=forward)
        vacate(scope, emptied)
        if forward:
            done = history.record_file(scope, record.entry)
            done.parent.mkdir(parents=True, exist_ok=True)
            fs.replace(journal, done)
        else:
            fs.unlink(journal)

    try:
        go(forward)
    except OSError:
        go(not forward)  # if this fails too, the journal stays, and the next run tries again
        raise
    finally:
        _tidy(scope)


def _keeping_editor_files(write: Write, receipt: Receipt | None) -> Write:
    """Ask for a backup of a copy that has an editor's files. They may hold unsaved text, and history is pruned."""
    if write.keep_backup or not fs.is_folder(write.path):
        return write
    paths = (path for path, _ in walk(write.path))
    return write._replace(keep_backup=bool(editor_files(paths, receipt.digests if receipt else ())))


def _stage_all(scope: Scope, writes: Sequence[Write], record: Record) -> tuple[list[Backup], dict[Path, Inode]]:
    """Stage each write. Return the backups, and for each path the inode that is to be moved there."""
    moves = record.moves(scope, forward=True)
    for write, move in zip(writes, moves, strict=True):
        _stage(write, move)
    backups = [back_up(scope, move) for move in moves if move.step.keep_backup]
    return backups, {move.path: inode_of(move.incoming.lstat()) for move in moves if move.after}


def _stage(write: Write, move: Move) -> None:
    if isinstance(write.new, FolderContent):
        fs.copy(write.new.folder, move.incoming)
    elif isinstance(write.new, Content):
        write_folder(write.new, move.incoming)
        if write.since:
            with suppress(OSError):
                os.utime(move.incoming, (write.since, write.since))
    elif isinstance(write.new, Link):
        move.incoming.symlink_to(write.new.target, target_is_directory=True)
    elif write.new is not None:
        move.incoming.write_bytes(write.new)
    if fingerprint_at(write.path) != write.before:
        raise SkillpmError(f"{fs.pretty(write.path)} changed while skillpm was working", "run it again")
    if write.before and not write.is_skill:
        fs.write_atomic(move.outgoing, write.path.read_bytes())
    if write.is_source and not write.is_skill:
        _stage_modes(write, move)


def _stage_modes(write: Write, move: Move) -> None:
    """Give both versions of a source's file their modes. The new one differs only in who may run it."""
    if write.before:
        shutil.copymode(write.path, move.outgoing)
    if write.new is not None:
        mode = (write.path if write.before else move.incoming).stat().st_mode & 0o666
        readers_may_run = (mode & 0o444) >> 2
        move.incoming.chmod(mode | readers_may_run if write.executable else mode)


def _stamp_copies(scope: Scope, writes: Sequence[Write], staged: Mapping[Path, Inode], staged_ns: int) -> None:
    """Add the written copies to the stat cache, so that the next run need not read them."""
    stamps = StatCache(scope)
    for write in writes:
        if isinstance(write.new, Content):
            stamps.add_written(write.path, receipt_for(write.new), staged[write.path], staged_ns)
    stamps.save()


def _take_moves(scope: Scope, record: Record, guard: Guard, *, forward: bool) -> set[Path]:
    """Take a record's moves, and return the folders that they leave with no copy."""
    swapper = Swapper(scope.state)
    for folder in {step.path.parent for step in record.steps if step.is_skill}:
        swapper.tidy(folder)
    changes = dict(record.new_receipts if forward else record.old_receipts)
    for move in record.moves(scope, forward=forward):
        if not guard(move):
            changes.pop(move.path, None)
        elif move.step.is_skill:
            swapper.swap(move.path, move.incoming, move.outgoing, move.before, move.after)
        else:
            _move_file(move)
    left = _update_receipts(scope, changes)
    return {path.parent for path in changes} - {path.parent for path in left}


def _move_file(move: Move) -> None:
    is_due = fingerprint_at(move.path) == move.before
    if move.after is None:
        if is_due:
            fs.unlink(move.path)
    elif fingerprint_at(move.incoming) == move.after and not fs.is_link(move.incoming):
        if is_due:
            fs.write_atomic(move.path, move.incoming.read_bytes(), durable=True)
        if move.step.is_source and fingerprint_at(move.path) == move.after:
            shutil.copymode(move.incoming, move.path)


def _update_receipts(scope: Scope, changes: Mapping[Path, Receipt | None]) -> Mapping[Path, Receipt]:
    file = scope.own(RECEIPTS)
    current = parse_receipts(scope, fs.read_bytes(file))
    updated = with_changes(current, changes)
    if updated != current:
        fs.write_atomic(file, render_receipts(scope, updated), durable=True)
    return updated


def _tidy(scope: Scope) -> None:
    """Delete abandoned staging. A failure here loses nothing, and the next change tries again."""
    with suppress(OSError):
        if not pending(scope):
            history.drop_unfinished(scope)
