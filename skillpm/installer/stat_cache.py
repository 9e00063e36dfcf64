"""Knowing that a copy is unchanged from its files' sizes and times, as git does, without reading it again.

A stamp is a digest of a folder's hash and of what the system says of each file and folder. That includes the time of
the last change, which no program can set back.
"""

import hashlib
import marshal
import os
import stat
import time
from collections.abc import Iterator, Mapping
from functools import partial
from operator import attrgetter
from pathlib import Path

from skillpm.content.files import LITTER, Content, File, is_executable, read_folder, read_span
from skillpm.project.memo import Memo
from skillpm.project.receipts import Receipt, receipt_for
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.idle_recorder import note_listings

_TOP = "."
_FACTS = attrgetter("st_ino", "st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")
_HAS_CHANGE_TIMES = not fs.WINDOWS
_COARSEST_CLOCK_NS = 2 * 10**9
"""A file that changed more recently could change again and keep its times."""

_Statuses = Mapping[str, os.stat_result]
"""Of a copy's files and folders, by their paths inside it."""


class StatCache:
    def __init__(self, scope: Scope, *, doubt: bool = False) -> None:
        """Open a scope's stamps. With `doubt`, every byte is read, and a stamp that proves wrong is dropped."""
        self._stamps = Memo(scope, "stamps")
        self._doubt = doubt

    def read(self, folder: Path, receipt: Receipt | None) -> Content:
        """Return the files in a folder. Like any `Content`, it checks a file's digest whenever its bytes are read."""
        if self._doubt:
            return self._read_in_full(folder, receipt)
        settled = time.time_ns() - _COARSEST_CLOCK_NS
        statuses = _statuses(folder, receipt) if receipt else None
        if receipt is None or statuses is None:
            return read_folder(folder)
        stamp = _stamp(statuses, receipt)
        if self._stamps.get(str(folder)) == stamp:
            note_listings(f"{folder}/{name}" for name in statuses if name not in receipt.digests)
            return _as_recorded(folder, statuses, receipt)

        content = read_folder(folder)
        if receipt_for(content) == receipt and _last_change(statuses) < settled and _can_be_stamped(folder, statuses):
            self._stamps.put(str(folder), stamp)
        return content

    def _read_in_full(self, folder: Path, receipt: Receipt | None) -> Content:
        content = read_folder(folder)
        if receipt_for(content) != receipt and self._stamps.get(str(folder)):
            self._stamps.put(str(folder), None)
        return content

    def add_written(self, folder: Path, receipt: Receipt, staged: os.stat_result, moved_ns: int) -> None:
        """Stamp a copy that was just written, unless it has been touched since.

        The `staged` folder was moved to `folder` after `moved_ns`, by its filesystem's clock.
        """
        statuses = _statuses(folder, receipt)
        if statuses is None or not os.path.samestat(statuses[_TOP], staged):
            return
        inside = {name: status for name, status in statuses.items() if name != _TOP}
        # The move itself counts as a change of the folder, though not of what it lists.
        is_untouched = max(_last_change(inside), statuses[_TOP].st_mtime_ns) < moved_ns
        executable = [name for name in sorted(receipt.digests) if is_executable(statuses[name].st_mode)]
        if is_untouched and tuple(executable) == receipt.executable:
            self._stamps.put(str(folder), _stamp(statuses, receipt))

    def save(self) -> None:
        self._stamps.save()


class _RecordedFiles(Mapping[str, File]):
    """Each is made when it is asked for, which few are."""

    def __init__(self, folder: Path, sizes: Mapping[str, int], receipt: Receipt) -> None:
        self._folder = folder
        self._sizes = sizes
        self._receipt = receipt

    def __getitem__(self, name: str) -> File:
        stream = partial(read_span, os.path.join(self._folder, name))
        return File(self._receipt.digests[name], self._sizes[name], name in self._receipt.executable, stream)

    def __contains__(self, name: object) -> bool:
        return name in self._sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)


def _as_recorded(folder: Path, statuses: _Statuses, receipt: Receipt) -> Content:
    sizes = {name: statuses[name].st_size for name in receipt.digests}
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
    start = f"{folder}/"
    try:
        return {name: os.lstat(start + name) for name in (_TOP, *receipt.paths)}
    except (OSError, ValueError):
        return None


def _stamp(statuses: _Statuses, receipt: Receipt) -> str:
    # Version 2 of this format gives equal values equal bytes.
    data = marshal.dumps((receipt.hash, receipt.executable, list(statuses), list(map(_FACTS, statuses.values()))), 2)
    return hashlib.sha256(data).hexdigest()[:32]


def _last_change(statuses: _Statuses) -> int:
    return max(status.st_ctime_ns for status in statuses.values())


def _can_be_stamped(folder: Path, statuses: _Statuses) -> bool:
    """Return False for a copy with a link or an unrecorded folder, where a file could appear unseen."""
    for parent, folders, _ in os.walk(folder):
        folders[:] = set(folders) - LITTER
        if any(Path(parent, name).relative_to(folder).as_posix() not in statuses for name in folders):
            return False
    return not any(stat.S_ISLNK(status.st_mode) for status in statuses.values())
