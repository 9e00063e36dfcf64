"""Seeing through git's line-ending conversion, which changes a checkout's bytes but is nobody's edit."""

import itertools
import posixpath
from collections.abc import Mapping

from skillpm.skill.content import Content, File, from_bytes, hash_of

_MAX_TEXT = 8 << 20
_MAX_GROUPS = 10


def restore_endings(content: Content, wanted: str) -> Content | None:
    """The content with the line endings that give the hash `wanted`, if there are any."""
    if content.hash == wanted:
        return content
    flipped = {path: other for path, file in content.files.items() if (other := _flip(file))}
    # A hash does not say which files were converted. Git decides file by file, mostly by extension, so try each
    # mix of a few files, or else of a few extensions, or else all files of one ending.
    for key in (str, lambda path: posixpath.splitext(path)[1], lambda path: ""):
        groups: dict[tuple[str, bool], list[str]] = {}
        for path, other in flipped.items():
            groups.setdefault((key(path), other.size < content.files[path].size), []).append(path)
        if len(groups) <= _MAX_GROUPS and len(content.files) << len(groups) <= 100_000:
            break
    for number in range(len(groups), 0, -1):
        for chosen in itertools.combinations(groups.values(), number):
            paths = list(itertools.chain(*chosen))
            if hash_of(content.digests | {path: flipped[path].digest for path in paths}) == wanted:
                return Content({**content.files, **{path: flipped[path] for path in paths}})
    return None


def match_endings(content: Content, digests: Mapping[str, str]) -> Content:
    """The content, with each file that differs from `digests` only by its line endings put back."""
    files = dict(content.files)
    for path, file in content.files.items():
        if digests.get(path, file.digest) != file.digest and (other := _flip(file)) and other.digest == digests[path]:
            files[path] = other
    return Content(files)


def _flip(file: File) -> File | None:
    """CRLF text as LF, or LF text as CRLF."""
    if file.size > _MAX_TEXT or b"\0" in (data := file.read()) or b"\n" not in data:
        return None
    old, new = (b"\r\n", b"\n") if b"\r\n" in data else (b"\n", b"\r\n")
    flipped = from_bytes(data.replace(old, new), executable=file.executable)
    return flipped._replace(stream=lambda: (file.read().replace(old, new),))
