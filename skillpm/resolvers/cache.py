"""The cache: skills by their hash, beside bare repositories and downloads by their address. All of it is disposable."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import platformdirs

from skillpm import fs
from skillpm.skill.content import Content, from_stream, read_span

PARTS = ("skills", "git", "downloads", "indexes")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("skillpm", appauthor=False)


def place_for(part: str, address: str) -> Path:
    return cache_folder() / part / hashlib.sha256(address.encode()).hexdigest()[:32]


def recall(hash: str) -> Content | None:
    """The skill with this hash. Every byte is checked, and a damaged entry is no entry."""
    path = _skill_path(hash)
    files = {}
    try:
        with path.open("rb") as file:
            listing = json.loads(file.readline())
            offset = file.tell()
        for name, size in listing:
            files[name] = from_stream(partial(read_span, path, offset, size))
            offset += size
        return content if (content := Content(files)).hash == hash else None
    except (OSError, ValueError, TypeError, AttributeError):
        return None


def remember(content: Content) -> None:
    """Store a skill as one file: a line that lists its files, then their bytes."""

    def chunks() -> Iterator[bytes]:
        yield json.dumps([(name, file.size) for name, file in content.files.items()]).encode() + b"\n"
        for file in content.files.values():
            yield from file.chunks()

    # A full or read-only cache costs a later download, and nothing else.
    with suppress(OSError):
        fs.write_atomic(_skill_path(content.hash), chunks(), shared=True)


def _skill_path(hash: str) -> Path:
    return cache_folder() / "skills" / hash.removeprefix("sha256:")
