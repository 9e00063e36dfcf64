"""Finds the skills in a tree, and chooses among folders that claim one name."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from skillpm.content.extract import extract, follow, prefetch
from skillpm.content.files import folders_of
from skillpm.content.frontmatter import Frontmatter, declared_name, parse_frontmatter
from skillpm.content.tree import Tree
from skillpm.model.names import SKILL_FILE, install_name
from skillpm.model.source import clean_path
from skillpm.util.errors import ErrorKind, SkillpmError, shell, some, suggest
from skillpm.util.limits import SKILL_BYTES
from skillpm.util.paths import join

_HIDING = frozenset({"test", "tests", "__tests__", "fixture", "fixtures", "__fixtures__", "testdata", "node_modules"})
_UNUSABLE = (ErrorKind.REFUSED, ErrorKind.LIMIT)
# Of several folders that claim one name, the lowest rank wins.
_TOP_RANK = 0
_PLAIN_RANK = 1
_DOT_FOLDER_RANK = 4
_RANKS = {".agents": 2, ".claude": 3, "docs": 5, "assets": 5}


class Skill(NamedTuple):
    name: str
    path: str


class Finder:
    """The skills below one folder of a tree. It reads as few SKILL.md files as the question allows."""

    def __init__(self, tree: Tree, under: str = ".") -> None:
        self.tree = tree
        self.under = under
        self.warnings = list(tree.skipped)
        self.unread: list[str] = []
        """Folders that could not be looked into, so that their skills are not known to be gone."""

    def at(self, folder: str) -> Skill | None:
        """Return the skill in exactly this folder, even one that discovery would skip."""
        if join(folder, SKILL_FILE) not in self.tree.entries:
            return None
        name = install_name(declared_name(self._head(folder))) or install_name(self._folder_name(folder))
        if not name:
            hint = "give its SKILL.md a `name:` line"
            raise SkillpmError(f"{folder} in {self.tree.label} has no name", hint, kind=ErrorKind.REFUSED)
        return Skill(name, folder)

    def frontmatter(self, skill: Skill) -> Frontmatter:
        return parse_frontmatter(self._head(skill.path))

    def is_internal(self, skill: Skill) -> bool:
        return says_internal(self._head(skill.path))

    def description(self, skill: Skill) -> str:
        return self.frontmatter(skill).text("description")

    def find(self, word: str) -> Skill:
        """Return the skill that a name or a path means."""
        return self.search(word)

    def search(self, word: str) -> Skill:
        """Find the skill for a word that a person typed.

        Unlike `find`, this may contact more than the source itself.
        """
        if self.is_path(word):
            for folder in self.likely(word):
                skill = self.at(folder)
                if skill:
                    return skill
        rivals = self._meant_by(word)
        if rivals:
            return self.choose(rivals)
        skill = self.at(join(self.under, clean_path(word)))
        if skill:
            return skill
        self.require_any()
        raise SkillpmError(
            f"{self.tree.label} has no skill called {word}{suggest(install_name(word), self.named)}",
            f"it has {some(sorted(self.named), 8)}; `skillpm install SOURCE --list` describes them",
            kind=ErrorKind.NOT_FOUND,
            details=self.warnings[:20],
        )

    def within(self, word: str) -> "Finder | None":
        """Return a finder for the folder that a word means, if that is no skill itself but has skills below it."""
        for folder in self.places(word):
            inner = self.narrowed(folder)
            if inner.at(folder):
                return None
            if inner.named:
                return inner
        return None

    def narrowed(self, folder: str) -> "Finder":
        return Finder(self.tree, folder)

    def places(self, word: str) -> list[str]:
        """Return the folders that a path may mean: from the selected folder, the root, or outside a wrapper."""
        path = clean_path(word)
        unwrapped = clean_path(f"{path}/".removeprefix(self.tree.wrapper))
        return list(dict.fromkeys([join(self.under, path), path, unwrapped]))

    def every(self) -> list[Skill]:
        """Return one skill for each name. Warn of the others, and of a name that cannot be settled."""
        self.require_any()
        skills = []
        for _, rivals in sorted(self.named.items()):
            try:
                chosen = self.choose(rivals)
            except SkillpmError as error:
                if error.kind is ErrorKind.CHOICE:
                    option = shell("-s", path_word(self.best(rivals)[0]))
                    self._warn(f"skipped: {error.message}; `skillpm install` takes one by its path, as in {option}")
                elif error.kind in _UNUSABLE:
                    self._warn(f"skipped: {error.message}")
                else:
                    raise
                continue
            skills.append(chosen)
            for other in self._namesakes(rivals):
                self._warn(
                    f"skipped: {other.path} in {self.tree.label} is also called {other.name}, but differs from "
                    f"{chosen.path}; install it with {shell('-s', path_word(other), '--as', self._alias(other))}"
                )
        return skills

    def offered(self) -> list[Skill]:
        """Return the skills that a person can choose from.

        Where a name comes twice, only a path tells the two apart.
        """
        self.require_any()
        skills = []
        for _, rivals in sorted(self.named.items()):
            # The one that the name alone means comes last, so that it is the one left in a map by name.
            skills += self._namesakes(rivals)
            skills += self.best(rivals)
        return skills

    def choose(self, rivals: Sequence[Skill]) -> Skill:
        best = self.best(rivals)
        if len(best) == 1:
            return best[0]
        paths = [skill.path for skill in best]
        prefetch(self.tree, paths)
        hashes = {extract(self.tree, path).hash for path in paths}
        if len(hashes) > 1:
            raise SkillpmError(
                f"{self.tree.label} has {len(best)} different skills called {best[0].name}: {some(paths, 20)}",
                f"choose one by its path, as in {shell('-s', path_word(best[0]))}",
                kind=ErrorKind.CHOICE,
            )
        return best[0]

    def best(self, rivals: Sequence[Skill]) -> list[Skill]:
        """Return the top-ranked rivals, preferring those whose folder has their name."""
        top = self._top_ranked(rivals)
        at_home = [skill for skill in top if install_name(self._folder_name(skill.path)) == skill.name]
        return at_home or top

    def mirrors(self, skill: Skill) -> list[Skill]:
        """Return the skills of the same name whose location ranks below this one's."""
        rivals = self.named.get(skill.name, [])
        return [rival for rival in rivals if self._rank(rival.path) > self._rank(skill.path)]

    def _top_ranked(self, rivals: Sequence[Skill]) -> list[Skill]:
        rank = min(self._rank(skill.path) for skill in rivals)
        return [skill for skill in rivals if self._rank(skill.path) == rank]

    def _namesakes(self, rivals: Sequence[Skill]) -> list[Skill]:
        """Return the different skills that lose only by their folder's name. One of a worse rank counts as a mirror."""
        if len(rivals) == 1:
            return []
        best = self.best(rivals)
        others = [skill for skill in self._top_ranked(rivals) if skill not in best]
        return [skill for skill in others if not self._are_identical(skill, best[0])]

    def _are_identical(self, first: Skill, second: Skill) -> bool:
        # These are at hand, and mostly settle it without fetching anything.
        if self._head(first.path) != self._head(second.path):
            return False
        try:
            return extract(self.tree, first.path).hash == extract(self.tree, second.path).hash
        except SkillpmError as error:
            if error.kind not in _UNUSABLE:
                raise
            return False

    def _alias(self, skill: Skill) -> str:
        """Return a name for the skill that no other skill here has."""
        alias = install_name(self._folder_name(skill.path))
        if alias and alias not in self.named:
            return alias
        return install_name(f"{skill.name}-{skill.path}-2")

    def _meant_by(self, word: str) -> list[Skill]:
        name = install_name(word)
        likely = list(self._read(self.likely(word)))
        exact = [skill for skill in likely if skill.name == name] or self.named.get(name)
        if exact:
            return exact
        # skills.sh spells `pod_logs` as `pod-logs`.
        for other, skills in self.named.items():
            if other.replace("_", "-") == name:
                return skills
        # People also type a folder's name.
        return likely

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @cached_property
    def named(self) -> dict[str, list[Skill]]:
        named: dict[str, list[Skill]] = {}
        for skill in self._read(self.folders):
            named.setdefault(skill.name, []).append(skill)
        for path in self.miscased():
            self.warnings.append(f"{path} in {self.tree.label} is not spelt {SKILL_FILE}, so agents ignore it")
        return named

    @cached_property
    def folders(self) -> list[str]:
        """Return the folders with a SKILL.md, except test data and skills inside another."""
        found = set()
        for path in self.tree.below(self.under):
            if path == SKILL_FILE or path.endswith("/" + SKILL_FILE):
                found.add(posixpath.dirname(path) or ".")
        return sorted(folder for folder in found if self._is_visible(folder, found))

    def _is_visible(self, folder: str, skill_folders: set[str]) -> bool:
        parent = self.under
        for part in self._above(folder):
            parent = join(parent, part)
            if part in _HIDING or parent in skill_folders:
                return False
        return True

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder in self.folders:
            folders.setdefault(install_name(self._folder_name(folder)), []).append(folder)
        return folders

    def likely(self, word: str) -> list[str]:
        """Return the folders that a name or a path most likely means, going by the listing alone."""
        if self.is_path(word):
            return [path for path in self.places(word) if join(path, SKILL_FILE) in self.tree.entries][:1]
        folders = self._by_folder_name.get(install_name(word), [])
        top = min(map(self._rank, folders), default=0)
        return [folder for folder in folders if self._rank(folder) == top]

    def _read(self, folders: Sequence[str]) -> Iterator[Skill]:
        heads = [join(folder, SKILL_FILE) for folder in folders]
        self.tree.prefetch(head for head in heads if self.tree.entries[head].size <= SKILL_BYTES.value)
        for folder in folders:
            try:
                skill = self.at(folder)
            except SkillpmError as error:
                if error.kind not in _UNUSABLE or len(self.folders) == 1:
                    raise
                self.warnings.append(f"skipped: {error.message}")
                continue
            if skill:
                yield skill

    def _head(self, folder: str) -> bytes:
        path = follow(self.tree, join(folder, SKILL_FILE))
        if path not in self.tree.entries or self.tree.entries[path].kind not in ("file", "duplicate"):
            raise SkillpmError(f"{join(folder, SKILL_FILE)} in {self.tree.label} is not a file", kind=ErrorKind.REFUSED)
        return self.tree.file(path).head

    def require_any(self) -> None:
        if self.named:
            return
        if self.under == ".":
            message = f"{self.tree.label} has no skill"
        elif self.tree.below(self.under):
            message = f"{self.under} in {self.tree.label} has no skill"
        else:
            message = f"{self.under} in {self.tree.label} does not exist"
        hint = "a skill is a folder with a file called SKILL.md; check the path and the branch"
        raise SkillpmError(message, hint, kind=ErrorKind.NOT_FOUND, details=self.warnings)

    def miscased(self) -> list[str]:
        """Return the files such as `skill.md`, except those inside a skill."""
        ending = "/" + SKILL_FILE.lower()
        found = []
        for path in self.tree.below(self.under):
            if not f"/{path}".lower().endswith(ending):
                continue
            parents = folders_of([path]) or {"."}
            if not any(join(parent, SKILL_FILE) in self.tree.entries for parent in parents):
                found.append(path)
        return found

    def _above(self, folder: str) -> list[str]:
        """Return the names of the folders between `under` and this one."""
        if self.under != ".":
            folder = folder[len(self.under) + 1 :]
        return folder.split("/")[:-1]

    def _rank(self, folder: str) -> int:
        above = self._above(folder)
        if not above or above[0] == "skills":
            return _TOP_RANK
        return max(map(_rank_of_name, above))

    def _folder_name(self, folder: str) -> str:
        return self.tree.name if folder == "." else posixpath.basename(folder)

    @staticmethod
    def is_path(word: str) -> bool:
        return word == "." or "/" in word or "\\" in word


def says_internal(head: bytes) -> bool:
    """Return whether a SKILL.md has `metadata.internal: true`."""
    if b"internal" not in head:
        return False  # most skills, and their YAML need not be parsed
    metadata = parse_frontmatter(head).fields.get("metadata")
    flag = metadata.get("internal") if isinstance(metadata, dict) else None
    return isinstance(flag, str) and flag.strip().lower() == "true"


def _rank_of_name(name: str) -> int:
    if name in _RANKS:
        return _RANKS[name]
    return _DOT_FOLDER_RANK if name.startswith(".") else _PLAIN_RANK


def path_word(skill: Skill) -> str:
    """Return the skill's path, spelt so that `-s` takes it neither for a name nor for an option."""
    if Finder.is_path(skill.path) and not skill.path.startswith("-"):
        return skill.path
    return f"./{skill.path}"
