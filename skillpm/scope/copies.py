"""Installed copies: what is at a skill's place on disk, and what state that is in."""

import os
import stat
from collections.abc import Iterable, Mapping
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.scope.pin import Pin
from skillpm.scope.receipts import Receipt, Receipts, receipt_for
from skillpm.scope.stamps import Stamps
from skillpm.skill.as_written import restore_copy, with_lost_modes, without_strays
from skillpm.skill.content import HAS_MODES, PLUGIN_MANIFEST, SKILL_FILE, Content, litter_in, read_folder
from skillpm.skill.endings import match_endings
from skillpm.skill.names import build_key, skill_name
from skillpm.skill.permissions import exposed_inside


class Shape(Enum):
    FOLDER = auto()
    CLONE = auto()
    """A folder with a `.git` in it, which is the user's."""
    LINK = auto()
    """Never skillpm's."""
    LINK_TO_COPY = auto()
    """A link to another agent's copy of this skill. It holds nothing to lose."""
    SOURCE = auto()
    """A folder that holds a skill's source, and so is never touched."""
    OWN_SOURCE = auto()
    """This very skill's source."""
    EXPOSED = auto()
    """In a managed library, one with the right bytes that somebody besides root could change."""


class CopyState(StrEnum):
    OK = "ok"
    MISSING = "missing"
    STALE = "stale"
    """Not what is wanted, and nothing in it is the user's."""
    EDITED = "edited"
    FOREIGN = "foreign"


class Found(NamedTuple):
    files: Receipt
    """Less the differences that git's checkout or the filesystem made."""
    shape: Shape = Shape.FOLDER


class Copy(NamedTuple):
    path: Path
    pin: Pin | None
    """What belongs here. None, if nothing does."""
    found: Found | None
    receipt: Receipt | None
    plugin: str | None = None
    """The one that it is a copy of, or a skill of."""

    @property
    def name(self) -> str:
        """What commands know it by."""
        return self.plugin or self.path.name

    @property
    def key(self) -> str:
        """Of its pin in the lock."""
        return build_key(self.name, self.pin.build if self.pin else None)

    @property
    def is_link_to_copy(self) -> bool:
        return self.found is not None and self.found.shape is Shape.LINK_TO_COPY

    @property
    def state(self) -> CopyState:
        """The one judgement of a copy, which `sync`, `verify` and `list` all go by."""
        found, pin, receipt = self.found, self.pin, self.receipt
        if found is None:
            return CopyState.MISSING
        same_bytes = pin is not None and found.files.hash == pin.result
        is_pinned = same_bytes and pin is not None and found.files.executable == pin.executable
        match found.shape:
            case Shape.LINK_TO_COPY | Shape.EXPOSED:
                return CopyState.STALE
            case Shape.OWN_SOURCE:
                return CopyState.OK if same_bytes else CopyState.STALE
            case Shape.LINK | Shape.SOURCE:
                return CopyState.OK if same_bytes else CopyState.FOREIGN
            case Shape.CLONE if receipt is None:
                return CopyState.FOREIGN
            case Shape.CLONE:
                return CopyState.OK if is_pinned else CopyState.EDITED
        if is_pinned:
            return CopyState.OK
        if receipt is None:
            return CopyState.STALE if same_bytes else CopyState.FOREIGN
        return CopyState.STALE if found.files == receipt else CopyState.EDITED


