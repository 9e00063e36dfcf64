"""Which files of a local folder git ignores, by all of this user's rules, and which it does not track."""

import os
import posixpath
import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from skillpm.project.scope import git_root
from skillpm.sources.git import process as git_process
from skillpm.sources.git.checkout import INERT, normalized, tracked_below
from skillpm.util import fs
from skillpm.util.errors import SkillpmError, shell

_STAND_IN = "skillpm-published"
"""The name of a folder that no rule is about."""


class GitStatus(NamedTuple):
    ignored: set[str]
    untracked: set[str]
    """Those that lie in a repository, which neither tracks nor ignores them."""


def git_status(root: Path, paths: Iterable[str]) -> GitStatus:
    """Sort paths below `root`, which is shared even if git ignores it whole. A link counts as its target too."""
    root = fs.real(root)
    is_link = cache(lambda path: fs.is_link(os.path.join(root, path)))
    places = {path: _places(root, path, is_link) for path in paths}
    by_checkout: dict[str, set[str]] = {}
    prefix_for = cache(partial(_checkout_prefix, root))
    for place in set().union(*places.values()):
        by_checkout.setdefault(prefix_for(posixpath.dirname(place)), set()).add(place)
    ignored: set[str] = set()
    untracked: set[str] = set()
    for prefix, files in by_checkout.items():
        status = _status_in(root / prefix, {file.removeprefix(prefix) for file in files})
        ignored.update(prefix + name for name in status.ignored)
        untracked.update(prefix + name for name in status.untracked)
    hidden = {path for path in places if places[path] & ignored}
    return GitStatus(hidden, {path for path in places if places[path] & untracked} - hidden)


def _checkout_prefix(root: Path, folder: str) -> str:
    """Return the path below `root` of the repository that has this folder, with a closing slash, or else nothing."""
    checkout = git_root(root / folder)
    return f"{checkout.relative_to(root).as_posix()}/" if checkout and root in checkout.parents else ""


def _places(root: Path, path: str, is_link: Callable[[str], bool]) -> set[str]:
    """Return what git would know the path as: the file that it leads to, and the first link on the way."""
    link = next(filter(is_link, accumulate(path.split("/"), posixpath.join)), None)
    if link is None:
        return {path}
    target = fs.real(root / path)
    return {link, target.relative_to(root).as_posix()} if root in target.parents else {link}


def _status_in(folder: Path, names: set[str]) -> GitStatus:
    checkout = git_root(folder)
    if git_process.find_git() is None:
        return GitStatus(set(), names if checkout else set())
    try:
        if checkout is None:
            return GitStatus(_ignored_anywhere(folder, names), set())
        tracked = tracked_below(folder)
        untracked = {name for name in names if normalized(name) not in tracked}
        ignored = _ignored_in(checkout, folder, untracked) if untracked else set()
    except git_process.GitError as error:
        message = f"git could not say which files in {fs.pretty(folder)} it ignores: {error.message}"
        raise SkillpmError(message, f"`{shell('git', '-C', str(folder), 'ls-files')}` must work") from None
    return GitStatus(ignored, untracked - ignored)


def _ignored_in(checkout: Path, folder: Path, names: set[str]) -> set[str]:
    """Judge the files where they are. If their whole folder is ignored, judge them as if it had another name."""
    if folder == checkout:
        return _check_ignore(checkout, names)
    for place in (folder.relative_to(checkout).as_posix(), _STAND_IN):
        ignored = _check_ignore(checkout, [place, *(f"{place}/{name}" for name in names)])
        if place not in ignored:
            return {path.removeprefix(f"{place}/") for path in ignored}
    return _ignored_anywhere(folder, names)


def _ignored_anywhere(folder: Path, names: set[str]) -> set[str]:
    """Judge the files as a new repository in their folder would."""
    with tempfile.TemporaryDirectory() as repository:
        git_process.run(["init", "--quiet", "--bare", "--template=", repository])
        return _check_ignore(folder, names, f"--git-dir={repository}", "--work-tree=.")


def _check_ignore(folder: Path, names: Collection[str], *options: str) -> set[str]:
    # With ./ before it, a name that starts with a colon is no pathspec magic.
    listing = b"".join(b"./%s\0" % os.fsencode(name) for name in names)
    command = ["-C", str(folder), *INERT, *options, "check-ignore", "--no-index", "--stdin", "-z"]
    try:
        ignored = git_process.run(command, listing)
    except git_process.GitError as error:
        if error.status == 1:  # none is ignored
            return set()
        raise
    return {os.fsdecode(name).removeprefix("./") for name in ignored.split(b"\0")[:-1]}
