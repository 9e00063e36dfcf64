"""`undo`: take the last change backwards, from what its journal kept."""

import os
from dataclasses import field, replace
from pathlib import Path

from skillpm.installer import history, journal
from skillpm.installer.backup import keep_copy
from skillpm.installer.record import Move, read_record
from skillpm.installer.replay import Replay, Supervisor
from skillpm.installer.swap import fingerprint_at
from skillpm.ops.common.workspace import workspace_of
from skillpm.ops.pipeline import exclusive, recover
from skillpm.ops.report.settings import entry_faults
from skillpm.ops.run import Run
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostics, Outcome
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen


@frozen
class Undone(Outcome):
    command: str
    restored: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    dry_run: bool = False
    kept: list[str] = field(default_factory=list)
    """The backups of the patches that were deleted or replaced."""


def undo(run: Run) -> Undone:
    """Reverse the last change, in every member that it reached. Each is checked before any is undone."""
    runs = [replace(run, scope=scope) for scope in _last_changed(run.scope)]
    if len(runs) == 1:
        return _undo_in(runs[0])
    for each in runs:
        _undo_in(replace(each, dry_run=True))
    results = [_undo_in(each) for each in runs]
    return Undone(
        results[0].command,
        [path for result in results for path in result.restored],
        [path for result in results for path in result.deleted],
        run.dry_run,
        [path for result in results for path in result.kept],
        diagnostics=Diagnostics([diagnostic for result in results for diagnostic in result.diagnostics]),
    )


def _last_changed(root: Scope) -> list[Scope]:
    scopes = [project.scope for project in workspace_of(root).projects]
    if len(scopes) == 1:
        return scopes
    files = {scope: journal.pending(scope) or history.newest_record(scope) for scope in scopes}
    newest = {scope: file for scope, file in files.items() if file}
    if not newest:
        return [root]
    last = max(newest, key=lambda scope: newest[scope].stat().st_mtime_ns)
    batch = read_record(last, newest[last]).batch
    if batch is None:
        return [last]
    return [scope for scope, file in newest.items() if read_record(scope, file).batch == batch]


def _undo_in(run: Run) -> Undone:
    if run.dry_run or not run.scope.state.exists():
        return _describe(run, _last_change(run), dry_run=True)
    with exclusive(run):
        if recover(run) == "undo":
            return Undone("the change that an interrupted undo was reversing")
        replay = _last_change(run)
        result = _describe(run, replay, dry_run=False)
        kept = [str(keep_copy(run.scope, patch)) for patch in _patches_taken_away(replay)]
        entries = replay.revert()
    result.diagnostics.warn(*(fault.message for fault in entry_faults(entries)))
    result.restored.extend(str(file.path) for file in entries.files if file.after is not None)
    result.deleted.extend(str(file.path) for file in entries.files if file.after is None)
    return replace(result, kept=kept)


def _patches_taken_away(replay: Replay) -> list[Path]:
    """Return the patch files that the undo deletes or replaces. One may be the only copy of what a person wrote."""
    files = [move for move in replay.moves if not move.step.is_skill and move.before]
    return [move.path for move in files if move.path.suffix == ".patch" and fingerprint_at(move.path) == move.before]


def _last_change(run: Run) -> Replay:
    """Return the replay of the last change.

    It is checked whole, so that an undo is refused before any of it is done.
    """
    entries = history.finished(run.scope)
    if not entries:
        hint = f"the last {history.HISTORY} changes are kept"
        raise SkillpmError("there is nothing to undo", hint, kind=ErrorKind.NOT_FOUND)
    supervisor = Supervisor(
        lambda: run.policies, run.ui, run.trigger, lambda question: run.yes or run.ui.confirm(question), run.dry_run
    )
    replay = Replay(run.scope, history.record_file(run.scope, entries[0]), supervisor, forward=False)
    for move in replay.moves:
        replay.check(move)
        _require_lossless(move, replay.record.command)
    return replay


def _require_lossless(move: Move, command: str) -> None:
    now = fingerprint_at(move.path)
    if now == move.after:
        return
    place, old_version = fs.pretty(move.path), fs.pretty(move.incoming)
    is_deleted_copy = now is None and move.step.is_skill
    if now != move.before and not is_deleted_copy:
        hint = "move it away, or put it back as it was"
        if move.after:
            hint = f"move it away or put it back as it was; the version from before is in {old_version}"
        message = f"{place} has changed since `skillpm {command}`, and undoing that would lose the change"
        raise SkillpmError(message, hint, kind=ErrorKind.EDITED)
    if move.after and not os.path.lexists(move.incoming):
        raise SkillpmError(f"the old version of {place} is gone from {old_version}", "put it back there")


def _describe(run: Run, replay: Replay, *, dry_run: bool) -> Undone:
    restored = [str(move.path) for move in replay.moves if move.after]
    deleted = [str(move.path) for move in replay.moves if not move.after]
    links = [move for move in replay.moves if move.step.keep_backup and fs.is_link(move.incoming)]
    warnings = [f"{fs.pretty(move.path)} is again a link to {fs.read_link(move.incoming)}" for move in links]
    if any(move.after and move.step.is_skill for move in replay.moves):
        warnings += run.policies.warnings
    return Undone(replay.record.command, restored, deleted, dry_run, diagnostics=Diagnostics.of(warnings=warnings))
