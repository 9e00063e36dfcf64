"""A checkout's own commits and index, and the locks in its history. Nothing is fetched."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from skillpm.content.tree import Tree
from skillpm.model.package import Lock
from skillpm.project.lockfile import read_lock
from skillpm.project.scope import Scope, git_root
from skillpm.sources.git import process as git_process
from skillpm.sources.git.checkout import INERT
from skillpm.sources.git.errors import GitError
from skillpm.sources.git.tree import read_listing
from skillpm.util import fs
from skillpm.util.errors import SkillpmError


class CommittedTree(Tree):
    """Its paths start at the top of the checkout."""

    def __init__(self, checkout: Path, commit: str) -> None:
        self._checkout = checkout
        listing = read_listing(_git(checkout, "ls-tree", "-r", "-z", "--full-tree", commit))
        self._blobs = listing.blobs
        super().__init__(f"the commit {commit[:7]}", checkout.name, listing.entries)

    def stream(self, path: str) -> Iterable[bytes]:
        return [_git(self._checkout, "cat-file", "blob", self._blobs[path])]


def commit_named(checkout: Path, ref: str) -> str | None:
    """Return the commit that a ref names, never taking it for an option. Raise if git refuses the checkout."""
    _git(checkout, "rev-parse", "--git-dir")
    try:
        # In two steps, since a ref such as `:/words` would take the suffix for more of its words.
        target = _git(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", ref).decode().strip()
        commit = _git(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{target}^{{commit}}")
    except GitError:
        return None
    name = commit.decode().strip()
    return name if name.isalnum() else None


def is_shallow(checkout: Path) -> bool:
    return _git(checkout, "rev-parse", "--is-shallow-repository").strip() == b"true"


def merge_base(checkout: Path, ours: str, theirs: str) -> str | None:
    try:
        return _git(checkout, "merge-base", ours, theirs).decode().strip()
    except GitError:
        return None


def file_at(checkout: Path, version: str, file: Path) -> bytes | None:
    """Return a file's bytes at `version`, which is a commit or a stage of the index such as `:2`."""
    try:
        return _git(checkout, "cat-file", "blob", f"{version}:{file.relative_to(checkout).as_posix()}")
    except GitError:
        return None


def versions_with(checkout: Path, file: Path, text: str) -> Iterator[bytes]:
    """Yield the file just before it lost this text and just after it gained it, for the last few such changes."""
    if git_process.find_git() is None:
        return
    search = ["--all", "--reflog", "--max-count=8", "--no-textconv", "--no-show-signature", "--format=%H", f"-S{text}"]
    try:
        commits = _git(checkout, "--literal-pathspecs", "log", *search, "--", file.relative_to(checkout).as_posix())
    except GitError:
        return
    for commit in commits.decode().split():
        for version in (commit, f"{commit}^"):
            data = file_at(checkout, version, file)
            if data and text.encode() in data:
                yield data


def _git(checkout: Path, *arguments: str) -> bytes:
    return git_process.run(["-C", str(checkout), *INERT, *arguments])


def lock_history(scope: Scope, text: str) -> Iterator[Lock]:
    """Yield the team's locks in git's history that had this text, the latest first."""
    file = fs.real(scope.team.lock)
    checkout = git_root(file.parent)
    if checkout is None:
        return
    for data in versions_with(checkout, file, text):
        try:
            yield read_lock(data, fs.pretty(file))
        except SkillpmError:
            continue
