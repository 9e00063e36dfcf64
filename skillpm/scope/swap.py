"""Putting one folder in another's place so that an agent sees either, whole. Each step can be repeated after a kill."""

import os
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from skillpm import fs
from skillpm.skill.content import HAS_MODES, Content, from_bytes, read_folder

_TRANSIT = ".skillpm-transit"


def fingerprint(thing: Content | bytes) -> str:
    if isinstance(thing, bytes):
        return "file:" + from_bytes(thing).digest
    return " ".join([thing.hash, *(thing.executable if HAS_MODES else ())])


def fingerprint_at(path: Path) -> str | None:
    if path.is_symlink():
        return "link:" + os.readlink(path)
    if path.is_dir():
        return fingerprint(read_folder(path))
    if path.is_file():
        return fingerprint(path.read_bytes())
    return "other" if path.exists() else None


class Swapper:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._transit = cache(self._find_transit)

    def swap(self, path: Path, incoming: Path, outgoing: Path, before: str | None, after: str | None) -> None:
        """Move what is at `path` to `outgoing`, and `incoming` to `path`. What is neither `before` nor absent stays."""
        now = fingerprint_at(path)
        if after and not os.path.lexists(incoming) and fingerprint_at(outgoing) == after:
            _rename(outgoing, incoming)  # left there by an exchange in the other direction
        arriving = after is not None and os.path.lexists(incoming)
        if now not in (before, None) or (after and not arriving) or (now is None and not arriving):
            # Done already, or changed by someone since. An exchange leaves the old copy in the new one's slot.
            if arriving and not os.path.lexists(outgoing) and fingerprint_at(incoming) == before:
                _rename(incoming, outgoing)
            return
        transit = self._transit(path.parent)
        if transit is None:
            if now is not None:
                fs.remove(outgoing)
                if arriving and fs.exchange(incoming, path):
                    _rename(incoming, outgoing)
                    return
                _rename(path, outgoing)
            if arriving:
                os.rename(incoming, path)
            return
        # Across filesystems nothing can be renamed, so copies go both ways and the transit folder holds only copies.
        fs.remove(transit)
        transit.mkdir()
        try:
            if arriving:
                _copy(incoming, transit / "new")
            if now is not None and not os.path.lexists(outgoing):
                fs.remove(partial := outgoing.with_name(".partial"))
                _copy(path, partial)
                os.rename(partial, outgoing)
            if now is not None and not (arriving and fs.exchange(transit / "new", path)):
                os.rename(path, transit / "old")
                now = None
            if arriving and now is None:
                os.rename(transit / "new", path)
        finally:
            with suppress(OSError):
                fs.remove(transit)

    def tidy(self, folder: Path) -> None:
        for place in (folder.parent, folder):
            if os.path.lexists(place / _TRANSIT):
                fs.remove(place / _TRANSIT)

    def _find_transit(self, folder: Path) -> Path | None:
        folder.mkdir(parents=True, exist_ok=True)
        if fs.can_rename(self._state, folder):
            return None
        beside = os.access(folder.parent, os.W_OK) and fs.can_rename(folder.parent, folder)
        return (folder.parent if beside else folder) / _TRANSIT


def _rename(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    os.rename(old, new)


def _copy(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    if old.is_dir() and not old.is_symlink():
        shutil.copytree(old, new, symlinks=True)
    else:
        shutil.copy2(old, new, follow_symlinks=False)
