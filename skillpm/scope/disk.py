"""Looking at the places where skills belong, in the terms that the plan needs."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from skillpm import fs
from skillpm.scope.lock import Pin
from skillpm.scope.plan import Found
from skillpm.scope.receipts import Receipt, Receipts, receipt_for
from skillpm.skill.content import HAS_MODES, SKILL_FILE, Content, read_folder
from skillpm.skill.endings import match_endings, restore_endings


class Disk:
    """Reads each folder once."""

    def __init__(self, receipts: Receipts, locked: Mapping[str, Pin], sources: Iterable[tuple[str, Path]]) -> None:
        """`sources` has each local skill's name and folder, the lock's first and then the ones wanted now."""
        self._receipts, self._locked = receipts, locked
        sources = list(sources)
        self._homes = dict(sources)
        # A source that is a skill's folder, or lies inside one.
        self._sources = {str(place) for _, source in sources for place in (source, *source.parents)}
        self._contents: dict[Path, Content | None] = {}

    def content(self, path: Path) -> Content | None:
        if path not in self._contents:
            self._contents[path] = _read(path)
        return self._contents[path]

    def survey(self, wanted: Mapping[Path, Pin], others: Collection[Path]) -> tuple[dict[Path, Found], Receipts]:
        """What is at each path, and the receipts that hold for them.

        A copy with no receipt that equals what the lock pinned is as good as ours: it came with a clone.
        """
        return self.only(wanted, {*self._receipts, *others})

    def only(self, wanted: Mapping[Path, Pin], others: Collection[Path] = ()) -> tuple[dict[Path, Found], Receipts]:
        paths = {*wanted, *others}
        disk, receipts = {}, {path: self._receipts[path] for path in paths if path in self._receipts}
        for path in paths:
            if (content := self.content(path)) is None:
                continue
            pin, old, receipt = wanted.get(path), self._locked.get(path.name), receipts.get(path)
            link = path.is_symlink()
            if str(fs.real(path) if link else path) in self._sources:
                own = pin is not None and not pin.installed and self._homes.get(path.name) == fs.real(path)
                disk[path] = Found(receipt_for(content), "own source" if own else "source")
                continue
            files = _as_written(content, receipt, [one for one in (pin, old) if one])
            twin = link and (target := fs.real(path)) in wanted and target.name == path.name
            disk[path] = Found(files, "twin" if twin else "link" if link else "folder")
            if receipt is None and old and files.hash == old.result and not link:
                receipts[path] = files
        return disk, receipts


def _read(path: Path) -> Content | None:
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    return read_folder(path) if stat.S_ISDIR(mode) or (path / SKILL_FILE).is_file() else Content({})


def _as_written(content: Content, receipt: Receipt | None, pins: list[Pin]) -> Receipt:
    """The content, less the differences that git's checkout or the filesystem made."""
    if receipt and content.digests == receipt.digests:
        same = receipt.executable == content.executable or not HAS_MODES
        return receipt if same else receipt_for(content)
    if receipt and (matched := match_endings(content, receipt.digests)).digests == receipt.digests:
        return receipt_for(matched if HAS_MODES else matched.with_modes(receipt.executable))
    for pin in pins:
        if restored := restore_endings(content, pin.result):
            return receipt_for(restored if HAS_MODES else restored.with_modes(pin.executable))
    return receipt_for(matched if receipt else content)
