"""What git knows of the checkout that a folder lies in."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillpm import fs
from skillpm.resolvers.git import process as git_process
from skillpm.scope.scope import git_root

# A `.git` may have come in a ZIP, and its settings could name a program to run or a server to ask.
_INERT = ("-c", "core.fsmonitor=", "-c", "protocol.allow=never", "--literal-pathspecs")
_MOST_PATHS = 50


def tracked_files(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """The files at or below `paths` that git tracks. None are, where git is absent or refuses the checkout."""
    root = git_root(folder)
    if root is None or git_process.find_git() is None:
        return []
    inside = {path for path in paths if fs.is_inside(path, root)}
    if not inside:
        return []

    # A command line has a limited length, so for many paths git lists everything.
    wanted = sorted(map(str, inside)) if len(inside) <= _MOST_PATHS else []
    try:
        files = [root / name for name in _list_files(root, wanted)]
    except git_process.GitError:
        return []
    return [file for file in files if file in inside or not inside.isdisjoint(file.parents)]


def tracked_below(folder: Path) -> set[str]:
    """The files that git tracks below `folder` and the folders that hold them, as relative, `normalized` paths.

    Raises where git is absent or refuses the checkout.
    """
    paths: set[str] = set()
    for name in _list_files(folder):
        path = normalized(name)
        while path and path not in paths:
            paths.add(path)
            path = posixpath.dirname(path)
    return paths


def normalized(path: str) -> str:
    """On macOS, git and the disk may spell an accent differently."""
    return unicodedata.normalize("NFC", path)


def _list_files(folder: Path, paths: Sequence[str] = ()) -> list[str]:
    listing = git_process.run(["-C", str(folder), *_INERT, "ls-files", "-z", "--", *paths])
    return [os.fsdecode(name) for name in listing.split(b"\0")[:-1]]
