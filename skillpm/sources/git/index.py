"""What a checkout's index says of each file: its mode, which a Windows disk does not keep, and its committed bytes.

The file is read here because every `sync` needs it, and because a teammate who uses GitHub Desktop has no git on PATH.
"""

import os
import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_HEADER = struct.Struct(">4sII")
_ENTRY = struct.Struct(">24xI12x20sH")
_HAS_MORE_FLAGS = 0x4000
_NAME_LENGTH = 0xFFF


class Tracked(NamedTuple):
    mode: int
    blob: bytes
    """Git's id for the bytes."""


def read_index(checkout: Path) -> Mapping[str, Tracked]:
    """Read the index, by path from the top of the checkout. An index that cannot be read tracks nothing."""
    try:
        file = _git_folder(checkout) / "index"
        status = file.stat()
        if not file.is_file():
            return {}
        return _read(file, (status.st_ino, status.st_mtime_ns, status.st_size))
    except (OSError, ValueError, IndexError, struct.error):
        return {}


def _git_folder(checkout: Path) -> Path:
    """Return the checkout's git folder. A worktree or a submodule has a file that names it."""
    place = checkout / ".git"
    if not place.is_file():
        return place
    return checkout / os.fsdecode(place.read_bytes().strip().removeprefix(b"gitdir: "))


@lru_cache(4)
def _read(file: Path, version: object) -> Mapping[str, Tracked]:
    return dict(parse_index(file.read_bytes()))


def parse_index(data: bytes) -> Iterator[tuple[str, Tracked]]:
    """Yield the entries of an index, whose format is in `man gitformat-index`."""
    signature, version, count = _HEADER.unpack_from(data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index")
    offset = _HEADER.size
    name = b""
    for _ in range(count):
        start = offset
        mode, blob, flags = _ENTRY.unpack_from(data, offset)
        offset += _ENTRY.size
        if flags & _HAS_MORE_FLAGS:
            offset += 2

        shared = b""
        if version == 4:
            dropped, offset = _read_number(data, offset)
            shared = name[: len(name) - dropped]
        end = data.index(b"\0", offset)
        name = shared + data[offset:end]
        if flags & _NAME_LENGTH != min(len(name), _NAME_LENGTH):
            raise ValueError("ids of another size")

        offset = end + 1
        if version < 4:
            offset += (start - offset) % 8
        yield name.decode(errors="surrogateescape"), Tracked(mode, blob)


def _read_number(data: bytes, start: int) -> tuple[int, int]:
    """Return the number, and the offset after it."""
    number = -1
    for offset in range(start, start + 4):
        number = ((number + 1) << 7) | (data[offset] & 0x7F)
        if data[offset] < 0x80:
            return number, offset + 1
    raise ValueError("too long a name")
