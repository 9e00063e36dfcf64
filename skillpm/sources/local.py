"""A folder or an archive on this machine."""

import os
from pathlib import Path

from skillpm.content.files import Content
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE
from skillpm.model.source import Revision, Selection, Source
from skillpm.project.scope import LOCK
from skillpm.sources.base import Context, Resolver, Snapshot, open_archive
from skillpm.sources.folder import FolderTree
from skillpm.util import fs
from skillpm.util.errors import ErrorKind, SkillpmError
from skillpm.util.once import Once


class FolderSnapshot(Snapshot):
    """The user's own folder, which teammates get through git."""

    def as_shared(self, path: str, content: Content) -> Content:
        assert isinstance(self.tree, FolderTree)
        return self.tree.as_shared(path, content)


class LocalResolver(Resolver):
    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self._tree: Once[Tree] = Once()

    @staticmethod
    def local_path(source: Source, base: Path) -> Path:
        return fs.real(base / os.path.expanduser(source.location.replace("\\", "/")))

    def open(self, select: Selection, revision: Revision | None) -> Snapshot:
        tree = self._tree.get(None, self._read)
        if isinstance(tree, FolderTree):
            return FolderSnapshot(self.source, select, tree, folder=tree.root)
        return Snapshot(self.source, select, tree)

    def _read(self) -> Tree:
        label = self.source.label
        path = self.local_path(self.source, self.context.base)
        if path.is_dir():
            holds_the_scope = fs.is_inside(fs.real(self.context.base), path)
            return FolderTree(path, label, self.context.own_files() if holds_the_scope else ())
        if not path.is_file():
            hint = "put it back, correct its path in the manifest, or remove the skill"
            raise SkillpmError(f"{label} is not a folder or a file here", hint, kind=ErrorKind.MISSING)
        if path.name in (SKILL_FILE, LOCK):
            return FolderTree(path.parent, label)
        return open_archive(path, label, self.source.name, self.context.stack)
