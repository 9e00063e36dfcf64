"""A git repository at one commit, and how a lock names that."""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from skillpm.content.extract import extract
from skillpm.content.files import Content
from skillpm.content.tree import Tree
from skillpm.model.package import Pin
from skillpm.model.revisions import SubmoduleCommit
from skillpm.model.source import Revision
from skillpm.sources.base import Snapshot
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.frozen import frozen_no_eq
from skillpm.util.paths import is_below, join

if TYPE_CHECKING:
    from skillpm.sources.git.github import ArchivedRepository
    from skillpm.sources.git.repository import Repository

AnyRepository: TypeAlias = "Repository | ArchivedRepository"
_ALTERING_ATTRIBUTES = ("export-ignore", "export-subst", "eol=crlf", "ident")


@frozen_no_eq
class GitSnapshot(Snapshot):
    repository: AnyRepository = field(kw_only=True)
    exported: bool = field(kw_only=True)
    """Whether the tree went through `git archive`."""

    def content(self, path: str, pinned: str | None = None) -> Content:
        if path not in self._extracted:
            self._extracted[path] = extract(*self.locate(path))
        return self._faithful(self._extracted[path], path, pinned)

    @cached_property
    def _extracted(self) -> dict[str, Content]:
        return {}

    def plugin_content(self, path: str, skills: Collection[str], pinned: str | None = None) -> Content:
        return self._faithful(super().plugin_content(path, skills), path, pinned)

    def _faithful(self, content: Content, path: str, pinned: str | None) -> Content:
        if self.exported and content.hash != pinned:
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


def check_faithful(tree: Tree, folder: str) -> None:
    """Refuse a skill that `git archive` may have altered. Its hash would differ from a teammate's who has git."""
    for path in tree.entries:
        if posixpath.basename(path) != ".gitattributes":
            continue
        base = posixpath.dirname(path) or "."
        if not is_below(folder, base) and not is_below(base, folder):
            continue
        for pattern, attribute in _attributes(tree.file(path).read()):
            if _could_alter(tree, folder, base, pattern, attribute):
                raise SkillpmError(
                    f"{folder} in {tree.label} needs git: `{pattern} {attribute}` in {path} may alter its archive",
                    "install git and run the command again",
                    kind=ErrorKind.REFUSED,
                )


def _attributes(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield each pattern of a .gitattributes, with each attribute that it sets."""
    for line in data.decode(errors="replace").splitlines():
        words = line.split()
        if words and not words[0].startswith("#"):
            for attribute in words[1:]:
                yield words[0], attribute


def _could_alter(tree: Tree, folder: str, base: str, pattern: str, attribute: str) -> bool:
    if attribute not in _ALTERING_ATTRIBUTES and "encoding=" not in attribute:
        return False

    matches_at_any_depth = "/" not in pattern.rstrip("/") or "**" in pattern
    if matches_at_any_depth:
        # What was left out cannot be seen, so any pattern that could match in the skill counts.
        if attribute == "export-ignore":
            return True
        name_glob = pattern.rpartition("/")[2]
        return any(fnmatchcase(posixpath.basename(path), name_glob) for path in tree.below(folder))

    if folder == ".":
        return True
    globs = join(base, pattern.strip("/")).split("/")
    return all(fnmatchcase(name, glob) for name, glob in zip(folder.split("/"), globs, strict=False))
