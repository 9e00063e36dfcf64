"""`.git/info/exclude`, which keeps a file out of `git status` with no change to anything that git tracks.

Worktrees share that file, as do the projects of one repository, so each has a block of its own.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from skillpm.project.blocks import read_marked, with_block
from skillpm.project.scope import git_root
from skillpm.util import fs

_MAX_READ = 100_000


class Exclude(NamedTuple):
    file: Path
    checkout: Path
    worktree: str
    """Git's name for it. Empty for the main one."""


def find_exclude(root: Path) -> Exclude | None:
    """Find git's exclude file, if there is one to write to. A `.git` from a ZIP may not lead just anywhere."""
    checkout = git_root(root)
    if checkout is None:
        return None
    dot_git = checkout / ".git"
    folder, worktree = dot_git, ""
    if os.path.isfile(dot_git):
        folder = _named_in(dot_git, r"gitdir: (.+)")
        if folder.parent.name == "worktrees" and _named_in(folder / "gitdir", r"(.+)") == dot_git:
            folder, worktree = folder.parent.parent, folder.name
        elif _named_in(folder / "config", r"\s*worktree = (.+)") != checkout:
            return None  # nor is it a submodule

    file = folder / "info" / "exclude"
    if not os.path.isfile(folder / "HEAD") or not fs.is_real(file) or not is_replaceable(file):
        return None
    return Exclude(file, checkout, worktree)


def is_replaceable(file: Path) -> bool:
    """Return whether it is a plain file or nothing, in a folder that can be written.

    A sandbox may have made it read-only.
    """
    if fs.is_link(file) or (os.path.exists(file) and not os.path.isfile(file)):
        return False
    return fs.can_write_in(file.parent)


def stale_exclude(root: Path, files: Iterable[Path]) -> dict[Path, bytes]:
    """Return what the exclude file should hold, if it does not exclude just these files for the project at `root`."""
    exclude = find_exclude(root)
    if exclude is None:
        return {}
    owner = quote(os.fsencode(root.relative_to(exclude.checkout).as_posix()))
    if exclude.worktree:
        owner += f"@{quote(os.fsencode(exclude.worktree))}"
    rules = sorted(f"/{pattern_for(file.relative_to(exclude.checkout))}" for file in files)
    marked = read_marked(exclude.file)
    blocks = {key: lines for key, lines in marked.blocks.items() if not _is_of_gone_worktree(key, exclude)}
    new = marked.render(with_block(blocks, owner, rules))
    return {exclude.file: new} if marked.differs_from(new) else {}


def pattern_for(path: Path) -> str:
    """Return the pattern that matches this relative path, on one line."""
    escaped = re.sub(r"([\\*?\[])", r"\\\1", path.as_posix())
    return "".join(character if character.isprintable() else "*" for character in escaped)


def _is_of_gone_worktree(owner: str, exclude: Exclude) -> bool:
    name = unquote(owner.partition("@")[2], errors="surrogateescape")
    return bool(name) and not os.path.isdir(exclude.file.parent.parent / "worktrees" / name)


def _named_in(file: Path, line: str) -> Path:
    """Return the path that a line of one of git's files gives, or else the file's own."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return file
    with file.open("rb") as stream:
        text = os.fsdecode(stream.read(_MAX_READ))
    for candidate in text.splitlines():
        match = re.fullmatch(line, candidate)
        if match and "\0" not in candidate:
            return fs.real(file.parent / match[1])
    return file
