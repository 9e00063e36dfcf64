"""Git's patch format: writing the edit of one file, and parsing a patch. What cannot be parsed is a ValueError."""

import base64
import hashlib
import re
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from skillpm.content.files import File
from skillpm.util.limits import SKILL_BYTES

_HEADER = "diff --git a/"
_IGNORED_LINES = ("--- ", "+++ ", "old mode ", "GIT binary patch")
_NO_NEWLINE = "\\ No newline at end of file\n"
_NO_BLOB = "0" * 40
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_MODE = re.compile(r"(new|new file|deleted file) mode 100(644|755)")
_LITERAL = re.compile(r"literal (\d{1,12})")
# A line of a binary file starts with the letter for its number of bytes.
_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class Hunk:
    start: int
    """Counted from 0."""
    old: list[str]
    new: list[str]


@dataclass
class Edit:
    path: str
    added: bool = False
    deleted: bool = False
    executable: bool | None = None
    old_id: str = ""
    binary: bytes | None = None
    hunks: list[Hunk] = field(default_factory=list)


def text_lines(data: bytes) -> list[str] | None:
    """Lines with their endings, cut at LF alone as git does; None for what is not text."""
    if b"\0" in data:
        return None
    try:
        return _LINE.findall(data.decode())
    except UnicodeDecodeError:
        return None


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def write_edit(path: str, before: File | None, after: File | None) -> Iterator[str]:
    """Write the edit so that it can be applied."""
    yield _header(path, before, after)
    old = before.read() if before else b""
    new = after.read() if after else b""
    if old == new:
        return
    old_lines = text_lines(old)
    new_lines = text_lines(new)
    if old_lines is not None and new_lines is not None:
        yield from _text_edit(_names(path, before, after), old_lines, new_lines)
    else:
        old_id = blob_id(old) if before else _NO_BLOB
        new_id = blob_id(new) if after else _NO_BLOB
        yield f"index {old_id}..{new_id}\n"
        yield from _binary_literal(new)


def show_edit(path: str, before: File | None, after: File | None) -> Iterator[str]:
    """Write the edit for a person, with the lines of each side that a model could read as text."""
    from skillpm.content.lint.audit import is_binary
    from skillpm.content.lint.invisible import escape_invisible

    yield _header(path, before, after)
    old = before.read() if before else b""
    new = after.read() if after else b""
    if old == new:
        return
    names = _names(path, before, after)
    texts = [b"" if is_binary(path, data) else data for data in (old, new)]
    if texts != [old, new]:
        yield f"Binary files {' and '.join(names)} differ ({len(old):,} -> {len(new):,} bytes)\n"
    if any(texts):
        old_lines, new_lines = (_LINE.findall(data.decode(errors="surrogateescape")) for data in texts)
        yield from map(escape_invisible, _text_edit(names, old_lines, new_lines))


def _header(path: str, before: File | None, after: File | None) -> str:
    return f"{_HEADER}{path} b/{path}\n{_mode_lines(before, after)}"


def _names(path: str, before: File | None, after: File | None) -> tuple[str, str]:
    return f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null"


def _mode_lines(before: File | None, after: File | None) -> str:
    if before and not after:
        return f"deleted file mode {_mode(before)}\n"
    if after and not before:
        return f"new file mode {_mode(after)}\n"
    if before and after and before.executable != after.executable:
        return f"old mode {_mode(before)}\nnew mode {_mode(after)}\n"
    return ""


def _mode(file: File) -> str:
    return "100755" if file.executable else "100644"


def _name_line(marker: str, name: str) -> str:
    # Git marks the end of a name that has a space with a tab.
    end = "\t" if " " in name else ""
    return f"{marker} {name}{end}\n"


def _text_edit(names: tuple[str, str], old: list[str], new: list[str]) -> Iterator[str]:
    from skillpm.content.diff import hunks

    yield _name_line("---", names[0])
    yield _name_line("+++", names[1])
    for line in hunks(old, new):
        yield line
        if not line.endswith("\n"):
            yield "\n" + _NO_NEWLINE


def _binary_literal(data: bytes) -> Iterator[str]:
    yield f"GIT binary patch\nliteral {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), len(_LENGTHS)):
        piece = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"


def parse_patch(patch: str) -> list[Edit]:
    edits: list[Edit] = []
    lines = deque(text_lines(patch.encode()) or [])
    room = SKILL_BYTES.value
    while lines:
        line = lines.popleft().rstrip("\r\n")
        if line.startswith(_HEADER):
            edits.append(Edit(_header_path(line)))
        elif line and not edits:
            raise _stray(line)
        elif line:
            room -= _read_part(edits[-1], line, lines, room)
    if not edits:
        raise ValueError("it is empty, or is not text")
    return edits


def _header_path(line: str) -> str:
    both = line.removeprefix(_HEADER)
    path = both[: (len(both) - len(" b/")) // 2]
    if both != f"{path} b/{path}":
        raise ValueError(f"it has a rename: {line}")
    return path


def _read_part(edit: Edit, line: str, lines: deque[str], room: int) -> int:
    """Add the part that starts at `line` to the edit. Returns the number of bytes that it unpacked."""
    mode = _MODE.fullmatch(line)
    literal = _LITERAL.fullmatch(line)
    hunk = _HUNK.match(line)
    if mode:
        edit.added = mode[1] == "new file"
        edit.deleted = mode[1] == "deleted file"
        edit.executable = mode[2] == "755"
    elif line.startswith("index "):
        edit.old_id = line.removeprefix("index ")[: len(_NO_BLOB)]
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
        length = _LENGTHS.index(line[0]) + 1
        pieces.append(base64.b85decode(line[1:])[:length])
    data = zlib.decompressobj().decompress(b"".join(pieces), size + 1)
    if len(data) != size:
        raise ValueError("a binary file in it is damaged")
    return data
