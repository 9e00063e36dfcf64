"""The files that git would leave out of a commit."""

import os
from collections.abc import Iterable
from pathlib import Path

from skillpm import fs
from skillpm.resolvers.git import process as git_process
from skillpm.scope.scope import git_root
from skillpm.skill.content import is_litter

# A `.git` may have come in a ZIP, and its settings could name a program to run or a server to ask.
_INERT = ("-c", "core.fsmonitor=", "-c", "protocol.allow=never", "--literal-pathspecs")
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
_MOST_PATHS = 50


def ignored_files(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """The files at or below `paths` that git ignores and does not track, litter aside.

    There are none where `folder` is in no checkout, or where git is absent or refuses the checkout.
    """
    root = git_root(folder)
    if root is None or git_process.find_git() is None:
        return []
    inside = {path for path in paths if fs.is_inside(path, root)}
    if not inside:
        return []
    try:
        listing = git_process.run(["-C", str(root), *_INERT, *_LIST_IGNORED, "--", *_pathspecs(inside, root)])
    except git_process.GitError:
        return []
    names = map(os.fsdecode, listing.split(b"\0")[:-1])
    files = [root / name for name in names if not is_litter(name)]
    return [file for file in files if file in inside or not inside.isdisjoint(file.parents)]


def _pathspecs(paths: set[Path], root: Path) -> list[str]:
    """A command line has a limited length, so for many paths git is asked about the folders above them."""
    while len(paths) > _MOST_PATHS and root not in paths:
        deepest = max(len(path.parts) for path in paths)
        paths = {path.parent if len(path.parts) == deepest else path for path in paths}
    if root in paths:
        return []
    return sorted(path.relative_to(root).as_posix() for path in paths)
