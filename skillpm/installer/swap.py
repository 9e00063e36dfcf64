"""Putting one folder in another's place so that an agent sees either, whole. Each step can be repeated after a kill."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import HAS_MODES, Content, from_bytes, read_folder
from skillpm.util import fs

_TRANSIT = ".skillpm-transit"


class Link(NamedTuple):
    target: str


def fingerprint(thing: Content | bytes | Link) -> str:
    if isinstance(thing, Link):
        return "link:" + thing.target
    if isinstance(thing, bytes):
        return "file:" + from_bytes(thing).digest
    executables = thing.executable if HAS_MODES else ()
    return " ".join([thing.hash, *executables])


def fingerprint_at(path: Path) -> str | None:
    if not os.path.lexists(fs.unlimited(path)):
        return None
    if fs.is_link(path):
        return fingerprint(Link(fs.read_link(path)))
    if path.is_dir():
        return fingerprint(read_folder(path))
    if path.is_file():
        return fingerprint(path.read_bytes())
    return "other" if path.exists() else None


class Swapper:
    """Moves skills between their folders and the history in `state`."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._transit_for = cache(self._find_transit)

    def swap(self, path: Path, incoming: Path, outgoing: Path, before: str | None, after: str | None) -> None:
        """Move what is at `path` to `outgoing`, and `incoming` to `path`. What is neither `before` nor absent stays."""
        current = fingerprint_at(path)
        if after is None:
            if current is not None and current == before:
                self._move(path, None, outgoing)
            return

        # An exchange in the other direction that was killed halfway leaves the copy in the wrong slot.
        if not os.path.lexists(incoming) and fingerprint_at(outgoing) == after:
            _rename(outgoing, incoming)
        if not os.path.lexists(incoming):
            return
        if current is None:
            self._move(path, incoming, None)
        elif current == before:
            self._move(path, incoming, outgoing)
        elif not os.path.lexists(outgoing) and fingerprint_at(incoming) == before:
            # The exchange is done, but the old copy is still in the new one's slot.
            _rename(incoming, outgoing)

    def tidy(self, folder: Path) -> None:
        """Delete the transit folder that a killed run left."""
        for place in (folder.parent, folder):
            if os.path.lexists(place / _TRANSIT):
                fs.remove(place / _TRANSIT)

    def _move(self, path: Path, incoming: Path | None, outgoing: Path | None) -> None:
        """Move `path` to `outgoing`, and `incoming` to `path`. Either is None where there is nothing to move."""
        transit = self._transit_for(path.parent)
        if transit is None:
            _move_by_renaming(path, incoming, outgoing)
            return
        fs.remove(transit)
        transit.mkdir()
        try:
            _move_by_copying(path, incoming, outgoing, transit)
        finally:
            with suppress(OSError):
                fs.remove(transit)

    def _find_transit(self, folder: Path) -> Path | None:
        """Return a place from which a rename reaches `folder`, or None if the state folder is one."""
        folder.mkdir(parents=True, exist_ok=True)
        if fs.can_rename(self._state, folder):
            return None
        # Agents scan the folder itself, so its parent is the better place for half a copy.
        if os.access(folder.parent, os.W_OK) and fs.can_rename(folder.parent, folder):
            return folder.parent / _TRANSIT
        return folder / _TRANSIT


def _move_by_renaming(path: Path, incoming: Path | None, outgoing: Path | None) -> None:
    if outgoing:
        fs.remove(outgoing)
        if incoming and fs.exchange(incoming, path):
            _rename(incoming, outgoing)
            return
        _rename(path, outgoing)
    if incoming:
        fs.rename(incoming, path)


def _move_by_copying(path: Path, incoming: Path | None, outgoing: Path | None, transit: Path) -> None:
    """Move across filesystems, where nothing can be renamed. Copies go both ways, so `transit` holds only copies."""
    staged = transit / "new"
    if incoming:
        _copy(incoming, staged)
    if outgoing:
        if not os.path.lexists(outgoing):
            _copy_whole(path, outgoing)
        if incoming and fs.exchange(staged, path):
            return
        fs.rename(path, transit / "old")
    if incoming:
        fs.rename(staged, path)


def _copy_whole(old: Path, new: Path) -> None:
    """Copy a folder so that, after a kill, `new` is complete or absent."""
    partial = new.with_name(".partial")
    fs.remove(partial)
    _copy(old, partial)
    fs.rename(partial, new)


def _rename(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    fs.rename(old, new)


def _copy(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    fs.copy(old, new)
