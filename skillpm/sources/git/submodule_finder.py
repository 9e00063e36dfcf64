"""Finding skills in a repository that has submodules. Its own skills come first, and are found without them."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from skillpm.content.discover import Finder, Skill
from skillpm.model.names import SKILL_FILE, install_name
from skillpm.sources.git.superproject import Superproject
from skillpm.util.errors import ErrorKind, SkillpmError, shell
from skillpm.util.paths import is_below, join

_USUAL_FOLDERS = frozenset({"skills", "plugins"})
_MAX_SUBMODULES = 200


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
        """The submodules' paths, except those in test data or inside a skill."""
        skill_folders = set(self.folders)
        below = [path for path in sorted(self.tree.commits) if is_below(path, self.under)]
        return [path for path in below if self._is_visible(path, skill_folders)]

    def _offered_submodules(self) -> list[str]:
        """The submodules that lie where skills usually do, so that a theme or a vendored library is not fetched."""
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
