"""`undo`: take the last change backwards, from what its journal kept."""

import os
from dataclasses import dataclass, field

from skillpm import fs
from skillpm.engine.run import Run
from skillpm.engine.state import read_state
from skillpm.errors import ErrorKind, SkillpmError
from skillpm.ops.proposal import git_files
from skillpm.ops.replay import Replay, recover
from skillpm.ops.transact import exclusive
from skillpm.outcome import Outcome
from skillpm.scope import journal
from skillpm.scope.gitfiles import write_git_files
from skillpm.scope.record import Record
from skillpm.scope.swap import fingerprint_at


@dataclass(frozen=True)
class Undone(Outcome):
    command: str
    restored: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    dry_run: bool = False


def undo(run: Run) -> Undone:
    scope = run.scope
    if run.dry_run or not scope.state.exists():
        return _describe(_undoable(run).record, dry_run=True)
    with exclusive(run):
        if recover(run) == "undo":
            write_git_files(git_files(state := read_state(scope), state.manifest, {}))
            return Undone("the change that an interrupted undo had begun on")
        replay = _undoable(run)
        record = replay.record
        journal.revert(scope, replay.file, record, replay.allows)
        state = read_state(scope)
        touched = {path: state.receipts.get(path) for path in record.old_receipts}
        write_git_files(git_files(state, state.manifest, touched))
    return _describe(record, dry_run=False)


def _undoable(run: Run) -> Replay:
    file = journal.last_change(run.scope)
    if file is None:
        raise SkillpmError(
            "there is nothing to undo", f"the last {journal.HISTORY} changes are kept", kind=ErrorKind.NOT_FOUND
        )
    replay = Replay(run, file, forward=False, by_hand=True)
    record = replay.record
    for move in replay.moves:
        replay.check(move)
        step, old = move.step, move.incoming
        now, place = fingerprint_at(step.path), fs.pretty(step.path)
        if now not in (step.before, step.after) and not (now is None and step.is_skill):
            raise SkillpmError(
                f"{place} has changed since `skillpm {record.command}`, and undoing that would lose the change",
                f"move it away or put it back as it was; the version from before is in {fs.pretty(old)}"
                if step.before
                else "move it away, or put it back as it was",
                kind=ErrorKind.EDITED,
            )
        if step.before and now != step.before and not os.path.lexists(old):
            raise SkillpmError(f"the old version of {place} is gone from {fs.pretty(old)}", "put it back there")
    return replay


def _describe(record: Record, *, dry_run: bool) -> Undone:
    restored = [str(step.path) for step in record.steps if step.before]
    return Undone(record.command, restored, [str(step.path) for step in record.steps if not step.before], dry_run)