class Disk:
    """Looks at the places where skills belong, and reads each folder once."""

    def __init__(
        self,
        receipts: Receipts,
        locked: Mapping[str, Pin],
        homes: Iterable[tuple[str, Path]],
        stamps: Stamps | None,
        *,
        system: bool,
    ) -> None:
        """`homes` has each local skill's name and folder, the lock's first and then the ones wanted now.

        Without `stamps`, every file is read and nothing is remembered.
        """
        self._receipts = receipts
        self._stamps = stamps
        self._locked: dict[str, list[Pin]] = {}
        """By the name of a copy's folder."""
        for key, pin in locked.items():
            for name, copys_pin in _pins_of_copies(key, pin):
                self._locked.setdefault(name, []).append(copys_pin)
        self._system = system
        self._homes: dict[str, Path] = {}
        self._source_folders: set[str] = set()
        for name, home in homes:
            self._homes[name] = home
            self._source_folders.update(map(str, (home, *home.parents)))
        self._contents: dict[Path, Content | None] = {}
        self._links: set[Path] = set()
        """Among the paths that have been read."""

    def content(self, path: Path) -> Content | None:
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def survey(self, wanted: Mapping[Path, Pin], others: Iterable[Path] = ()) -> list[Copy]:
        """The copy at each wanted path, and at each of the others that is skillpm's."""
        copies = [self._look(path, wanted) for path in sorted({*wanted, *others}, key=str)]
        if self._stamps:
            self._stamps.save()
        return [copy for copy in copies if copy.pin or copy.receipt or copy.is_link_to_copy]

    def _read(self, path: Path) -> Content | None:
        try:
            mode = os.lstat(fs.unlimited(path)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        is_link = stat.S_ISLNK(mode) or (fs.WINDOWS and fs.is_link(path))
        if is_link:
            self._links.add(path)
        is_folder = stat.S_ISDIR(mode) and not is_link
        if not (is_folder or (path / SKILL_FILE).is_file() or (path / PLUGIN_MANIFEST).is_file()):
            return Content({})
        if self._stamps is None:
            return read_folder(path)
        return self._stamps.read(path, self._receipts.get(path))

    def _look(self, path: Path, wanted: Mapping[Path, Pin]) -> Copy:
        pin = wanted.get(path)
        receipt = self._receipts.get(path)
        content = self.content(path)
        locked = self._locked.get(path.name, [])
        if content is None:
            return Copy(path, pin, None, receipt, _plugin_of(pin, locked, receipt))
        files = _as_written(content, receipt, [pin, *locked] if pin else locked)
        shape = self._shape(path, wanted, files, receipt)
        # A copy that equals what the lock pinned is as good as ours: it came with a clone or a pull.
        is_unrecorded = receipt is None or receipt.hash != files.hash
        if is_unrecorded and shape is Shape.FOLDER and any(files.hash == old.result for old in locked):
            receipt = files
        return Copy(path, pin, Found(files, shape), receipt, _plugin_of(pin, locked, receipt))

    def _shape(self, path: Path, wanted: Mapping[Path, Pin], files: Receipt, receipt: Receipt | None) -> Shape:
        pin = wanted.get(path)
        is_link = path in self._links
        target = fs.real(path) if is_link else path
        if str(target) in self._source_folders:
            return Shape.OWN_SOURCE if self._is_own_source(path.name, target, pin) else Shape.SOURCE
        is_pinned = pin is not None and (files.hash, files.executable) == (pin.result, pin.executable)
        if not is_link:
            return self._folder_shape(path, is_pinned, receipt)
        if target.name == path.name and (target in self._receipts or (pin and target in wanted)):
            return Shape.LINK_TO_COPY
        return Shape.EXPOSED if self._system and is_pinned else Shape.LINK

    def _is_own_source(self, name: str, folder: Path, pin: Pin | None) -> bool:
        return pin is not None and not pin.installed and self._homes.get(name) == folder

    def _folder_shape(self, path: Path, is_pinned: bool, receipt: Receipt | None) -> Shape:
        is_exposed = self._system and is_pinned and exposed_inside(path, system=True)
        # Looking for a .git is a second walk, which a copy that stays as it is does not need.
        stays = is_pinned and receipt is not None and not is_exposed
        if not stays and holds_git(path):
            return Shape.CLONE
        return Shape.EXPOSED if is_exposed else Shape.FOLDER


def holds_git(folder: Path) -> bool:
    return any(path.rpartition("/")[2] == ".git" for path in litter_in(folder))


def differences(have: Receipt, wanted: Receipt) -> list[str]:
    """The files that differ, each with how."""
    modes = set(have.executable) ^ set(wanted.executable)
    rows = []
    for path in sorted({*have.digests, *wanted.digests}):
        if path not in wanted.digests:
            rows.append(f"{path} added")
        elif path not in have.digests:
            rows.append(f"{path} deleted")
        elif have.digests[path] != wanted.digests[path]:
            rows.append(path)
        elif path in modes:
            rows.append(f"{path} mode changed")
    return rows


def _pins_of_copies(key: str, pin: Pin) -> Iterable[tuple[str, Pin]]:
    if pin.plugin is None:
        return [(skill_name(key), pin)]
    from skillpm.scope.parts import part_pins

    return part_pins(key, pin)


def _plugin_of(pin: Pin | None, locked: list[Pin], receipt: Receipt | None) -> str | None:
    """A copy that is no longer wanted belongs to the locked pin that it was written from."""
    if pin is None and locked:
        pin = next((old for old in locked if receipt and old.result == receipt.hash), locked[0])
    return pin.part.plugin if pin and pin.part else None


def _as_written(content: Content, receipt: Receipt | None, pins: list[Pin]) -> Receipt:
    matched = content
    if receipt:
        if content.digests != receipt.digests:
            matched = match_endings(without_strays(content, receipt.digests), receipt.digests)
        if matched.digests == receipt.digests:
            same_modes = not HAS_MODES or matched.executable == receipt.executable
            return receipt if same_modes else receipt_for(matched)
    for pin in pins:
        restored = restore_copy(content, pin.result)
        if restored:
            return receipt_for(with_lost_modes(restored, pin.executable))
    written = receipt or next(iter(pins), None)
    return receipt_for(with_lost_modes(matched, written.executable if written else ()))
