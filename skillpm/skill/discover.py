"""Finding the skills in a tree, and choosing among folders that claim one name."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillpm.errors import ErrorKind, SkillpmError, some, suggest
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.extract import extract, follow, prefetch
from skillpm.skill.frontmatter import Frontmatter, declared_name, parse_frontmatter
from skillpm.skill.limits import SKILL_BYTES
from skillpm.skill.names import install_name
from skillpm.skill.tree import Tree, join
from skillpm.source import clean_path

_HIDING = frozenset({"test", "tests", "__tests__", "fixture", "fixtures", "__fixtures__", "testdata", "node_modules"})
_RANKS = {".agents": 2, ".claude": 3, "docs": 5, "assets": 5}


@dataclass(frozen=True)
class Skill:
    name: str
    path: str


class Finder:
    """The skills below one folder of a tree. It reads as few SKILL.md files as the question allows."""

    def __init__(self, tree: Tree, under: str = ".") -> None:
        self.tree = tree
        self.under = under
        self.warnings = list(tree.skipped)

    def at(self, folder: str) -> Skill | None:
        """The skill in exactly this folder, whatever the rules for finding would say."""
        if join(folder, SKILL_FILE) not in self.tree.entries:
            return None
        name = install_name(declared_name(self._head(folder))) or install_name(self._folder_name(folder))
        if not name:
            hint = "give its SKILL.md a `name:` line"
            raise SkillpmError(f"{folder} in {self.tree.label} has no name", hint, kind=ErrorKind.REFUSED)
        return Skill(name, folder)

    def frontmatter(self, skill: Skill) -> Frontmatter:
        return parse_frontmatter(self._head(skill.path))

    def description(self, skill: Skill) -> str:
        return self.frontmatter(skill).text("description")

    def find(self, word: str) -> Skill:
        """The skill that a name or a path means."""
        name = install_name(word)
        if self.is_path(word):
            for folder in self.likely(word):
                if skill := self.at(folder):
                    return skill
        likely = list(self._read(self.likely(word)))
        rivals = [skill for skill in likely if skill.name == name] or self.named.get(name)
        # skills.sh spells `pod_logs` as `pod-logs`, and people type a folder's name.
        slugs = (
            [skills for other, skills in self.named.items() if other.replace("_", "-") == name] if not rivals else []
        )
        rivals = rivals or (slugs[0] if slugs else likely)
        if rivals:
            return self.choose(rivals)
        if skill := self.at(join(self.under, clean_path(word))):
            return skill
        self.require_any()
        raise SkillpmError(
            f"{self.tree.label} has no skill called {word}{suggest(name, self.named)}",
            f"it has {some(sorted(self.named), 8)}; `skillpm install SOURCE --list` describes them",
            kind=ErrorKind.NOT_FOUND,
            details=self.warnings[:20],
        )

    def every(self) -> list[Skill]:
        """One skill for each name. A name that cannot be settled is left out, with a warning."""
        self.require_any()
        skills = []
        for name in sorted(self.named):
            try:
                skills.append(self.choose(self.named[name]))
            except SkillpmError as error:
                if error.kind not in (ErrorKind.CHOICE, ErrorKind.REFUSED, ErrorKind.LIMIT):
                    raise
                self.warnings.append(f"skipped: {error.message}")
        return skills

    def choose(self, rivals: Sequence[Skill]) -> Skill:
        best = self.best(rivals)
        if len(best) > 1:
            prefetch(self.tree, [skill.path for skill in best])
            if len({extract(self.tree, skill.path).hash for skill in best}) > 1:
                paths = [skill.path for skill in best]
                raise SkillpmError(
                    f"{self.tree.label} has {len(best)} different skills called {best[0].name}: {some(paths, 20)}",
                    f"choose one by its path, as in -s {paths[0]}",
                    kind=ErrorKind.CHOICE,
                )
        return best[0]

    def best(self, rivals: Sequence[Skill]) -> list[Skill]:
        def order(skill: Skill) -> tuple[int, bool]:
            return self._rank(skill.path), install_name(self._folder_name(skill.path)) != skill.name

        top = min(map(order, rivals))
        return [skill for skill in rivals if order(skill) == top]

    @cached_property
    def named(self) -> dict[str, list[Skill]]:
        named: dict[str, list[Skill]] = {}
        for skill in self._read(self.folders):
            named.setdefault(skill.name, []).append(skill)
        self.warnings += [
            f"{path} in {self.tree.label} is not spelt {SKILL_FILE}, so agents ignore it" for path in self.miscased()
        ]
        return named

    @cached_property
    def folders(self) -> list[str]:
        """Folders with a SKILL.md, less test data and skills that travel inside another."""
        found = {
            posixpath.dirname(path) or "."
            for path in self.tree.below(self.under)
            if path == SKILL_FILE or path.endswith("/" + SKILL_FILE)
        }

        def visible(folder: str) -> bool:
            above = self._above(folder)
            parents = (join(self.under, "/".join(above[: depth + 1])) for depth in range(len(above)))
            return _HIDING.isdisjoint(above) and found.isdisjoint(parents)

        return sorted(filter(visible, found))

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder in self.folders:
            folders.setdefault(install_name(self._folder_name(folder)), []).append(folder)
        return folders

    def likely(self, word: str) -> list[str]:
        """The folders that a name or a path most likely means, going by the listing alone."""
        if self.is_path(word):
            paths = (join(self.under, clean_path(word)), clean_path(word))
            return [path for path in paths if join(path, SKILL_FILE) in self.tree.entries][:1]
        folders = self._by_folder_name.get(install_name(word), [])
        top = min(map(self._rank, folders), default=0)
        return [folder for folder in folders if self._rank(folder) == top]

    def _read(self, folders: Sequence[str]) -> Iterator[Skill]:
        heads = [join(folder, SKILL_FILE) for folder in folders]
        self.tree.prefetch(head for head in heads if self.tree.entries[head].size <= SKILL_BYTES.value)
        for folder in folders:
            try:
                if skill := self.at(folder):
                    yield skill
            except SkillpmError as error:
                if error.kind not in (ErrorKind.REFUSED, ErrorKind.LIMIT) or len(self.folders) == 1:
                    raise
                self.warnings.append(f"skipped: {error.message}")

    def _head(self, folder: str) -> bytes:
        path = follow(self.tree, join(folder, SKILL_FILE))
        if path not in self.tree.entries or self.tree.entries[path].kind not in ("file", "duplicate"):
            raise SkillpmError(f"{join(folder, SKILL_FILE)} in {self.tree.label} is not a file", kind=ErrorKind.REFUSED)
        return self.tree.file(path).head

    def require_any(self) -> None:
        if not self.named:
            where = self.tree.label if self.under == "." else f"{self.under} in {self.tree.label}"
            cause = "has no skill" if self.under == "." or self.tree.below(self.under) else "does not exist"
            raise SkillpmError(
                f"{where} {cause}",
                "a skill is a folder with a file called SKILL.md; check the path and the branch",
                kind=ErrorKind.NOT_FOUND,
                details=self.warnings,
            )

    def miscased(self) -> list[str]:
        return [
            path
            for path in self.tree.below(self.under)
            if path[-9:].lower() in ("skill.md", "/skill.md")
            and not any(join(path[:end] or ".", SKILL_FILE) in self.tree.entries for end in _parent_ends(path))
        ]

    def _above(self, folder: str) -> list[str]:
        return (folder if self.under == "." else folder[len(self.under) + 1 :]).split("/")[:-1]

    def _rank(self, folder: str) -> int:
        above = self._above(folder)
        if not above or above[0] == "skills":
            return 0
        return max(_RANKS.get(part, 4 if part.startswith(".") else 1) for part in above)

    def _folder_name(self, folder: str) -> str:
        return self.tree.name if folder == "." else posixpath.basename(folder)

    @staticmethod
    def is_path(word: str) -> bool:
        return word == "." or "/" in word or "\\" in word


def _parent_ends(path: str) -> list[int]:
    return [index for index, character in enumerate(path) if character == "/"] or [0]
