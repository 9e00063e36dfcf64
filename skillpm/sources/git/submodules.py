"""Finding and reading skills in submodules. A repository's own skills come first, and are found without them.

The parent's commit stays the pin, since it fixes each submodule's address and commit.
"""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import field, replace
from functools import cached_property

from skillpm.content.discover import Finder, Skill
from skillpm.content.extract import prefetch
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE, install_name
from skillpm.model.revisions import SubmoduleCommit
from skillpm.model.source import Revision, Source
from skillpm.sources.base import Context
from skillpm.sources.git.process import INSTALL_GIT, git_fault
from skillpm.sources.git.repository import Repository
from skillpm.sources.git.snapshot import GitSnapshot
from skillpm.sources.git.superproject import Pointer, Superproject, submodule_urls
from skillpm.sources.git.tree import GitTree
from skillpm.util.errors import ErrorKind, SkillpmError, shell
from skillpm.util.frozen import frozen
from skillpm.util.once import Once
from skillpm.util.paths import is_below, join

_USUAL_FOLDERS = frozenset({"skills", "plugins"})
_MAX_SUBMODULES = 200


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
        if git_fault():
            message = f"{source.label} is a submodule of {self._source.label}, and reading that needs git"
            raise SkillpmError(message, INSTALL_GIT, kind=ErrorKind.REFUSED)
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


@frozen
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


class SubmoduleFinder(Finder):
    tree: Superproject

    def __init__(self, tree: Superproject, under: str = ".") -> None:
        super().__init__(tree, under)
        self._own = Finder(tree.parent, under)
        self._own.warnings = self.warnings

    def at(self, folder: str) -> Skill | None:
        self.tree.mount(folder)
        return super().at(folder)

    def narrowed(self, folder: str) -> Finder:
        return finder_for(self.tree, folder)

    def find(self, word: str) -> Skill:
        """Find a skill by path or name. A submodule is fetched only if the word names its folder."""
        if self.is_path(word):
            for place in self.places(word):
                skill = self.at(place)
                if skill:
                    return skill
        try:
            return self._own.find(word)
        except SkillpmError as error:
            if error.kind is not ErrorKind.NOT_FOUND:
                raise
            skill = self._in_submodules(install_name(word))
            if skill is None:
                raise
            return skill

    def search(self, word: str) -> Skill:
        try:
            return self.find(word)
        except SkillpmError as error:
            if error.kind is not ErrorKind.NOT_FOUND:
                raise
        return super().search(word)

    @cached_property
    def folders(self) -> list[str]:
        return self._own.folders

    @cached_property
    def named(self) -> dict[str, list[Skill]]:
        own = self._own.named
        return self._by_name(filter(self._try_mount, self._offered_submodules())) | own

    def _in_submodules(self, name: str) -> Skill | None:
        namesakes = [path for path in self._submodules if install_name(posixpath.basename(path)) == name]
        for path in namesakes[:_MAX_SUBMODULES]:
            self.tree.mount(path)
        rivals = self._by_name(path for path in self._submodules if path in self.tree.mounted).get(name)
        if rivals:
            return self.choose(rivals)
        # People also type a folder's name.
        return self.at(namesakes[0]) if len(namesakes) == 1 else None

    def _by_name(self, submodules: Iterable[str]) -> dict[str, list[Skill]]:
        named: dict[str, list[Skill]] = {}
        for path in submodules:
            is_one_skill = join(path, SKILL_FILE) in self.tree.entries
            try:
                folders = [path] if is_one_skill else Finder(self.tree, path).folders
                skills = list(self._read(folders))
            except SkillpmError as error:
                self._skip(path, error.message)
                continue
            for skill in skills:
                named.setdefault(skill.name, []).append(skill)
        return named

    @cached_property
    def _submodules(self) -> list[str]:
        """Return the submodules' paths, except those in test data or inside a skill."""
        skill_folders = set(self.folders)
        below = [path for path in sorted(self.tree.commits) if is_below(path, self.under)]
        return [path for path in below if self._is_visible(path, skill_folders)]

    def _offered_submodules(self) -> list[str]:
        """Return the submodules that lie where skills usually do, so that no theme or vendored library is fetched."""
        beside_a_skill = {posixpath.dirname(folder) for folder in self.folders if folder != self.under}
        offered = []
        for path in self._submodules:
            is_among_skills = (
                not _USUAL_FOLDERS.isdisjoint(path.split("/")) or posixpath.dirname(path) in beside_a_skill
            )
            if is_among_skills or not self.folders:
                offered.append(path)
        for path in offered[_MAX_SUBMODULES:]:
            self._skip(path, f"only {_MAX_SUBMODULES} are read at once; {shell('-s', f'./{path}')} reads this one")
        return offered[:_MAX_SUBMODULES]

    def _try_mount(self, path: str) -> bool:
        try:
            self.tree.mount(path)
        except SkillpmError as error:
            self._skip(path, error.message)
            return False
        return True

    def _skip(self, path: str, reason: str) -> None:
        self.unread.append(path)
        self._warn(f"skipped: {path} could not be read: {reason}")


def finder_for(tree: Superproject, under: str) -> Finder:
    if tree.holder(under) is None:
        return SubmoduleFinder(tree, under)
    tree.mount(under)
    return Finder(tree, under)
