"""Seeing through the line ends that git or an editor converts, which changes bytes but is nobody's edit."""

import itertools
import posixpath
from collections.abc import Callable, Mapping
from typing import Literal

from skillpm.content.files import Content, File, from_bytes, hash_of

_MAX_TEXT = 8 << 20
_MAX_GROUPS = 10
_MAX_DIGESTS = 100_000
"""Hashed in all, over every mix that is tried."""

# Git decides file by file, mostly by extension. From the finest grouping to the coarsest:
_GROUPINGS: tuple[Callable[[str], str], ...] = (
    lambda path: path,
    lambda path: posixpath.splitext(path)[1],
    lambda path: "",
)


def restore_endings(content: Content, wanted: str) -> Content | None:
    """The content with the line endings that give the hash `wanted`, if there are any."""
    if content.hash == wanted:
        return content
    flipped = {}
    for path, file in content.files.items():
        other = _flip(file)
        if other:
            flipped[path] = other
    # A hash does not say which files were converted, so each mix of a few groups of them is tried.
    groups = _groups(content, flipped)
    for number in range(len(groups), 0, -1):
        for mix in itertools.combinations(groups, number):
            changed = {path: flipped[path] for path in itertools.chain(*mix)}
            digests = {path: file.digest for path, file in changed.items()}
            if hash_of({**content.digests, **digests}) == wanted:
                return Content({**content.files, **changed})
    return None


def match_endings(content: Content, digests: Mapping[str, str]) -> Content:
    """The content, with each file that differs from `digests` only by its line endings put back."""
    files = dict(content.files)
    for path, file in content.files.items():
        if path not in digests or digests[path] == file.digest:
            continue
        other = _flip(file)
        if other and other.digest == digests[path]:
            files[path] = other
    return Content(files)


def keep_endings(edited: Content, before: Content) -> Content:
    """The edited content, with each file that an editor saved with other line ends given its earlier ones."""
    files = dict(edited.files)
    for path, file in edited.files.items():
        old = before.files.get(path)
        if old is None or old.digest == file.digest:
            continue
        if {_endings(old), _endings(file)} == {"lf", "crlf"}:
            files[path] = _flip(file) or file
    return Content(files)


def to_lf(file: File) -> File | None:
    """None, unless it is text with CRLF."""
    return _flip(file) if _endings(file) in ("crlf", "mixed") else None


def _endings(file: File) -> Literal["lf", "crlf", "mixed"] | None:
    """None for what is not text, or has no line end."""
    if file.size > _MAX_TEXT:
        return None
    data = file.read()
    if b"\0" in data or b"\n" not in data:
        return None
    if b"\r\n" not in data:
        return "lf"
    return "crlf" if data.count(b"\r\n") == data.count(b"\n") else "mixed"


def _groups(content: Content, flipped: Mapping[str, File]) -> list[list[str]]:
    """The finest groups whose mixes are few enough to try. The files of a group have the same endings."""
    for grouping in _GROUPINGS:
        groups: dict[tuple[str, bool], list[str]] = {}
        for path, other in flipped.items():
            has_crlf = other.size < content.files[path].size
            groups.setdefault((grouping(path), has_crlf), []).append(path)
        if len(groups) <= _MAX_GROUPS and len(content.files) * 2 ** len(groups) <= _MAX_DIGESTS:
            break
    return list(groups.values())


def _flip(file: File) -> File | None:
    """CRLF text as LF, or LF text as CRLF."""
    if file.size > _MAX_TEXT:
        return None
    data = file.read()
    if b"\0" in data or b"\n" not in data:
        return None
    if b"\r\n" in data:
        old, new = b"\r\n", b"\n"
    else:
        old, new = b"\n", b"\r\n"
    flipped = from_bytes(data.replace(old, new), executable=file.executable)
    # Converted again on each read, so that the bytes are not held in memory.
    return flipped._replace(stream=lambda: (file.read().replace(old, new),))
