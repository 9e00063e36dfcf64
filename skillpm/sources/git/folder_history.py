"""The commits in which the folders of one name changed, for finding the version that a copy was made from."""

import glob

from skillpm.model.revisions import Commit
from skillpm.model.source import Revision
from skillpm.sources import cache
from skillpm.sources.base import Snapshot
from skillpm.sources.git import process as git_process
from skillpm.sources.git.repository import Repository
from skillpm.sources.git.snapshot import GitSnapshot

MOST_VERSIONS = 500


def folder_revisions(snapshot: Snapshot, name: str) -> list[Revision] | None:
    """Return the commits that changed a folder of this name, newest first, or None if they cannot all be listed.

    The name "." stands for the whole repository.
    """
    if not isinstance(snapshot, GitSnapshot) or not isinstance(snapshot.repository, Repository):
        return None
    repository = snapshot.repository
    tip = str(snapshot.revision.id)
    # Answering this brings the whole history into the cache, without its files.
    if not repository.any_ref_reaches(tip):
        return None
    git_dir = cache.place_for("git", snapshot.source.location)
    pattern = "**" if name == "." else f"**/{glob.escape(name)}/**"
    query = ["rev-list", "--topo-order", f"--max-count={MOST_VERSIONS + 1}", tip, "--", f":(glob){pattern}"]
    commits = git_process.run([f"--git-dir={git_dir}", *query]).decode().split()
    if not commits or len(commits) > MOST_VERSIONS:
        return None
    trees = repository.trees(commits).values()
    repository.prefetch([(tree, [path for path in tree.entries if _is_in(name, path)]) for tree in trees])
    return [Commit(commit) for commit in commits]


def _is_in(name: str, path: str) -> bool:
    return name == "." or name in path.split("/")[:-1]
