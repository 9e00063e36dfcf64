"""A commit together with its submodules. None of them is contacted until a path in it is asked for."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from skillpm.content.files import File, folders_of
from skillpm.content.tree import Tree
from skillpm.model.source import Source
from skillpm.sources.git.gitmodules import GITMODULES, read_gitmodules, submodule_source
from skillpm.util.errors import SkillpmError
from skillpm.util.paths import join


class Pointer(NamedTuple):
    """What a parent says of one submodule."""

    source: Source
    commit: str


class Superproject(Tree):
    """Its entries are the parent's, and those of each submodule that has been mounted."""

    def __init__(
        self, source: Source, parent: Tree, commits: Mapping[str, str], fetch: Callable[[Pointer], Tree]
    ) -> None:
        """`commits` maps each submodule's path to its commit."""
        super().__init__(parent.label, parent.name, parent.entries)
        self.parent = parent
        self.commits = commits
        self.mounted: dict[str, Tree] = {}
        self._source = source
        self._fetch = fetch

    def holder(self, path: str) -> str | None:
        """The submodule that is at this path, or above it."""
        return next((folder for folder in (path, *folders_of([path])) if folder in self.commits), None)

    def pointer(self, submodule: str) -> Pointer:
        return Pointer(submodule_source(self._source, submodule, self._urls.get(submodule)), self.commits[submodule])

    def pointers_to(self, source: Source) -> list[Pointer]:
        pointers = []
        for submodule in self.commits:
            with suppress(SkillpmError):  # raised again if that submodule is used
                pointers.append(self.pointer(submodule))
        return [pointer for pointer in pointers if pointer.source == source]

    def mount(self, path: str) -> None:
        """Fetch the listing of the submodule that holds this path, if one does."""
        submodule = self.holder(path)
        if submodule is None or submodule in self.mounted:
            return
        tree = self._fetch(self.pointer(submodule))
        self.mounted[submodule] = tree
        self.add_entries({join(submodule, inner): entry for inner, entry in tree.entries.items()})

    def locate(self, path: str) -> tuple[Tree, str]:
        """The tree of the repository that has this path, and the path within that tree."""
        submodule = self.holder(path)
        if submodule is None:
            return self.parent, path
        self.mount(submodule)
        return self.mounted[submodule], path[len(submodule) + 1 :] or "."

    def prefetch(self, paths: Iterable[str]) -> None:
        by_tree: dict[Tree, list[str]] = {}
        for path in paths:
            if path in self.entries and path not in self.commits:
                tree, inner = self.locate(path)
                by_tree.setdefault(tree, []).append(inner)
        for tree, inner_paths in by_tree.items():
            tree.prefetch(inner_paths)

    def stream(self, path: str) -> Iterable[bytes]:
        return self.file(path).chunks()

    def file(self, path: str) -> File:
        tree, inner = self.locate(path)
        return tree.file(inner)

    @cached_property
    def _urls(self) -> dict[str, str]:
        return submodule_urls(self.parent)


def submodule_urls(tree: Tree) -> dict[str, str]:
    entry = tree.entries.get(GITMODULES)
    if entry is None or entry.kind != "file":
        return {}
    return read_gitmodules(tree.file(GITMODULES).head)
