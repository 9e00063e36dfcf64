"""Which plugin a source's skill belongs to, and what else that plugin has, from the fewest files."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from skillpm.content import autorun
from skillpm.content.plugin import components
from skillpm.content.plugin.files import skill_folders
from skillpm.content.plugin.formats import CLAUDE, Document, read_document
from skillpm.content.plugin.layout import members_among, skill_places
from skillpm.content.plugin.marketplace import Marketplace, MarketplaceEntry
from skillpm.content.tree import Tree
from skillpm.model.source import Source
from skillpm.util.errors import SkillpmError, count
from skillpm.util.paths import is_below, join


class Membership:
    """A broken catalogue or manifest is passed over here, since a plain skill needs neither."""

    def __init__(self, source: Source, tree: Tree) -> None:
        self._tree = tree
        self._marketplace = Marketplace(source, tree)
        self._members: dict[str, set[str]] = {}

    def files_to_read(self, skills: Iterable[str]) -> list[str]:
        """Return the catalogues and manifests needed for these skill folders, to be fetched in one request."""
        manifests = {join(folder, CLAUDE.manifest) for skill in skills for folder in folders_up_from(skill)}
        return [*self._marketplace.describing_paths, *sorted(manifests.intersection(self._tree.entries))]

    def plugins_of(self, skill: str) -> list[MarketplaceEntry]:
        """Return the plugins that have this skill, the nearest first."""
        return [entry for entry in self._above(skill) if skill in self._skills_of(entry)]

    def plugins_around(self, folder: str) -> list[MarketplaceEntry]:
        """Return the plugins above this folder, except those that share the root and list only other skills."""
        around = []
        for entry in self._above(folder):
            places = skill_places(entry.keys) if entry.shares_root else []
            if not places or any(is_below(folder, place) for place in places):
                around.append(entry)
        return around

    def besides_skills(self, entry: MarketplaceEntry) -> list[str]:
        """Return phrases such as `3 commands` and `hooks`.

        Hooks and servers get no number, which would need their files.
        """
        folder = folder_of(entry)
        described = {**entry.keys, **self._manifest(entry)}
        paths = [path.removeprefix(f"{folder}/") for path in self._tree.below(folder)]
        found = []
        for component in components.KINDS:
            number = len(components.paths_of_kind(paths, described, component))
            if component is components.COMMANDS:
                number += len(components.inline_commands(described))
            if number:
                found.append(count(number, component.noun))
        for runner in autorun.KINDS:
            if described.get(runner.key) or set(runner.files).intersection(paths):
                found.append(f"{runner.noun}s")
        return found

    def _above(self, path: str) -> list[MarketplaceEntry]:
        return [entry for folder in folders_up_from(path) for entry in self._by_folder.get(folder, ())]

    @cached_property
    def _by_folder(self) -> dict[str, list[MarketplaceEntry]]:
        entries: dict[str, list[MarketplaceEntry]] = {}
        for entry in self._marketplace.offered.values():
            if entry.location and entry.location.source is None:
                entries.setdefault(entry.location.path, []).append(entry)
        return entries

    def _skills_of(self, entry: MarketplaceEntry) -> set[str]:
        if entry.name not in self._members:
            folder = folder_of(entry)
            candidates = skill_folders(folder, self._tree.below(folder))
            members = members_among(candidates, entry, self._manifest(entry))
            self._members[entry.name] = {join(folder, member) for member in members}
        return self._members[entry.name]

    def _manifest(self, entry: MarketplaceEntry) -> Document:
        path = join(folder_of(entry), CLAUDE.manifest)
        if path in self._tree.entries:
            with suppress(SkillpmError):
                return read_document(self._tree, path)
        return {}


def folder_of(entry: MarketplaceEntry) -> str:
    assert entry.location
    return entry.location.path


def folders_up_from(folder: str) -> list[str]:
    """Return the folder and each of its parents, ending with `.`."""
    folders = [folder]
    while folders[-1] != ".":
        folders.append(posixpath.dirname(folders[-1]) or ".")
    return folders
