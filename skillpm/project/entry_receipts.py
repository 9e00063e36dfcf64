"""Receipts for entries: a digest of what skillpm last wrote in each slot. They hold nothing else of a settings file."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.model.entry import TEAM_SETUP, Slot
from skillpm.project.receipts import ENTRY_RECEIPTS
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError


class EntryReceipt(NamedTuple):
    owner: str
    agent: str
    digests: tuple[str, ...]
    """One, or two while the file is being written. Empty where the user had the slot first."""
    sharers: tuple[str, ...] = ()
    """The other packages that need the same entry."""

    @property
    def owners(self) -> tuple[str, ...]:
        return (self.owner, *self.sharers)


class EntryReceipts(NamedTuple):
    slots: Mapping[Slot, EntryReceipt] = {}
    empty_keys: Mapping[Path, Collection[tuple[str, ...]]] = {}
    """What was there, empty, in each file before the first entry."""


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def parse_entry_receipts(scope: Scope, data: bytes | None) -> EntryReceipts:
    if data is None:
        return EntryReceipts()
    try:
        document = json.loads(data)
        slots = {_slot(scope, row): _receipt(row) for row in document["entries"]}
        empty_keys = {_file(scope, name): set(map(_texts, keys)) for name, keys in document["empty"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        file = fs.pretty(scope.state / ENTRY_RECEIPTS)
        hint = f"delete {file}; the next sync takes over every entry that matches the lock, and touches no other"
        raise SkillpmError(f"{file} is damaged", hint, kind=ErrorKind.INVALID) from None
    return EntryReceipts(slots, empty_keys)


def render_entry_receipts(scope: Scope, receipts: EntryReceipts) -> bytes | None:
    """Return the file's bytes, or None if there is nothing to record."""
    slots = sorted(receipts.slots.items())
    rows = [{**slot._asdict(), "file": scope.key(slot.file), **receipt._asdict()} for slot, receipt in slots]
    empty = {scope.key(file): sorted(keys) for file, keys in receipts.empty_keys.items() if keys}
    if not (rows or empty):
        return None
    return json.dumps({"version": 1, "entries": rows, "empty": empty}, sort_keys=True).encode()


def _slot(scope: Scope, row: Mapping[str, Any]) -> Slot:
    preamble = json.dumps(dict(json.loads(row["preamble"])))
    return Slot(_file(scope, row["file"]), _texts(row["key"]), str(row["mark"]), preamble)


def _receipt(row: Mapping[str, Any]) -> EntryReceipt:
    receipt = EntryReceipt(str(row["owner"]), str(row["agent"]), _texts(row["digests"]), _texts(row["sharers"]))
    if TEAM_SETUP in receipt.owners:
        raise ValueError("only a package's entry has a receipt")
    return receipt


def _file(scope: Scope, name: str) -> Path:
    file = scope.root / name
    scope.key(file)  # raises ValueError for one outside the project
    return file


def _texts(values: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(str, values))
