"""Knowing that a copy is unchanged from its files' sizes and times, as git does, without reading it again.

A stamp is a digest of a folder's hash and of what the system says of each file. That includes the time of the last
change, which no program can set back. Stamps are kept in the user's cache, where no clone can plant one.
"""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.scope.receipts import Receipt
from skillpm.scope.scope import Scope, path_key, user_cache
from skillpm.skill.content import Content, File, is_executable, read_folder, read_span, walk

STAMPS = "stamps"
_HAS_CHANGE_TIMES = os.name != "nt"
_COARSEST_CLOCK_NS = 2 * 10**9
"""A file that changed more recently could change again and keep its times."""


class _Entry(NamedTuple):
    name: str
    place: str
    status: os.stat_result


class Stamps:
    def __init__(self, scope: Scope, *, doubt: bool = False) -> None:
        """With `doubt`, every byte is read, and a stamp that proves wrong is dropped."""
        self._file = user_cache() / STAMPS / path_key(scope.root)
        self._doubt = doubt
        self._news: dict[str, str | None] = {}

    def read(self, folder: Path, receipt: Receipt | None) -> Content:
        """The files in a folder. Like any `Content`, it checks a file's digest whenever its bytes are read."""
        if receipt is None or not _HAS_CHANGE_TIMES:
            return read_folder(folder)
        settled = time.time_ns() - _COARSEST_CLOCK_NS
        entries = _entries(folder)
        stamp = _stamp(entries, receipt.hash)
        is_stamped = self._known.get(str(folder)) == stamp
        if is_stamped and not self._doubt:
            return _as_recorded(entries, receipt)
        content = read_folder(folder)
        is_as_recorded = content.digests == receipt.digests
        if is_stamped and not is_as_recorded:
            self._news[str(folder)] = None
        elif not is_stamped and is_as_recorded and _is_older(entries, settled):
            self._news[str(folder)] = stamp
        return content

    def add_staged(self, staged: Path, folder: Path, hash: str, now_ns: int) -> None:
        """For files that are about to be moved to `folder`. `now_ns` is by their own filesystem's clock."""
        entries = _entries(staged) if _HAS_CHANGE_TIMES else []
        if entries and _is_older(entries, now_ns):
            self._news[str(folder)] = _stamp(entries, hash)

    def save(self) -> None:
        if not self._news:
            return
        stamps = {folder: stamp for folder, stamp in (self._known | self._news).items() if stamp}
        with suppress(OSError):  # the worst that follows is that the files are read again
            fs.write_atomic(self._file, json.dumps(stamps).encode(), shared=True)

    @cached_property
    def _known(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}


def _entries(folder: Path) -> list[_Entry]:
    return [_Entry(name, entry.path, entry.stat(follow_symlinks=False)) for name, entry in walk(folder)]


def _stamp(entries: list[_Entry], hash: str) -> str:
    rows = [
        f"{name}\0{status.st_ino} {status.st_mode} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}\0"
        for name, _, status in entries
    ]
    text = hash + "".join(sorted(rows))
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def _is_older(entries: list[_Entry], time_ns: int) -> bool:
    return all(stat.S_ISREG(status.st_mode) and status.st_ctime_ns < time_ns for _, _, status in entries)


def _as_recorded(entries: list[_Entry], receipt: Receipt) -> Content:
    files = {}
    for name, place, status in entries:
        digest = receipt.digests.get(name, "")
        files[name] = File(digest, status.st_size, is_executable(status.st_mode), partial(read_span, place))
    return Content(files)
