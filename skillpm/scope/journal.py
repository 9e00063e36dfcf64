"""The transaction that changes a scope: stage everything, record the steps, then take them.

Every step says what is at a path before and after, and keeps both. So the steps can be taken again after a kill, or
backwards after a failure or for `undo`, and one whose path somebody has changed since is passed over.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.errors import SkillpmError
from skillpm.scope.gitfiles import stale_git_files, write_git_files
from skillpm.scope.receipts import (
    RECEIPTS,
    Receipt,
    decode_receipts,
    encode_receipts,
    parse_receipts,
    render_receipts,
)
from skillpm.scope.scope import Scope
from skillpm.scope.swap import Swapper, fingerprint, fingerprint_at
from skillpm.skill.content import Content, write_folder
from skillpm.skill.names import check_name

HISTORY = 20
_FORWARD = "journal.json"
_BACKWARD = "journal-undo.json"
_DONE = "record.json"
_ENTRY = re.compile(r"\d{6,}-[0-9a-f]{6}")


@dataclass(frozen=True)
class Write:
    """What a path should hold, and the fingerprint of what the plan saw there."""

    path: Path
    before: str | None
    new: Content | bytes | None
    is_skill: bool = True
    precious: bool = False
    """What it displaces is the user's, and is kept for good."""


@dataclass(frozen=True)
class Step:
    path: Path
    before: str | None
    after: str | None
    is_skill: bool
    precious: bool


@dataclass(frozen=True)
class Record:
    entry: str
    command: str
    steps: Sequence[Step]
    old_receipts: Mapping[Path, Receipt | None]
    new_receipts: Mapping[Path, Receipt | None]

    def slots(self, scope: Scope) -> list[tuple[Step, Path, Path]]:
        """Each step, with where its old and its new version are kept while they are not in place."""
        old, new = scope.own("history", self.entry, "old"), scope.own("history", self.entry, "new")
        return [
            (
                step,
                scope.own("displaced", f"{self.entry}-{index}") / step.path.name if step.precious else old / str(index),
                new / str(index),
            )
            for index, step in enumerate(self.steps)
        ]


@contextmanager
def exclusive(scope: Scope, waiting: Callable[[], None]) -> Iterator[None]:
    if scope.kind == "project" and fs.read_bytes(ignore := scope.own(".gitignore")) != b"*\n":
        fs.write_atomic(ignore, b"*\n", shared=True)
    scope.require_rights()
    with fs.umask(0o022) if scope.kind == "system" else nullcontext(), fs.locked(scope.own("lock"), waiting):
        yield


def is_pending(scope: Scope) -> bool:
    return scope.own(_FORWARD).exists() or scope.own(_BACKWARD).exists()


def commit(scope: Scope, command: str, writes: Sequence[Write], receipts: Mapping[Path, Receipt | None]) -> list[Path]:
    """Make all the writes or none. Returns where the user's displaced things are kept."""
    if not writes:
        _update_receipts(scope, receipts)
        return []
    entries = _sweep(scope)
    number = int(entries[-1].partition("-")[0]) + 1 if entries else 1
    current = parse_receipts(scope, fs.read_bytes(scope.own(RECEIPTS)))
    steps = [
        Step(one.path, one.before, None if one.new is None else fingerprint(one.new), one.is_skill, one.precious)
        for one in writes
    ]
    old_receipts = {path: current.get(path) for path in receipts}
    record = Record(f"{number:06}-{os.urandom(3).hex()}", command, steps, old_receipts, receipts)
    slots = record.slots(scope)
    try:
        for part in ("old", "new"):
            scope.own("history", record.entry, part).mkdir(parents=True)
        for write, (_, old, new) in zip(writes, slots, strict=True):
            if isinstance(write.new, Content):
                write_folder(write.new, new)
            elif write.new is not None:
                new.write_bytes(write.new)
            if fingerprint_at(write.path) != write.before:
                raise SkillpmError(f"{fs.pretty(write.path)} changed while skillpm was working", "run it again")
            if write.before and not write.is_skill:
                fs.write_atomic(old, write.path.read_bytes())
        fs.write_atomic(scope.own(_FORWARD), _encode(scope, record), durable=True)
    except BaseException:
        with suppress(OSError):
            _sweep(scope)
        raise
    _finish(scope, record)
    return [old for step, old, _ in slots if step.precious]


def recover(scope: Scope) -> str | None:
    """Finish the change that an earlier run left half made, and return its command."""
    if scope.own(_BACKWARD).exists():
        _finish(scope, _decode(scope, scope.own(_BACKWARD)), forward=False)
        return "undo"
    if scope.own(_FORWARD).exists():
        _finish(scope, record := _decode(scope, scope.own(_FORWARD)))
        return record.command
    return None


