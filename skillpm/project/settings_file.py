"""Reads and edits the slots of one of an agent's files. All else in the file stays as it is."""

import importlib
import json
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Protocol

from skillpm.model.entry import Slot

Key = tuple[str, ...]

_MAX_BYTES = 1_000_000
_EDITORS = {".toml": "skillpm.util.toml_edit", ".json": "skillpm.util.jsonc", ".jsonc": "skillpm.util.jsonc"}
_ADDED = ""
"""Among a file's empty keys, this is followed by the text that was added because it had only blanks and comments."""


class SettingsFile(Protocol):
    """Its methods raise ValueError if the file is not valid, or has something else where a table or a list belongs."""

    text: str | None
    """None where there is no file."""
    empty_keys: set[Key]
    """The tables and lists that were there, empty, before the first entry. They outlast the last one."""

    def get(self, slot: Slot) -> Any:
        """Return a slot's value, or None."""

    def set(self, slot: Slot, value: Any) -> None:
        """Give a slot a value. None takes it out."""

    def has_only(self, slots: Collection[Slot]) -> bool:
        """Return whether the file is there, and holds no value but these slots'."""


def read_text(path: Path) -> str | None:
    """Return a settings file's text with its byte order mark and its line endings, or None if it is absent."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise ValueError("it is not a file")
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"it is over {_MAX_BYTES:,} bytes")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None


def open_settings(slot: Slot, text: str | None, empty_keys: Iterable[Key]) -> SettingsFile:
    """Return an editor for the file that a slot is in."""
    return _SharedFile(slot.file.suffix, text, empty_keys) if slot.key else _GeneratedFile(text)


class _GeneratedFile:
    def __init__(self, text: str | None) -> None:
        self.text = text
        self.empty_keys: set[Key] = set()

    def get(self, slot: Slot) -> Any:
        if slot.file.suffix == ".sh":
            return self.text  # sh cannot run it with other line endings
        return self.text and self.text.replace("\r\n", "\n")  # git may have converted it

    def set(self, slot: Slot, value: Any) -> None:
        self.text = value

    def has_only(self, slots: Collection[Slot]) -> bool:
        return self.text is not None and bool(slots)


class _SharedFile:
    def __init__(self, suffix: str, text: str | None, empty_keys: Iterable[Key]) -> None:
        if suffix not in _EDITORS:
            raise ValueError("it is neither JSON nor TOML")
        self.text = text
        self.empty_keys = set(empty_keys)
        self._editor = importlib.import_module(_EDITORS[suffix])
        self._values = self._editor.loads(text or "")

    def get(self, slot: Slot) -> Any:
        value = self._at(slot.key)
        if not slot.mark:
            return value
        return [value[index] for index in self._marked(slot)] or None

    def set(self, slot: Slot, value: Any) -> None:
        comments = self._editor.count_comments(self.text or "")
        if value is not None:
            self._prepare(slot)
        if slot.mark:
            self._set_items(slot, value or [])
        elif value is None:
            self._change(self._editor.delete(self.text, slot.key))
        else:
            self._change(self._editor.put(self.text, slot.key, value))
        if self._editor.count_comments(self.text) < comments:
            raise ValueError(f"{'.'.join(slot.key)} has a comment of yours inside it, which would be lost")
        if value is None:
            self._prune(slot)

    def has_only(self, slots: Collection[Slot]) -> bool:
        own = {slot.key for slot in slots if not slot.mark}
        own.update((key,) for slot in slots for key in json.loads(slot.preamble))
        marks = [(slot.key, slot.mark) for slot in slots if slot.mark]

        def is_own(key: Key, value: Any) -> bool:
            if key in own:
                return True
            if isinstance(value, list):
                return all(any(key == at and _has_mark(item, mark) for at, mark in marks) for item in value)
            return isinstance(value, dict) and all(is_own((*key, name), inner) for name, inner in value.items())

        return bool(slots) and self.text is not None and not self.empty_keys and is_own((), self._values)

    def _prepare(self, slot: Slot) -> None:
        """Start the file if there is none, or else note what in it is empty."""
        if self.text is None:
            self._change(self._new_text(slot))
            return
        if not self._values:
            emptied = self._editor.delete(self._editor.put(self.text, ("probe",), {}), ("probe",))
            if emptied != self.text and emptied.startswith(self.text):
                self.empty_keys.add((_ADDED, emptied.removeprefix(self.text)))
        if self._values in ({}, json.loads(slot.preamble)):
            self.empty_keys.add(())
        self.empty_keys.update(key for key in _containers(slot) if self._at(key) in ({}, []))

    def _set_items(self, slot: Slot, items: list[Any]) -> None:
        """Replace the slot's items where they stand, and add others last. Codex approves a hook by its position."""
        places = self._marked(slot)
        for index in reversed(places[len(items) :]):
            self._change(self._editor.delete(self.text, (*slot.key, index)))
        for position, item in enumerate(items):
            index = places[position] if position < len(places) else len(self._at(slot.key) or ())
            self._change(self._editor.put(self.text, (*slot.key, index), item))

    def _prune(self, slot: Slot) -> None:
        """Take out the tables, the lists and the file that were made for the slot alone."""
        for key in reversed(_containers(slot)):
            if self._at(key) in ({}, []) and key not in self.empty_keys:
                pruned = self._editor.delete(self.text, key)
                if self._editor.count_comments(pruned) == self._editor.count_comments(self.text):
                    self._change(pruned)
        text = self.text or ""
        added = [key[-1] for key in self.empty_keys if key[:1] == (_ADDED,)]
        if added and not self._values:
            self.text = text.removesuffix(added[0])
        elif () not in self.empty_keys and text.replace("\r\n", "\n") in (self._editor.BLANK, self._new_text(slot)):
            self.text = None

    def _new_text(self, slot: Slot) -> str:
        text = ""
        for key, value in json.loads(slot.preamble).items():
            text = self._editor.put(text, (key,), value)
        return text

    def _change(self, text: str) -> None:
        self.text = text
        self._values = self._editor.loads(text)

    def _at(self, key: Key) -> Any:
        value = self._values
        for depth, step in enumerate(key):
            if not isinstance(value, dict):
                raise ValueError(f"{'.'.join(key[:depth])} is not a table")
            if step not in value:
                return None
            value = value[step]
            if value is None:
                raise ValueError(f"{'.'.join(key[: depth + 1])} is null")
        return value

    def _marked(self, slot: Slot) -> list[int]:
        items = self._at(slot.key)
        if not isinstance(items, list | None):
            raise ValueError(f"{'.'.join(slot.key)} is not a list")
        return [index for index, item in enumerate(items or ()) if _has_mark(item, slot.mark)]


def _containers(slot: Slot) -> list[Key]:
    """Return the keys of the tables, and of any list, that hold a slot. The outermost comes first."""
    depth = len(slot.key) if slot.mark else len(slot.key) - 1
    return [slot.key[:end] for end in range(1, depth + 1)]


def _has_mark(item: Any, mark: str) -> bool:
    return mark in json.dumps(item, ensure_ascii=False, default=str)
