"""Files that are probably a secret, and so must not be published by accident."""

import stat
from collections.abc import Collection, Iterable
from pathlib import Path

from skillpm.content.files import HAS_MODES, folders_of
from skillpm.content.secret_names import is_named_like_a_secret
from skillpm.model.names import SKILL_FILE
from skillpm.sources.git.checkout import normalized, tracked_below
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError, some


def untracked_secrets(folder: Path, paths: Iterable[str]) -> list[str]:
    """Return the `paths`, relative to `folder`, that are named like a secret and that git does not track."""
    suspects = [path for path in paths if is_named_like_a_secret(path)]
    return sorted(path for path in suspects if not _is_tracked(folder / path))


def refuse_private_files(folder: Path, paths: Collection[str]) -> None:
    """Refuse files that are closed to other users, since a copy is open to all. What git tracks is shared already.

    Where SKILL.md itself is closed, that is the owner's umask, which says nothing about any one file.
    """
    reference = folder / SKILL_FILE if (folder / SKILL_FILE).exists() else folder
    if not HAS_MODES or _is_owner_only(reference):
        return
    closed = [path for path in (*folders_of(paths), *paths) if _is_owner_only(folder / path)]
    private = sorted(path for path in closed if not _is_tracked(folder / path))
    if private:
        raise SkillpmError(
            f"only its owner may read {some(private)} in {fs.pretty(folder)}, and a copy would be open to others",
            "move it out of that folder; if it is no secret, run `chmod go+rX` on it",
            kind=ErrorKind.FINDING,
        )


def _is_owner_only(path: Path) -> bool:
    try:
        return not path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH)
    except OSError:
        return False


def _is_tracked(file: Path) -> bool:
    try:
        # Git is asked beside the file, which may lie in a submodule.
        return normalized(file.name) in tracked_below(file.parent)
    except SkillpmError:
        return False
