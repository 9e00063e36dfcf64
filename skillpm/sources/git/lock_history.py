"""The locks in git's history, which alone say what was pinned before a pull or a change of branch."""

from collections.abc import Iterator

from skillpm.model.package import Lock
from skillpm.project.lockfile import read_lock
from skillpm.project.scope import Scope, git_root
from skillpm.sources.git import committed
from skillpm.util import fs
from skillpm.util.errors import SkillpmError


def lock_history(scope: Scope, text: str) -> Iterator[Lock]:
    """Those of the team's that had this text in them, the latest first."""
    file = fs.real(scope.team.lock)
    checkout = git_root(file.parent)
    if checkout is None:
        return
    for data in committed.versions_with(checkout, file, text):
        try:
            yield read_lock(data, fs.pretty(file))
        except SkillpmError:
            continue
