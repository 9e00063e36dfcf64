"""Parses and applies a patch in git's format. The parser raises ValueError for what it cannot read."""

import base64
import bisect
import hashlib
import re
import zlib
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

from skillpm.content.extract import path_faults
from skillpm.content.files import Content, File, from_bytes, is_litter
from skillpm.model.names import SKILL_FILE
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen
from skillpm.util.limits import SKILL_BYTES, SKILL_FILES
from skillpm.util.regex import regex

HEADER = "diff --git a/"
_IGNORED_LINES = ("--- ", "+++ ", "old mode ", "GIT binary patch")
NO_NEWLINE = "\\ No newline at end of file\n"
NO_BLOB = "0" * 40
LINE = regex(r"[^\n]*\n|[^\n]+")
_HUNK = regex(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_MODE = regex(r"(new|new file|deleted file) mode 100(644|755)")
_LITERAL = regex(r"literal (\d{1,12})")
# A line of a binary file starts with the letter for its number of bytes.
LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


_MAX_COMPARISONS = 20_000_000
"""Of lines, in looking for the hunks of one file that have moved."""


@frozen
class Hunk:
    start: int
    """Counted from 0."""
    old: list[str]
    new: list[str]


@dataclass
class FileEdit:
    path: str
    added: bool = False
    deleted: bool = False
    executable: bool | None = None
    old_id: str = ""
    binary: bytes | None = None
    hunks: list[Hunk] = field(default_factory=list)


def text_lines(data: bytes) -> list[str] | None:
    """Split text into lines with their endings, at LF alone as git does. Return None if it is not text."""
    if b"\0" in data:
        return None
    try:
        return LINE.findall(data.decode())
    except UnicodeDecodeError:
        return None


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def parse_patch(patch: str) -> list[FileEdit]:
    edits: list[FileEdit] = []
    lines = deque(text_lines(patch.encode()) or [])
    room = SKILL_BYTES.value
    while lines:
        line = lines.popleft().rstrip("\r\n")
        if line.startswith(HEADER):
            edits.append(FileEdit(_header_path(line)))
        elif line and not edits:
            raise _stray(line)
        elif line:
            room -= _read_part(edits[-1], line, lines, room)
    if not edits:
        raise ValueError("it is empty, or is not text")
    return edits


def _header_path(line: str) -> str:
    both = line.removeprefix(HEADER)
    path = both[: (len(both) - len(" b/")) // 2]
    if both != f"{path} b/{path}":
        raise ValueError(f"it has a rename: {line}")
    return path


def _read_part(edit: FileEdit, line: str, lines: deque[str], room: int) -> int:
    """Add the part that starts at `line` to the edit. Returns the number of bytes that it unpacked."""
    mode = _MODE.fullmatch(line)
    literal = _LITERAL.fullmatch(line)
    hunk = _HUNK.match(line)
    if mode:
        edit.added = mode[1] == "new file"
        edit.deleted = mode[1] == "deleted file"
        edit.executable = mode[2] == "755"
    elif line.startswith("index "):
        edit.old_id = line.removeprefix("index ")[: len(NO_BLOB)]
    elif hunk:
        edit.hunks.append(_read_hunk(hunk, lines))
    elif literal:
        size = int(literal[1])
        if size > room:
            raise SKILL_BYTES.exceeded(f"{edit.path} in a patch")
        edit.binary = _read_binary(lines, size)
        return size
    elif not line.startswith(_IGNORED_LINES):
        raise _stray(line)
    return 0


def _stray(line: str) -> ValueError:
    return ValueError(f"it has the stray line {line[:60]!r}")


def _read_hunk(header: re.Match[str], lines: deque[str]) -> Hunk:
    old_count = int(header[2] or 1)
    new_count = int(header[3] or 1)
    old: list[str] = []
    new: list[str] = []
    while len(old) != old_count or len(new) != new_count:
        if not lines or lines[0][0] not in " +-\n":
            raise ValueError("a hunk is cut short, or has conflict markers")
        line = lines.popleft()
        # Editors strip the space from an empty line of context.
        if line == "\n":
            line = " \n"
        if lines and lines[0].startswith("\\"):
            lines.popleft()
            line = line.removesuffix("\n")
        if not line.startswith("+"):
            old.append(line[1:])
        if not line.startswith("-"):
            new.append(line[1:])
    # A hunk with no old lines gives the line before it.
    start = int(header[1]) - 1 if old else int(header[1])
    return Hunk(start, old, new)


def _read_binary(lines: deque[str], size: int) -> bytes:
    pieces = []
    while lines:
        line = lines.popleft().strip()
        if not line:
            break
        length = LENGTHS.index(line[0]) + 1
        pieces.append(base64.b85decode(line[1:])[:length])
    data = zlib.decompressobj().decompress(b"".join(pieces), size + 1)
    if len(data) != size:
        raise ValueError("a binary file in it is damaged")
    return data


def apply_patch(patch: str, base: Content, label: str) -> Content:
    """Apply a patch to `base`.

    Each hunk must match exactly: where it says, or else at just one place further on.
    """
    try:
        files = _apply_edits(parse_patch(patch), base, label)
    except (ValueError, zlib.error) as error:
        raise SkillpmError(f"{label} does not apply: {error}", "restore it from git", kind=ErrorKind.PATCH) from None
    if len(files) > SKILL_FILES.value:
        raise SKILL_FILES.exceeded(f"the result of {label}")
    if sum(file.size for file in files.values()) > SKILL_BYTES.value:
        raise SKILL_BYTES.exceeded(f"the result of {label}")
    return Content(files)


def _apply_edits(edits: list[FileEdit], base: Content, label: str) -> dict[str, File]:
    files = dict(base.files)
    # A patch can name one large file again and again.
    room = SKILL_BYTES.value
    for edit in edits:
        if edit.added and (edit.path in files or is_litter(edit.path)):
            raise ValueError(f"{edit.path} is there already")
        if not edit.added and (edit.path not in files or is_litter(edit.path)):
            raise ValueError(f"{edit.path} is not there")
        old = files.pop(edit.path, from_bytes(b""))
        room -= old.size
        if room < 0:
            raise SKILL_BYTES.exceeded(f"what {label} edits")
        data = _edited(edit, old.read())
        if not edit.deleted:
            executable = old.executable if edit.executable is None else edit.executable
            files[edit.path] = from_bytes(data, executable=executable)
    faults = path_faults(files)
    if faults:
        raise ValueError(faults[0])
    if SKILL_FILE in base.files and SKILL_FILE not in files:
        raise ValueError(f"it deletes {SKILL_FILE}")
    return files


def _edited(edit: FileEdit, data: bytes) -> bytes:
    if edit.binary is not None:
        if not edit.added and blob_id(data) != edit.old_id:
            raise ValueError(f"{edit.path} is not the file that it was made for")
        return edit.binary
    if edit.hunks:
        data = _TextFile(edit.path, data).with_hunks(edit.hunks)
    if edit.deleted and data:
        raise ValueError(f"{edit.path} has changed")
    return data


class _TextFile:
    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._is_empty = not data
        self._lines = text_lines(data) or []
        self._comparisons = 0

    def with_hunks(self, hunks: list[Hunk]) -> bytes:
        result: list[str] = []
        done = 0
        for hunk in hunks:
            start = self._locate(hunk, done)
            result += self._lines[done:start]
            result += hunk.new
            done = start + len(hunk.old)
        result += self._lines[done:]
        return "".join(result).encode()

    def _locate(self, hunk: Hunk, earliest: int) -> int:
        # A hunk with no old lines would match anywhere, so it fits only an empty file.
        can_fit = bool(hunk.old) or self._is_empty
        if can_fit and hunk.start >= earliest and self._matches(hunk, hunk.start):
            return hunk.start
        starts = self._search(hunk, earliest) if hunk.old else []
        if len(starts) != 1:
            raise ValueError(f"{self._path} has changed near line {hunk.start + 1}")
        return starts[0]

    def _search(self, hunk: Hunk, earliest: int) -> list[int]:
        """Return the lines at which the hunk matches, searching by its rarest line."""
        places_of_lines = [self._places.get(line, []) for line in hunk.old]
        offset, places = min(enumerate(places_of_lines), key=lambda pair: len(pair[1]))
        places = places[bisect.bisect_left(places, earliest + offset) :]
        self._comparisons += len(places) * len(hunk.old)
        if self._comparisons > _MAX_COMPARISONS:
            raise ValueError(f"{self._path} has changed too much near line {hunk.start + 1}")
        return [place - offset for place in places if self._matches(hunk, place - offset)]

    def _matches(self, hunk: Hunk, start: int) -> bool:
        return self._lines[start : start + len(hunk.old)] == hunk.old

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines):
            places.setdefault(line, []).append(number)
        return places
