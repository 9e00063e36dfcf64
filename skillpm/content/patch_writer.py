"""Writes the difference between two versions of a skill as a patch in git's format.

It takes near-linear time. difflib alone is quadratic or worse, so it gets only short spans.
"""

import base64
import bisect
import zlib
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from functools import cached_property

from skillpm.content.extract import path_faults
from skillpm.content.files import Content, File
from skillpm.content.lint.audit import is_binary
from skillpm.content.lint.invisible import escape_invisible
from skillpm.content.patch import HEADER, LENGTHS, LINE, NO_BLOB, NO_NEWLINE, blob_id, text_lines
from skillpm.model.source import CONTROL
from skillpm.util.errors import ErrorKind, SkillpmError

_CONTEXT = 3
_SHORT = 1000
"""The most lines that difflib compares at once."""
_BUDGET = 5000
"""The most lines of one file that it compares in all. Past that, a diff is still right, but may be longer."""


def make_patch(old: Content, new: Content, *, readable: str | None = None) -> str:
    """Return the patch that turns `old` into `new`.

    `readable` gives a patch for people instead: paths get that prefix, and binary files are only named.
    """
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


def hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of a unified diff's hunks. One from the end of a file may have no line end."""
    is_short = max(len(old), len(new)) <= _SHORT
    matcher = SequenceMatcher(None, old, new) if is_short else _LongMatcher(old, new)
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (" " + line for line in old[old_start:old_end])
            else:
                yield from ("-" + line for line in old[old_start:old_end])
                yield from ("+" + line for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    if end - start == 1:
        return str(end)
    if end == start:
        return f"{start},0"
    return f"{start + 1},{end - start}"


class _LongMatcher(SequenceMatcher[str]):
    """Patience diff: lines that each side has just once are matched first, and then the gaps between them."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old = old
        self._new = new
        self._budget = _BUDGET

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks

    @cached_property
    def _blocks(self) -> list[Match]:
        matches = []
        old_start = new_start = 0
        for old_line, new_line in _anchors(self._old, self._new):
            matches += self._match_gap(old_start, old_line, new_start, new_line)
            matches.append(Match(old_line, new_line, 1))
            old_start = old_line + 1
            new_start = new_line + 1
        matches += self._match_gap(old_start, len(self._old), new_start, len(self._new))
        return [*_joined(matches), Match(len(self._old), len(self._new), 0)]

    def _match_gap(self, old_start: int, old_end: int, new_start: int, new_end: int) -> list[Match]:
        old = self._old[old_start:old_end]
        new = self._new[new_start:new_end]
        if not old or not new:
            return []
        head = _common_start(old, new)
        tail = _common_start(old[head:][::-1], new[head:][::-1])
        old = old[head : len(old) - tail]
        new = new[head : len(new) - tail]
        matches = [Match(old_start, new_start, head)]
        size = max(len(old), len(new))
        if old and new and size <= min(_SHORT, self._budget):
            self._budget -= size
            for match in SequenceMatcher(None, old, new).get_matching_blocks():
                matches.append(Match(old_start + head + match.a, new_start + head + match.b, match.size))
        matches.append(Match(old_end - tail, new_end - tail, tail))
        return [match for match in matches if match.size]


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Return both positions of the lines that are unique on each side, as many as keep their order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    new_positions = {line: position for position, line in enumerate(new)}
    # For each length, the lowest position in `new` at which a rising run of that length ends.
    run_ends: list[int] = []
    previous: dict[int, int] = {}
    old_positions: dict[int, int] = {}
    for old_position, line in enumerate(old):
        if old_counts[line] != 1 or new_counts[line] != 1:
            continue
        position = new_positions[line]
        length = bisect.bisect_left(run_ends, position)
        run_ends[length : length + 1] = [position]
        previous[position] = run_ends[length - 1] if length else -1
        old_positions[position] = old_position

    anchors = []
    position = run_ends[-1] if run_ends else -1
    while position >= 0:
        anchors.append((old_positions[position], position))
        position = previous[position]
    return anchors[::-1]


def _common_start(old: list[str], new: list[str]) -> int:
    for position, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return position
    return min(len(old), len(new))


def _joined(matches: list[Match]) -> list[Match]:
    """Join the matches that touch."""
    joined = matches[:1]
    for match in matches[1:]:
        last = joined[-1]
        if last.a + last.size == match.a and last.b + last.size == match.b:
            joined[-1] = Match(last.a, last.b, last.size + match.size)
        else:
            joined.append(match)
    return joined
