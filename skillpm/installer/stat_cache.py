"""Knowing that a copy is unchanged from its files' sizes and times, as git does, without reading it again.

A stamp is a digest of a folder's hash and of what the system says of each file and folder. That includes the time of
the last change, which no program can set back.
"""

import hashlib
import os
import stat
import time
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from skillpm.content.files import LITTER, Content, File, is_executable, read_folder, read_span
from skillpm.project.memo import Memo
from skillpm.project.receipts import Receipt, receipt_for
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.idle import Facts, facts_of, packed, statuses_in
from skillpm.util.idle_recorder import note_folder

_HAS_CHANGE_TIMES = not fs.WINDOWS
_COARSEST_CLOCK_NS = 2 * 10**9
"""A file that changed more recently could change again and keep its times."""

_Statuses = Sequence[os.stat_result]
"""Of a copy's folder, and then of each of its receipt's paths."""
Inode = tuple[int, int]


def inode_of(status: os.stat_result) -> Inode:
    return status.st_dev, status.st_ino


class StatCache:
    def __init__(self, scope: Scope, *, doubt: bool = False) -> None:
        """Open a scope's stamps. With `doubt`, every byte is read, and a stamp that proves wrong is dropped."""
        self._stamps = Memo(scope, "stamps")
        self._doubt = doubt

    def recall(self, folder: Path, receipt: Receipt) -> Content | None:
        """Return a copy's files if its stamp holds. Like any `Content`, it checks a file's digest as it is read."""
        statuses = None if self._doubt else _statuses(folder, receipt)
        if statuses is None:
            return None
        place, facts = str(folder), facts_of(statuses)
        if self._stamps.get(place) != _stamp(facts, receipt):
            return None
        note_folder(place, receipt.paths, facts)
        return _as_recorded(place, statuses, receipt)

    def read(self, folder: Path, receipt: Receipt | None) -> Content:
        """Read every byte in a folder, and stamp it if it is as its receipt says."""
        if self._doubt:
            return self._read_in_doubt(folder, receipt)
        settled = time.time_ns() - _COARSEST_CLOCK_NS
        statuses = _statuses(folder, receipt) if receipt else None
        content = read_folder(folder)
        if receipt is None or statuses is None or receipt_for(content) != receipt:
            return content
        if _last_change(statuses) < settled and _can_be_stamped(folder, statuses, receipt):
            self._stamps.put(str(folder), _stamp(facts_of(statuses), receipt))
        return content

    def _read_in_doubt(self, folder: Path, receipt: Receipt | None) -> Content:
        content = read_folder(folder)
        if receipt_for(content) != receipt and self._stamps.get(str(folder)):
            self._stamps.put(str(folder), None)
        return content

    def add_written(self, folder: Path, receipt: Receipt, staged: Inode, moved_ns: int) -> None:
        """Stamp a copy that was just written, unless it has been touched since.

        The `staged` folder was moved to `folder` after `moved_ns`, by its filesystem's clock.
        """
        statuses = _statuses(folder, receipt)
        if statuses is None or inode_of(statuses[0]) != staged:
            return
        top, *inside = statuses
        # The move itself counts as a change of the folder, though not of what it lists.
        is_untouched = max(_last_change(inside), top.st_mtime_ns) < moved_ns
        modes = {name: status.st_mode for name, status in zip(receipt.paths, inside, strict=True)}
        executable = [name for name in sorted(receipt.digests) if is_executable(modes[name])]
        if is_untouched and tuple(executable) == receipt.executable:
            self._stamps.put(str(folder), _stamp(facts_of(statuses), receipt))

    def save(self) -> None:
        self._stamps.save()


class _RecordedFiles(Mapping[str, File]):
    """Each is made when it is asked for, which few are."""

    def __init__(self, folder: str, sizes: Sequence[int], receipt: Receipt) -> None:
        self._folder = folder
        self._sizes = sizes
        """Of each of the receipt's paths."""
        self._receipt = receipt

    def __getitem__(self, name: str) -> File:
        receipt = self._receipt
        digest = receipt.digests[name]
        size = self._sizes[bisect_left(receipt.paths, name)]
        stream = partial(read_span, f"{self._folder}/{name}")
        return File(digest, size, name in receipt.executable, stream)

    def __contains__(self, name: object) -> bool:
        return name in self._receipt.digests

    def __iter__(self) -> Iterator[str]:
        return iter(self._receipt.digests)

    def __len__(self) -> int:
        return len(self._receipt.digests)


def _as_recorded(folder: str, statuses: _Statuses, receipt: Receipt) -> Content:
    sizes = array("q", [status.st_size for status in statuses[1:]])
    content = Content(_RecordedFiles(folder, sizes, receipt))
    content.digests = receipt.digests
    content.hash = receipt.hash
    content.executable = receipt.executable
    return content


def _statuses(folder: Path, receipt: Receipt) -> _Statuses | None:
    """Stat each path of a receipt, or return None if one is missing.

    No folder is listed, since a new entry in one changes its times.
    """
    if not _HAS_CHANGE_TIMES:
        return None
    try:
        return statuses_in(str(folder), receipt.paths)
    except (OSError, ValueError):
        return None


def _stamp(facts: Facts, receipt: Receipt) -> str:
    return hashlib.sha256(packed((receipt.hash, receipt.executable, facts))).hexdigest()[:32]


def _last_change(statuses: _Statuses) -> int:
    return max(status.st_ctime_ns for status in statuses)


def _can_be_stamped(folder: Path, statuses: _Statuses, receipt: Receipt) -> bool:
    """Return False for a copy with a link or an unrecorded folder, where a file could appear unseen."""
    recorded = set(receipt.paths)
    for parent, folders, _ in os.walk(folder):
        folders[:] = set(folders) - LITTER
        if any(Path(parent, name).relative_to(folder).as_posix() not in recorded for name in folders):
            return False
    return not any(stat.S_ISLNK(status.st_mode) for status in statuses)
