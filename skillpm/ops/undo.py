"""`undo`: take the last change backwards, from what its journal kept."""

import os
from dataclasses import dataclass, field

from skillpm import fs
from skillpm.engine.commit import exclusive
from skillpm.engine.replay import Replay, recover
from skillpm.engine.run import Run
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.outcome import Outcome
from skillpm.scope import history
from skillpm.scope.record import Move
from skillpm.scope.swap import fingerprint_at


@dataclass(frozen=True)
class Undone(Outcome):
    command: str
    restored: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    dry_run: bool = False


def undo(run: Run) -> Undone:
    if run.dry_run or not run.scope.state.exists():
        return _describe(_last_change(run), dry_run=True)
    with exclusive(run):
        if recover(run) == "undo":
            return Undone("the change that an interrupted undo had begun on")
        replay = _last_change(run)
        result = _describe(replay, dry_run=False)
        replay.revert()
    return result


def _last_change(run: Run) -> Replay:
    """Checked as a whole, so that an undo is refused before any of it is done."""
    entries = history.finished(run.scope)
    if not entries:
        hint = f"the last {history.HISTORY} changes are kept"
        raise SkillpmError("there is nothing to undo", hint, kind=ErrorKind.NOT_FOUND)
    replay = Replay(run, history.record_file(run.scope, entries[0]), forward=False, by_hand=True)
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


def _describe(replay: Replay, *, dry_run: bool) -> Undone:
    restored = [str(move.path) for move in replay.moves if move.after]
    deleted = [str(move.path) for move in replay.moves if not move.after]
    links = [move for move in replay.moves if move.step.keep_backup and move.incoming.is_symlink()]
    warnings = [f"{fs.pretty(move.path)} is again a link to {os.readlink(move.incoming)}" for move in links]
    return Undone(replay.record.command, restored, deleted, dry_run, warnings=warnings)
