"""What this user has agreed to for a project. It is kept outside the project, where no clone or pull can write it."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from skillpm import fs
from skillpm.scope.scope import git_root, user_state

_WORKTREE_LINK = re.compile(rb"gitdir: ([^\0\n]+)/worktrees/[^/]+")


def agreed(project: Path, topic: str) -> set[str]:
    try:
        return set(json.loads(_file(project, topic).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()


def agree(project: Path, topic: str, items: Iterable[str]) -> None:
    old = agreed(project, topic)
    new = old.union(items)
    if new != old:
        fs.write_atomic(_file(project, topic), json.dumps(sorted(new)).encode(), shared=True)


def main_checkout(project: Path) -> Path:
    """The same project in its repository's first worktree, so that an agreement holds in all of them."""
    root = git_root(project)
    if root is None or not (root / ".git").is_file():
        return project
    link = _WORKTREE_LINK.fullmatch((root / ".git").read_bytes().strip())
    if link is None:
        return project
    first_worktree = os.fsdecode(link[1]).removesuffix("/.git")
    return fs.real(root / first_worktree) / project.relative_to(root)


def _file(project: Path, topic: str) -> Path:
    key = hashlib.sha256(bytes(project)).hexdigest()[:32]
    return user_state() / "consent" / f"{key}-{topic}.json"
