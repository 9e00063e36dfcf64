"""A git repository at one commit, and how a lock names that."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from skillpm.resolvers.base import Snapshot
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content
from skillpm.skill.extract import extract
from skillpm.source import Revision, Source

if TYPE_CHECKING:
    from skillpm.resolvers.git.github import ArchivedRepository
    from skillpm.resolvers.git.repository import Repository

AnyRepository: TypeAlias = "Repository | ArchivedRepository"


@dataclass(frozen=True)
class Commit(Revision):
    commit: str

    @property
    def id(self) -> str:
        return self.commit


@dataclass(frozen=True)
class SubmoduleCommit(Commit):
    """The parent's commit, and what that says of the submodule that holds the skill."""

    lock_version: ClassVar[int] = 2

    submodule: Source
    submodule_commit: str

    @property
    def draws_on(self) -> Source:
        return self.submodule

    @property
    def lock_keys(self) -> dict[str, str]:
        address = self.submodule.location if self.submodule.github else self.submodule.label
        return {"commit": self.commit, "submodule": address, "submodule-commit": self.submodule_commit}


@dataclass(frozen=True, eq=False, repr=False)
class GitSnapshot(Snapshot):
    repository: AnyRepository = field(kw_only=True)
    exported: bool = field(kw_only=True)
    """Whether the tree went through `git archive`."""

    def content(self, path: str, pinned: str | None = None) -> Content:
        return self._faithful(extract(*self.locate(path)), path, pinned)

    def plugin_content(self, path: str, skills: Collection[str], pinned: str | None = None) -> Content:
        return self._faithful(super().plugin_content(path, skills), path, pinned)

    def _faithful(self, content: Content, path: str, pinned: str | None) -> Content:
        if self.exported and content.hash != pinned:
            from skillpm.resolvers.git.github import check_faithful

            check_faithful(*self.locate(path))
        return content

    def still_has(self, revision: Revision) -> bool:
        if isinstance(revision, SubmoduleCommit) and not self.still_points_to(revision):
            return False
        return revision.id == self.revision.id or self.repository.has_in_history(
            str(revision.id), str(self.revision.id)
        )

    def still_points_to(self, revision: SubmoduleCommit) -> bool:
        return False

    def has_moved_tag(self, pin: Pin) -> bool:
        ref = pin.select.ref
        if not ref or ref != self.select.ref or pin.revision.id == self.revision.id:
            return False
        return f"refs/tags/{ref.removeprefix('refs/tags/')}" in self.repository.refs
