"""A local folder as a tree, less what its own .gitignore files leave out."""

import os
import stat
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillpm import fs
from skillpm.skill.content import LITTER, File, from_stream, is_executable, read_span
from skillpm.skill.tree import Entry, Tree

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]


class FolderTree(Tree):
    def __init__(self, root: Path, label: str, skip: Collection[str] = ()) -> None:
        """`skip` has the real paths of what skillpm itself writes, for a source that holds its own project."""
        self.root = root
        entries = {}
        pending: list[tuple[str, _Rules]] = [("", ())]
        while pending:
            prefix, rules = pending.pop()
            with os.scandir(os.path.join(root, prefix)) as scan:
                items = [item for item in scan if item.name not in LITTER]
            for item in items:
                if item.name == ".gitignore" and item.is_file(follow_symlinks=False):
                    rules = (*rules, (prefix, _read_rules(Path(item.path))))
            for item in items:
                status = item.stat(follow_symlinks=False)
                path = prefix + item.name + ("/" if stat.S_ISDIR(status.st_mode) else "")
                if (rules and _is_ignored(path, rules)) or (skip and os.path.normpath(item.path) in skip):
                    continue
                if path.endswith("/"):
                    pending.append((path, rules))
                elif stat.S_ISREG(status.st_mode):
                    entries[path] = Entry("file", is_executable(status.st_mode), status.st_size)
                else:
                    entries[path] = Entry("link" if item.is_symlink() else "device")
        super().__init__(label, root.name, entries)

    def stream(self, path: str) -> Iterable[bytes]:
        place = os.path.join(self.root, path)
        if self.entries[path].kind != "link":
            return read_span(place)
        target = os.readlink(place)
        if os.path.isabs(target) and fs.is_inside(inner := fs.real(Path(target)), self.root):
            target = os.path.relpath(inner, os.path.dirname(place))
        return [os.fsencode(target.replace(os.sep, "/"))]

    def load(self, path: str) -> File:
        return from_stream(partial(self.stream, path))


def _read_rules(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in path.read_text("utf-8-sig", "surrogateescape").splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            continue  # git too passes over a line that is no pattern
    return GitIgnoreSpec(patterns)


def _is_ignored(path: str, rules: _Rules) -> bool:
    for prefix, spec in reversed(rules):
        if (verdict := spec.check_file(path[len(prefix) :]).include) is not None:
            return verdict
    return False
