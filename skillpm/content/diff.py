"""The hunks of a unified diff, in near-linear time. difflib alone is quadratic or worse, so it gets short spans."""

import bisect
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from functools import cached_property

_CONTEXT = 3
_SHORT = 1000
"""The most lines that difflib compares at once."""
_BUDGET = 5000
"""The most lines of one file that it compares in all. Past that, a diff is still right, but may be longer."""


def hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """The lines of the hunks. One from the end of a file may have no line end."""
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
    """The two positions of each line that is unique on both sides: as many as keep their order."""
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
    """With matches that touch made one."""
    joined = matches[:1]
    for match in matches[1:]:
        last = joined[-1]
        if last.a + last.size == match.a and last.b + last.size == match.b:
            joined[-1] = Match(last.a, last.b, last.size + match.size)
        else:
            joined.append(match)
    return joined
