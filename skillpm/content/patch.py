"""The difference between two versions of a skill, as a patch in git's format, and applying one."""

import bisect
import zlib
from functools import cached_property

from skillpm.content.extract import path_faults
from skillpm.content.files import Content, File, from_bytes, is_litter
from skillpm.content.patch_format import Edit, Hunk, blob_id, parse_patch, show_edit, text_lines, write_edit
from skillpm.model.names import SKILL_FILE
from skillpm.model.source import CONTROL
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.limits import SKILL_BYTES, SKILL_FILES

_MAX_COMPARISONS = 20_000_000
"""Of lines, in looking for the hunks of one file that have moved."""


def make_patch(old: Content, new: Content, *, readable: str | None = None) -> str:
    """`readable` gives a patch for people instead: paths get that prefix, and binary files are only named."""
    if readable is None:
        _require_installable(new)
    parts: list[str] = []
    for path in changed_paths(old, new):
        before = old.files.get(path)
        after = new.files.get(path)
        if readable is None:
            parts += write_edit(path, before, after)
        else:
            parts += show_edit(_printable(readable + path), before, after)
    return "".join(parts)


def changed_paths(old: Content, new: Content) -> list[str]:
    """Return the paths of the files that differ, in the order that a patch has them."""
    before = {(path, file.digest, file.executable) for path, file in old.files.items()}
    after = {(path, file.digest, file.executable) for path, file in new.files.items()}
    return sorted({path for path, _, _ in before ^ after})


def apply_patch(patch: str, base: Content, label: str) -> Content:
    """Each hunk must match exactly: where it says, or else at just one place further on."""
    try:
        files = _apply_edits(parse_patch(patch), base, label)
    except (ValueError, zlib.error) as error:
        raise SkillpmError(f"{label} does not apply: {error}", "restore it from git", kind=ErrorKind.PATCH) from None
    if len(files) > SKILL_FILES.value:
        raise SKILL_FILES.exceeded(f"the result of {label}")
    if sum(file.size for file in files.values()) > SKILL_BYTES.value:
        raise SKILL_BYTES.exceeded(f"the result of {label}")
    return Content(files)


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


def _apply_edits(edits: list[Edit], base: Content, label: str) -> dict[str, File]:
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


def _edited(edit: Edit, data: bytes) -> bytes:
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
        """Where the hunk matches, going by the places of its rarest line."""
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
