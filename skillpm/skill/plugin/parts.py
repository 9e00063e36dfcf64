"""The copies that are derived from a plugin's tree: the whole of it, and each of its skills alone."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from skillpm.skill.content import SKILL_FILE, Content
from skillpm.skill.tree import is_below

_MANIFEST_FOLDER = ".claude-plugin"


class Cut(NamedTuple):
    """How one copy is cut from the tree."""

    folder: str | None
    """The folder of the one skill that is copied. None means the whole plugin."""
    kept: Collection[str]
    dropped: Collection[str]
    """The folders of the skills that are excluded."""

    def paths(self, paths: Iterable[str]) -> dict[str, str]:
        """Map each path in the copy to its path in the plugin's tree."""
        folder = self.folder or "."
        start = 0 if folder == "." else len(folder) + 1
        return {path[start:]: path for path in paths if is_below(path, folder) and self._has(path)}

    def of(self, tree: Content) -> Content:
        copy = Content({inner: tree.files[path] for inner, path in self.paths(tree.files).items()})
        if self.folder is not None:
            return copy
        from skillpm.skill.plugin.loadable import loadable

        return loadable(copy, tree)

    def _has(self, path: str) -> bool:
        # With its manifest, a skill at the plugin's root would be the plugin all over again.
        if self.folder == "." and is_below(path, _MANIFEST_FOLDER):
            return False
        if path == SKILL_FILE:
            return "." not in self.dropped
        dropped_above = [folder for folder in self.dropped if folder != "." and is_below(path, folder)]
        if not dropped_above:
            return True
        # A kept skill may be nested inside an excluded one.
        innermost = max(dropped_above, key=len)
        return any(is_below(path, folder) and is_below(folder, innermost) for folder in self.kept)
