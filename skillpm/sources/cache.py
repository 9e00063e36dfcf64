"""The cache: skills by their hash, beside bare repositories and downloads by their address. All of it is disposable.

An entry's modification time says when it was last used. A run that uses the cache leaves a marker while it lasts,
and no other run drops an entry that was used since then.
"""

import atexit
import hashlib
import json
import math
import os
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillpm.content.files import Content, from_stream, next_chunks, read_span
from skillpm.project.memo import MEMOS
from skillpm.project.scope import user_cache
from skillpm.util import fs
from skillpm.util.limits import Limit

USED = "used"
"""The part that has the folders which `use` gives to an agent."""
PARTS = ("skills", "git", "downloads", "indexes", USED, MEMOS)
CACHE_BYTES = Limit("SKILLPM_MAX_CACHE_MB", 2000, "MB", 10**6)

_MARKER_NAME = os.urandom(8).hex()
_MARKER_SECONDS = 3600
"""A marker that is older was left by a run that was killed."""

_markers: set[Path] = set()
_marking = threading.Lock()
_grown = threading.Event()


class _Entry(NamedTuple):
    path: Path
    size: int
    last_used: float


def cache_folder() -> Path:
    return user_cache()


def place_for(part: str, address: str) -> Path:
    return cache_folder() / part / hashlib.sha256(address.encode()).hexdigest()[:32]


def has(hash: str) -> bool:
    return os.path.exists(_skill_path(hash))


def recall(hash: str) -> Content | None:
    """Return the cached skill with this hash. Every byte is checked, and a damaged entry counts as absent."""
    path = _skill_path(hash)
    if not os.path.exists(path):
        return None
    note_use(path)
    try:
        content = _read_skill(path)
        return content if content.hash == hash else None
    except (OSError, ValueError, TypeError, AttributeError):
        return None


def remember(content: Content) -> None:
    note_growth()
    # A full or read-only cache costs a later download, and nothing else.
    with suppress(OSError):
        fs.write_atomic(_skill_path(content.hash), _skill_chunks(content), shared=True)


def forget(hash: str) -> None:
    """Drop the skill with this hash, unless another run may be reading it."""
    path = _skill_path(hash)
    with suppress(OSError):
        if path.stat().st_mtime < _start_of_other_runs():
            path.unlink()


def note_use(path: Path) -> None:
    """Call before reading or writing an entry: it becomes the last to go, and other runs leave it alone."""
    with suppress(OSError):
        _leave_marker(path.parent.parent)
        os.utime(path)


def note_growth() -> None:
    """Call on adding to the cache, so that `trim` measures it."""
    _ = CACHE_BYTES.value  # a bad setting must fail now, and not once the run's work is done
    _grown.set()


def trim() -> None:
    """End this run's use of the cache. If it grew past its limit, drop what was used least recently."""
    _remove_markers()
    if not _grown.is_set():
        return
    _grown.clear()

    entries = _measure_entries()
    excess = sum(entry.size for entry in entries) - CACHE_BYTES.value
    for entry in sorted(entries, key=lambda entry: entry.last_used):
        if excess <= 0:
            break
        if _drop_if_idle(entry.path):
            excess -= entry.size


def entries_in(part: str) -> list[Path]:
    # A lock file must stay: a run that waits for it and one that makes it anew would both get the lock.
    return [path for path in sorted((cache_folder() / part).glob("*")) if path.suffix != ".lock"]


def remove_entry(path: Path) -> None:
    is_repository = path.parent.name == "git"
    with fs.locked(path.with_suffix(".lock")) if is_repository else nullcontext():
        fs.remove(path)


def _skill_path(hash: str) -> Path:
    return cache_folder().joinpath("skills", hash.removeprefix("sha256:"))


def _skill_chunks(content: Content) -> Iterator[bytes]:
    """Serialize a skill as one file: a line that lists its files, then their bytes."""
    listing = [(name, file.size) for name, file in content.files.items()]
    yield json.dumps(listing).encode() + b"\n"
    for file in content.files.values():
        yield from file.chunks()


def _read_skill(path: Path) -> Content:
    place = str(path)
    files = {}
    with path.open("rb") as file:
        for name, size in json.loads(file.readline()):
            stream = partial(read_span, place, file.tell(), size)
            files[name] = from_stream(partial(next_chunks, file, size))._replace(stream=stream)
    return Content(files)


def _measure_entries() -> list[_Entry]:
    entries = []
    for part in PARTS:
        for path in entries_in(part):
            with suppress(OSError):  # another run has just dropped it
                status = path.lstat()
                size = fs.size_of(path) if stat.S_ISDIR(status.st_mode) else status.st_size
                entries.append(_Entry(path, size, status.st_mtime))
    return entries


def _drop_if_idle(path: Path) -> bool:
    try:
        # Both times are read anew, since a run may have begun while the cache was being measured.
        if path.lstat().st_mtime >= _start_of_other_runs():
            return False
        remove_entry(path)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    return True


def _leave_marker(root: Path) -> None:
    marker = root / "runs" / _MARKER_NAME
    with _marking:
        if marker not in _markers:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
            _markers.add(marker)


@atexit.register
def _remove_markers() -> None:
    while _markers:
        with suppress(OSError):
            _markers.pop().unlink()


def _start_of_other_runs() -> float:
    """Return when the oldest other running skillpm began to use the cache, or infinity if there is none."""
    start = math.inf
    for marker in (cache_folder() / "runs").glob("*"):
        if marker.name == _MARKER_NAME:
            continue
        with suppress(OSError):
            began = marker.stat().st_mtime
            if time.time() - began > _MARKER_SECONDS:
                marker.unlink()
            else:
                start = min(start, began)
    return start
