"""Files that are probably a secret, and so must not be published by accident."""

from collections.abc import Iterable
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.skill.secret_names import is_named_like_a_secret


def untracked_secrets(folder: Path, paths: Iterable[str]) -> list[str]:
    """Those of `paths`, which are relative to `folder`, that are named like a secret and that git does not track."""
    suspects = [path for path in paths if is_named_like_a_secret(path)]
    return sorted(path for path in suspects if not _is_tracked(folder / path))


def _is_tracked(file: Path) -> bool:
    # It imports subprocess, which a skill with no such name does without.
    from skillpm.resolvers.git.checkout import normalized, tracked_below

    try:
        # Git is asked beside the file, which may lie in a submodule.
        return normalized(file.name) in tracked_below(file.parent)
    except SkillpmError:
        return False
