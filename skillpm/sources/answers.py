"""What a source last answered about an index or a policy. It is good for an hour, and better than none after that."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpm.util import fs

_FRESH_SECONDS = 3600


class Answer(NamedTuple):
    version: str
    """Upstream's name for this state of it, if it has one."""
    data: bytes


def recall_answer(place: Path) -> Answer | None:
    """Read a cached answer. Its file has a line with the digest of the data, a line with the version, and the data."""
    parts = (fs.read_bytes(place) or b"").split(b"\n", 2)
    if len(parts) < 3 or parts[0] != hashlib.sha256(parts[2]).hexdigest().encode():
        return None
    return Answer(parts[1].decode(errors="replace"), parts[2])


def remember_answer(place: Path, answer: Answer) -> None:
    head = f"{hashlib.sha256(answer.data).hexdigest()}\n{answer.version}\n"
    with suppress(OSError):
        fs.write_atomic(place, [head.encode(), answer.data], shared=True)


def seconds_old(place: Path) -> float:
    return time.time() - place.stat().st_mtime


def is_fresh(place: Path) -> bool:
    return 0 <= seconds_old(place) < _FRESH_SECONDS
