"""The record of one change: its steps, each with what is at a path before and after. It can be read either way."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.installer.swap import fingerprint_at
from skillpm.model.names import check_name
from skillpm.project import trust_store
from skillpm.project.receipts import Receipt, decode_receipts, encode_receipts
from skillpm.project.scope import LOCK, MANIFEST, Scope
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.regex import regex

ENTRY = regex(r"\d{6,18}-[0-9a-f]{6}")

_PERSONAL = "personal:"
"""How the key of a personal file starts."""
_SOURCE = "source:"


class Step(NamedTuple):
    path: Path
    before: str | None
    after: str | None
    """Fingerprints, or None where the path is empty."""
    is_skill: bool
    keep_backup: bool
    """What the step displaces is the user's, and is kept for good."""
    is_source: bool = False
    """Whether the path is in the source of one of the user's own skills."""


class Move(NamedTuple):
    """A step, as it is taken in one direction."""

    step: Step
    forward: bool
    before: str | None
    after: str | None
    incoming: Path
    """Where the version that goes in waits."""
    outgoing: Path
    """Where the version that comes out is put."""

    @property
    def path(self) -> Path:
        return self.step.path

    def arrival(self) -> Path | None:
        """Return what the move would put in place. An interrupted exchange may have left that in the other slot."""
        if self.after is None:
            return None
        if os.path.lexists(self.incoming):
            return self.incoming
        if fingerprint_at(self.outgoing) == self.after:
            return self.outgoing
        return None


class Record(NamedTuple):
    entry: str
    command: str
    steps: Sequence[Step]
    old_receipts: Mapping[Path, Receipt | None]
    new_receipts: Mapping[Path, Receipt | None]
    batch: str | None = None
    """The same in each project that one command changed."""

    def moves(self, scope: Scope, *, forward: bool) -> list[Move]:
        old_versions = scope.own("history", self.entry, "old")
        new_versions = scope.own("history", self.entry, "new")
        moves = []
        for index, step in enumerate(self.steps):
            new = new_versions / str(index)
            old = old_versions / str(index)
            if step.keep_backup:
                old = scope.own("displaced", f"{self.entry}-{index}") / step.path.name
            if forward:
                moves.append(Move(step, forward, step.before, step.after, incoming=new, outgoing=old))
            else:
                moves.append(Move(step, forward, step.after, step.before, incoming=old, outgoing=new))
        # A source changes before the links to it come, and changes back after they have gone.
        return moves if forward else sorted(moves, key=lambda move: move.step.is_source)


def render_record(scope: Scope, record: Record) -> bytes:
    steps = [_row(scope, step) for step in record.steps]
    receipts = [encode_receipts(scope, record.old_receipts), encode_receipts(scope, record.new_receipts)]
    document = {"entry": record.entry, "command": record.command, "steps": steps, "receipts": receipts}
    return json.dumps(document | {"batch": record.batch} if record.batch else document).encode()


def vouch_for(scope: Scope, record: Record) -> None:
    """Note a record's steps on personal files and on sources outside the project.

    No edit to the manifest reaches those files, so such a step is replayed only if it is noted there.
    """
    rows = [_row(scope, step) for step in record.steps if step.is_source or _is_personal(scope, step)]
    if rows:
        trust_store.agree(scope.root, "steps", [json.dumps([record.entry, *row]) for row in rows])


def _row(scope: Scope, step: Step) -> list[object]:
    if step.is_source:
        key = f"{_SOURCE}{step.path}"
    else:
        key = _PERSONAL + step.path.name if _is_personal(scope, step) else scope.key(step.path)
    return [key, step.before, step.after, step.is_skill, step.keep_backup]


def _is_personal(scope: Scope, step: Step) -> bool:
    return not step.is_skill and scope.personal.is_own_file(step.path)


def read_record(scope: Scope, file: Path) -> Record:
    """Read and check a record.

    A project's record may have come with a clone, so it may name only what a real one could.
    """
    try:
        document = json.loads(file.read_bytes())
        if not ENTRY.fullmatch(document["entry"]):
            raise ValueError("its entry is not the name of one")
        steps = [_read_step(scope.team, document["entry"], row) for row in document["steps"]]
        _require_apart([step.path for step in steps])
        old, new = (decode_receipts(scope, side) for side in document["receipts"])
        return Record(document["entry"], str(document["command"]), steps, old, new, document.get("batch"))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, SkillpmError):
        hint = f"delete it, then run `skillpm sync{scope.flag}`"
        raise SkillpmError(f"{fs.pretty(file)} is damaged, or is not skillpm's", hint, kind=ErrorKind.REFUSED) from None


def _read_step(scope: Scope, entry: str, row: Any) -> Step:
    key, before, after, is_skill, keep_backup = row
    if not isinstance(before, str | None) or not isinstance(after, str | None):
        raise ValueError(f"{key} has a fingerprint that is not text")
    needs_voucher = key.startswith((_PERSONAL, _SOURCE))
    if needs_voucher and json.dumps([entry, *row]) not in trust_store.agreed(scope.root, "steps"):
        raise ValueError(f"{key} was not written by a run of this user's")
    if key.startswith(_SOURCE):
        return Step(Path(key.removeprefix(_SOURCE)), before, after, bool(is_skill), False, is_source=True)
    if key.startswith(_PERSONAL):
        return Step(_personal_file(scope.personal, key.removeprefix(_PERSONAL)), before, after, False, keep_backup)
    path = scope.contain((scope.root / key).parent) / Path(key).name
    if is_skill:
        check_name(path.name, key)
    elif not scope.is_own_file(path):
        raise ValueError(f"{key} is not one of the scope's files")
    return Step(path, before, after, bool(is_skill), bool(keep_backup))


def _personal_file(scope: Scope, name: str) -> Path:
    files = {MANIFEST: scope.manifest, LOCK: scope.lock}
    return files.get(name, scope.patches / name)


def _require_apart(paths: Sequence[Path]) -> None:
    """Raise if a step repeats another, or reaches into what another brings."""
    distinct = set(paths)
    folders = {path.parent for path in paths}
    above = {parent for folder in folders for parent in (folder, *folder.parents)}
    if len(distinct) < len(paths) or distinct & above:
        raise ValueError("its steps overlap")
