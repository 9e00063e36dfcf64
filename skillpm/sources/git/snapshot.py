"""A git repository at one commit, and how a lock names that."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from skillpm.content.extract import extract
from skillpm.content.files import Content
from skillpm.model.package import Pin
from skillpm.model.revisions import SubmoduleCommit
from skillpm.model.source import Revision
from skillpm.sources.base import Snapshot

if TYPE_CHECKING:
    from skillpm.sources.git.github import ArchivedRepository
    from skillpm.sources.git.repository import Repository

AnyRepository: TypeAlias = "Repository | ArchivedRepository"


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
            from skillpm.sources.git.github import check_faithful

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
