"""Skills in submodules. The parent's commit stays the pin, since it fixes each submodule's address and commit."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from skillpm.content.discover import Finder
from skillpm.content.extract import prefetch
from skillpm.content.tree import Tree
from skillpm.model.revisions import SubmoduleCommit
from skillpm.model.source import Revision, Source
from skillpm.sources.base import Context
from skillpm.sources.git.process import find_git
from skillpm.sources.git.repository import Repository
from skillpm.sources.git.snapshot import GitSnapshot
from skillpm.sources.git.submodule_finder import finder_for
from skillpm.sources.git.superproject import Pointer, Superproject, submodule_urls
from skillpm.sources.git.tree import GitTree
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.once import Once


class Submodules:
    """One source's submodules, each fetched at most once in a run."""

    def __init__(self, source: Source, context: Context) -> None:
        self._source = source
        self._context = context
        # Not shared with other sources, since each of those is read on a thread of its own.
        self._repositories: Once[Repository] = Once()
        self._trees: Once[Tree] = Once()
        self._superprojects: Once[Superproject] = Once()

    def added_to(self, snapshot: GitSnapshot) -> GitSnapshot:
        return _Snapshot(
            snapshot.source,
            snapshot.select,
            self._superproject(snapshot.tree),
            snapshot.revision,
            repository=snapshot.repository,
            exported=snapshot.exported,
            submodules=self,
        )

    def prefetch(self, parent: Tree, folders: list[str]) -> None:
        """Fetch these folders' files, in one batch for each submodule."""
        tree = self._superproject(parent)
        for folder in folders:
            with suppress(SkillpmError):  # raised again when that one skill is read
                tree.mount(folder)
        prefetch(tree, folders)

    def repository(self, source: Source) -> Repository:
        return self._repositories.get(source, lambda: self._connect(source))

    def _connect(self, source: Source) -> Repository:
        if find_git() is None:
            message = f"{source.label} is a submodule of {self._source.label}, and reading that needs git"
            raise SkillpmError(message, "install git and run the command again", kind=ErrorKind.REFUSED)
        context = self._context
        repository = Repository(source, context.progress, context.offline, context.project, context.git_permit)
        context.stack.callback(repository.close)
        return repository

    def _superproject(self, parent: Tree) -> Superproject:
        def create() -> Superproject:
            return Superproject(self._source, parent, _commits(parent), self._fetch)

        return self._superprojects.get(parent, create)

    def _fetch(self, pointer: Pointer) -> Tree:
        repository = self.repository(pointer.source)
        return self._trees.get(pointer, lambda: repository.trees([pointer.commit])[pointer.commit])


@dataclass(frozen=True)
class _Snapshot(GitSnapshot):
    tree: Superproject
    submodules: Submodules = field(kw_only=True)

    @cached_property
    def finder(self) -> Finder:
        return finder_for(self.tree, self.select.path or ".")

    def locate(self, path: str) -> tuple[Tree, str]:
        # So a link never leads from one repository into another, whichever of them this run has mounted.
        return self.tree.locate(path)

    def has_skill(self, path: str) -> bool:
        self.tree.mount(path)
        return super().has_skill(path)

    def revision_of(self, path: str) -> Revision:
        submodule = self.tree.holder(path)
        if submodule is None:
            return self.revision
        source, commit = self.tree.pointer(submodule)
        return SubmoduleCommit(str(self.revision.id), replace(source, private_url=None), commit)

    def still_points_to(self, revision: SubmoduleCommit) -> bool:
        pinned = revision.submodule_commit
        for source, commit in self.tree.pointers_to(revision.submodule):
            if commit == pinned or self.submodules.repository(source).has_in_history(pinned, commit):
                return True
        return False


def _commits(parent: Tree) -> dict[str, str]:
    if isinstance(parent, GitTree):
        return parent.submodules
    # An archive has an empty folder for each submodule, and not its commit.
    return {path: "" for path in submodule_urls(parent) if not parent.below(path)}
