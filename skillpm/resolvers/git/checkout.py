"""What git knows of the checkout that a folder lies in."""

import os
from collections.abc import Iterable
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
        listing = git_process.run(["-C", str(root), *_INERT, "ls-files", "-z", "--", *wanted])
    except git_process.GitError:
        return []
    files = [root / os.fsdecode(name) for name in listing.split(b"\0")[:-1]]
    return [file for file in files if file in inside or not inside.isdisjoint(file.parents)]
