"""Finds where a new version has put the files that a person changed in an old one."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from itertools import takewhile

from skillpm.content.files import Content, File, folders_of

_LEAST_LIKENESS = 0.5
_VOTERS = 20
"""How many of a folder's files are traced to tell where the folder went."""


def find_moves(base: Content, yours: Content, theirs: Content) -> tuple[dict[str, str], list[str]]:
    """Return the new path of each change of yours that they moved, and your new files whose folder they deleted."""
    renames = _Renames(base, theirs)
    gone_folders = folders_of(base.files) - folders_of(theirs.files)
    moved: dict[str, str] = {}
    orphans = []
    for path in _changed(base, yours):
        if path in theirs.files:
            continue
        is_new = path not in base.files
        lost_folders = gone_folders & folders_of([path])
        if is_new and not lost_folders:
            continue
        target = renames.in_folder(path, max(lost_folders, key=len)) if is_new else renames.of_file(path)
        if target and target not in yours.files and target not in base.files and target not in moved.values():
            moved[path] = target
        elif is_new:
            orphans.append(path)
    return moved, orphans


def with_moves(content: Content, moved: Mapping[str, str]) -> Content:
    return Content({moved.get(path, path): file for path, file in content.files.items()})


def _changed(base: Content, yours: Content) -> list[str]:
    edits = base.digests.items() ^ yours.digests.items()
    modes = set(base.executable) ^ set(yours.executable)
    return sorted(modes.union(path for path, _ in edits))


class _Renames:
    """Pairs a file that is gone with a new one, where each is more like the other than like any third."""

    def __init__(self, old: Content, new: Content) -> None:
        self._gone = old.files.keys() - new.files.keys()
        self._new = new.files.keys() - old.files.keys()
        self._files = {**old.files, **new.files}
        self._lines = cache(_lines_of)
        self.of_file = cache(self._find_file)

    def in_folder(self, path: str, folder: str) -> str | None:
        """Return where `path` belongs, now that most of the traceable files of `folder` are in another."""
        inside = [old for old in self._gone if old.startswith(f"{folder}/")]
        inside.sort(key=lambda old: (old.count("/"), old))
        votes: Counter[str] = Counter()
        for old in inside[:_VOTERS]:
            new = self.of_file(old)
            if new:
                depth = old.removeprefix(folder).count("/")
                votes["/".join(new.split("/")[:-depth])] += 1
        winners = [place for place, count in votes.items() if 2 * count > votes.total()]
        return (winners[0] + path.removeprefix(folder)).lstrip("/") if winners else None

    def _find_file(self, path: str) -> str | None:
        new = self._most_like(path, self._new)
        return new if new and self._most_like(new, self._gone) == path else None

    def _most_like(self, path: str, others: Collection[str]) -> str | None:
        scores = {other: (self._likeness(path, other), _shared_ending(path, other)) for other in others}
        best = max(scores.values(), default=(0.0, 0))
        winners = [other for other, score in scores.items() if score == best]
        return winners[0] if len(winners) == 1 and best[0] >= _LEAST_LIKENESS else None

    def _likeness(self, path: str, other: str) -> float:
        """Return the share of the larger file's bytes that are in lines which both have."""
        one, two = self._files[path], self._files[other]
        if one.digest == two.digest:
            return 1.0
        shared = self._lines(one) & self._lines(two)
        return sum(len(line) * count for line, count in shared.items()) / max(one.size, two.size)


def _lines_of(file: File) -> Counter[bytes]:
    return Counter(file.read().splitlines(keepends=True))


def _shared_ending(path: str, other: str) -> int:
    """Count the names that two paths end in alike."""
    pairs = zip(reversed(path.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