def last_change(scope: Scope) -> Record | None:
    done = [file for entry in _entries(scope) if (file := scope.own("history", entry, _DONE)).exists()]
    return _decode(scope, done[-1]) if done else None


def revert(scope: Scope, record: Record) -> None:
    os.rename(scope.own("history", record.entry, _DONE), scope.own(_BACKWARD))
    _finish(scope, record, forward=False)


def _finish(scope: Scope, record: Record, *, forward: bool = True) -> None:
    journal = scope.own(_FORWARD if forward else _BACKWARD)

    def go(forward: bool) -> None:
        _take_steps(scope, record, forward=forward)
        if forward:
            os.replace(journal, scope.own("history", record.entry, _DONE))
        else:
            journal.unlink()

    try:
        go(forward)
    except OSError:
        go(not forward)  # if this fails too, the journal stays, and the next run tries again
        raise
    finally:
        with suppress(OSError):
            _sweep(scope)


def _take_steps(scope: Scope, record: Record, *, forward: bool) -> None:
    swapper = Swapper(scope.state)
    for folder in {step.path.parent for step in record.steps if step.is_skill}:
        swapper.tidy(folder)
    for step, old, new in record.slots(scope):
        incoming, outgoing = (new, old) if forward else (old, new)
        before, after = (step.before, step.after) if forward else (step.after, step.before)
        if step.is_skill:
            swapper.swap(step.path, incoming, outgoing, before, after)
        elif fingerprint_at(step.path) != before:
            continue
        elif after is None:
            step.path.unlink(missing_ok=True)
        elif fingerprint_at(incoming) == after and not incoming.is_symlink():
            fs.write_atomic(step.path, incoming.read_bytes(), durable=True)
    changes = record.new_receipts if forward else record.old_receipts
    left = _update_receipts(scope, changes)
    if scope.kind == "project":
        # With the last skill the manifest may have gone too, and then no later sync would tidy these.
        emptied = {path.parent for path in changes} - {path.parent for path in left}
        write_git_files(stale_git_files(emptied, (), vendor=False))


def _update_receipts(scope: Scope, changes: Mapping[Path, Receipt | None]) -> Mapping[Path, Receipt]:
    current = parse_receipts(scope, fs.read_bytes(path := scope.own(RECEIPTS)))
    updated = {place: receipt for place, receipt in {**current, **changes}.items() if receipt}
    if updated != current:
        fs.write_atomic(path, render_receipts(scope, updated), durable=True)
    return updated


def _entries(scope: Scope) -> list[str]:
    history = scope.own("history")
    return sorted(filter(_ENTRY.fullmatch, os.listdir(history))) if history.is_dir() else []


def _sweep(scope: Scope) -> list[str]:
    """Delete abandoned staging and the oldest history. Returns the entries that remain, oldest first."""
    entries = _entries(scope)
    if is_pending(scope):
        return entries
    kept = [entry for entry in entries if scope.own("history", entry, _DONE).exists()][-HISTORY:]
    for entry in set(entries) - set(kept):
        scope.own("history", entry, _DONE).unlink(missing_ok=True)
        fs.remove(scope.own("history", entry))
    return kept


def _encode(scope: Scope, record: Record) -> bytes:
    steps = [(scope.key(one.path), one.before, one.after, one.is_skill, one.precious) for one in record.steps]
    receipts = [encode_receipts(scope, side) for side in (record.old_receipts, record.new_receipts)]
    return json.dumps({"entry": record.entry, "command": record.command, "steps": steps, "receipts": receipts}).encode()


def _decode(scope: Scope, file: Path) -> Record:
    """A project's journal may have come with a clone, so it may name only what a real one could."""
    try:
        document = json.loads(file.read_bytes())
        steps = []
        for key, before, after, is_skill, precious in document["steps"]:
            path = scope.contain((scope.root / key).parent) / Path(key).name
            if is_skill:
                check_name(path.name, file.name)
            elif not scope.is_own_file(path):
                raise ValueError(key)
            steps.append(Step(path, before, after, is_skill, precious))
        if not _ENTRY.fullmatch(document["entry"]):
            raise ValueError(document["entry"])
        old, new = (decode_receipts(scope, side) for side in document["receipts"])
        return Record(document["entry"], str(document["command"]), steps, old, new)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, SkillpmError):
        hint = f"delete it, then run `skillpm sync{scope.flag}`"
        raise SkillpmError(f"{fs.pretty(file)} is damaged, or is not skillpm's", hint, kind="refused") from None
