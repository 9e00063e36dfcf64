"""Writes the difference between two versions of a skill as a patch in git's format."""

import base64
import zlib
from collections.abc import Iterator

from skillpm.content.diff import hunks
from skillpm.content.extract import path_faults
from skillpm.content.files import Content, File
from skillpm.content.lint.audit import is_binary
from skillpm.content.lint.invisible import escape_invisible
from skillpm.content.patch import HEADER, LENGTHS, LINE, NO_BLOB, NO_NEWLINE, blob_id, text_lines
from skillpm.model.source import CONTROL
from skillpm.util.errors import ErrorKind, SkillpmError


def make_patch(old: Content, new: Content, *, readable: str | None = None) -> str:
    """`readable` gives a patch for people instead: paths get that prefix, and binary files are only named."""
    if readable is None:
        _require_installable(new)
    parts: list[str] = []
    for path in changed_paths(old, new):
        before = old.files.get(path)
        after = new.files.get(path)
        if readable is None:
            parts += _write_edit(path, before, after)
        else:
            parts += _show_edit(_printable(readable + path), before, after)
    return "".join(parts)


def changed_paths(old: Content, new: Content) -> list[str]:
    """Return the paths of the files that differ, in the order that a patch has them."""
    before = {(path, file.digest, file.executable) for path, file in old.files.items()}
    after = {(path, file.digest, file.executable) for path, file in new.files.items()}
    return sorted({path for path, _, _ in before ^ after})


def _require_installable(content: Content) -> None:
    faults = [_printable(fault) for fault in path_faults(content.files)]
    if faults:
        raise SkillpmError(
            f"your edits cannot be recorded as a patch: {faults[0]}",
            "rename or delete that file, then run the command again",
            kind=ErrorKind.REFUSED,
            details=faults[1:20],
        )


def _printable(text: str) -> str:
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _write_edit(path: str, before: File | None, after: File | None) -> Iterator[str]:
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
        old_id = blob_id(old) if before else NO_BLOB
        new_id = blob_id(new) if after else NO_BLOB
        yield f"index {old_id}..{new_id}\n"
        yield from _binary_literal(new)


def _show_edit(path: str, before: File | None, after: File | None) -> Iterator[str]:
    """Write the edit for a person, with the lines of each side that a model could read as text."""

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
        old_lines, new_lines = (LINE.findall(data.decode(errors="surrogateescape")) for data in texts)
        yield from map(escape_invisible, _text_edit(names, old_lines, new_lines))


def _header(path: str, before: File | None, after: File | None) -> str:
    return f"{HEADER}{path} b/{path}\n{_mode_lines(before, after)}"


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

    yield _name_line("---", names[0])
    yield _name_line("+++", names[1])
    for line in hunks(old, new):
        yield line
        if not line.endswith("\n"):
            yield "\n" + NO_NEWLINE


def _binary_literal(data: bytes) -> Iterator[str]:
    yield f"GIT binary patch\nliteral {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), len(LENGTHS)):
        piece = packed[start : start + len(LENGTHS)]
        yield f"{LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"
