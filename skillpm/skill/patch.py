"""The difference between two versions of a skill, as a patch in git's format, and applying one."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from skillpm.errors import ErrorKind, SkillpmError
from skillpm.skill.content import SKILL_FILE, Content, File, from_bytes, is_litter
from skillpm.skill.extract import path_faults
from skillpm.skill.limits import SKILL_BYTES, SKILL_FILES

_NO_NEWLINE = "\\ No newline at end of file\n"
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


@dataclass
class _Edit:
    path: str
    added: bool = False
    deleted: bool = False
    executable: bool | None = None
    old_id: str = ""
    binary: bytes | None = None
    hunks: list[tuple[int, list[str], list[str]]] = field(default_factory=list)


def make_patch(old: Content, new: Content, *, readable: str | None = None) -> str:
    """`readable` gives a patch for people instead: paths get that prefix, and binary files are only named."""
    parts: list[str] = []
    for path in sorted({*old.files, *new.files}):
        before, after = old.files.get(path), new.files.get(path)
        if not (before and after and (before.digest, before.executable) == (after.digest, after.executable)):
            parts += _file_patch((readable or "") + path, before, after, readable is not None)
    return "".join(parts)


def apply_patch(patch: str, base: Content, label: str) -> Content:
    """Each hunk must match exactly: where it says, or else at just one place further on."""
    files = dict(base.files)
    try:
        for edit in _parse(patch):
            if is_litter(edit.path) or edit.added == (edit.path in files):
                raise ValueError(f"{edit.path} is {'there already' if edit.added else 'not there'}")
            old = files.pop(edit.path, from_bytes(b""))
            data = _edited(edit, old.read())
            if not edit.deleted:
                files[edit.path] = from_bytes(
                    data, executable=old.executable if edit.executable is None else edit.executable
                )
        if faults := path_faults(files) or ([] if SKILL_FILE in files else [f"it deletes {SKILL_FILE}"]):
            raise ValueError(faults[0])
    except (ValueError, zlib.error) as error:
        raise SkillpmError(f"{label} does not apply: {error}", "restore it from git", kind=ErrorKind.PATCH) from None
    if len(files) > SKILL_FILES.value:
        raise SKILL_FILES.exceeded(f"the result of {label}")
    if sum(file.size for file in files.values()) > SKILL_BYTES.value:
        raise SKILL_BYTES.exceeded(f"the result of {label}")
    return Content(files)


def text_lines(data: bytes) -> list[str] | None:
    """Lines with their endings, cut at LF alone as git does; None for what is not text."""
    try:
        return None if b"\0" in data else re.findall(r"[^\n]*\n|[^\n]+", data.decode())
    except UnicodeDecodeError:
        return None


def _file_patch(path: str, before: File | None, after: File | None, readable: bool) -> Iterator[str]:
    import difflib

    def mode(file: File) -> str:
        return "100755" if file.executable else "100644"

    yield f"diff --git a/{path} b/{path}\n"
    if before and after and before.executable != after.executable:
        yield f"old mode {mode(before)}\nnew mode {mode(after)}\n"
    elif file := None if before and after else before or after:
        yield f"{'deleted' if before else 'new'} file mode {mode(file)}\n"
    old, new = (one.read() if one else b"" for one in (before, after))
    if old == new:
        return
    old_lines, new_lines = text_lines(old), text_lines(new)
    names = f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null"
    if old_lines is not None and new_lines is not None:
        tab = "\t" * (" " in path)  # how git marks the end of such a name
        for line in difflib.unified_diff(
            old_lines, new_lines, names[0] + tab * bool(before), names[1] + tab * bool(after)
        ):
            yield line if line.endswith("\n") else f"{line}\n{_NO_NEWLINE}"
    elif readable:
        yield f"Binary files {names[0]} and {names[1]} differ ({len(old):,} -> {len(new):,} bytes)\n"
    else:
        yield f"index {_blob_id(old) if before else '0' * 40}..{_blob_id(new) if after else '0' * 40}\n"
        yield f"GIT binary patch\nliteral {len(new)}\n"
        packed = zlib.compress(new)
        for start in range(0, len(packed), 52):
            piece = packed[start : start + 52]
            yield f"{_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
        yield "\n"


def _parse(patch: str) -> list[_Edit]:
    edits: list[_Edit] = []
    lines = (text_lines(patch.encode()) or [])[::-1]
    room = SKILL_BYTES.value
    while lines:
        line = lines.pop().rstrip("\r\n")
        if line.startswith("diff --git a/"):
            both = line.removeprefix("diff --git a/")
            edits.append(_Edit(path := both[: (len(both) - 3) // 2]))
            if both != f"{path} b/{path}":
                raise ValueError(f"it has a rename: {line}")
        elif not line or (edits and line.startswith(("--- ", "+++ ", "old mode ", "GIT binary patch"))):
            continue
        elif not edits:
            raise ValueError(f"it has the stray line {line[:60]!r}")
        elif mode := re.fullmatch(r"(new|new file|deleted file) mode 100(644|755)", line):
            edit = edits[-1]
            edit.added, edit.deleted, edit.executable = (
                mode[1] == "new file",
                mode[1] == "deleted file",
                mode[2] == "755",
            )
        elif line.startswith("index "):
            edits[-1].old_id = line[6:46]
        elif literal := re.fullmatch(r"literal (\d{1,12})", line):
            if (room := room - int(literal[1])) < 0:
                raise SKILL_BYTES.exceeded(f"{edits[-1].path} in a patch")
            edits[-1].binary = _read_binary(lines, int(literal[1]))
        elif hunk := _HUNK.match(line):
            old, new = _read_hunk(lines, int(hunk[2] or 1), int(hunk[3] or 1))
            edits[-1].hunks.append((int(hunk[1]) - bool(old), old, new))
        else:
            raise ValueError(f"it has the stray line {line[:60]!r}")
    if not edits:
        raise ValueError("it is empty, or is not text")
    return edits


def _read_hunk(lines: list[str], old_count: int, new_count: int) -> tuple[list[str], list[str]]:
    old: list[str] = []
    new: list[str] = []
    while (len(old), len(new)) != (old_count, new_count):
        if not lines or lines[-1][0] not in " +-\n":
            raise ValueError("a hunk is cut short, or has conflict markers")
        # Editors strip the space from an empty line of context.
        line = lines.pop()
        sign, text = (" ", line) if line == "\n" else (line[0], line[1:])
        if lines and lines[-1].startswith("\\"):
            lines.pop()
            text = text.removesuffix("\n")
        old += [text] * (sign != "+")
        new += [text] * (sign != "-")
    return old, new


def _read_binary(lines: list[str], size: int) -> bytes:
    pieces = []
    while lines and (line := lines.pop().strip()):
        pieces.append(base64.b85decode(line[1:])[: _LENGTHS.index(line[0]) + 1])
    data = zlib.decompressobj().decompress(b"".join(pieces), size + 1)
    if len(data) != size:
        raise ValueError("a binary file in it is damaged")
    return data


def _edited(edit: _Edit, data: bytes) -> bytes:
    if edit.binary is not None:
        if not edit.added and _blob_id(data) != edit.old_id:
            raise ValueError(f"{edit.path} is not the file that it was made for")
        return edit.binary
    if edit.hunks:
        lines, result, done = text_lines(data) or [], [], 0
        for start, old, new in edit.hunks:
            if start < done or lines[start : start + len(old)] != old or (data and not old):
                places = [
                    at
                    for at in range(done, len(lines))
                    if lines[at : at + 1] == old[:1] and lines[at : at + len(old)] == old
                ]
                if len(places) != 1:
                    raise ValueError(f"{edit.path} has changed near line {start + 1}")
                start = places[0]
            result += lines[done:start] + new
            done = start + len(old)
        data = "".join(result + lines[done:]).encode()
    if edit.deleted and data:
        raise ValueError(f"{edit.path} has changed")
    return data


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()
