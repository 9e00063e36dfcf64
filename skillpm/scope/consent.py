"""What this user has agreed to for a project. It is kept outside the project, where no clone or pull can write it."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillpm import fs
from skillpm.scope.scope import git_root, user_state


def agreed(project: Path, topic: str) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads(_file(project, topic).read_bytes()))
    return set()


def agree(project: Path, topic: str, items: Iterable[str]) -> None:
    known = agreed(project, topic)
    if (more := known.union(items)) != known:
        fs.write_atomic(_file(project, topic), json.dumps(sorted(more)).encode(), shared=True)


def main_checkout(project: Path) -> Path:
    """The same project in its repository's first worktree, so that an agreement holds in all of them."""
    root = git_root(project)
    link = (root / ".git").read_bytes() if root and (root / ".git").is_file() else b""
    if root and (found := re.fullmatch(rb"gitdir: (.+)/worktrees/[^/]+", link.strip())):
        return fs.real(root / os.fsdecode(found[1]).removesuffix("/.git")) / project.relative_to(root)
    return project


def _file(project: Path, topic: str) -> Path:
    return user_state() / "consent" / f"{hashlib.sha256(bytes(project)).hexdigest()[:32]}-{topic}.json"
