"""Finds the skills in folders, on disk or as a plan will leave them, and groups rivals: those that share a name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import read_folders
from skillpm.agents.table import Agent
from skillpm.content.files import Content, read_folder, read_span, walk
from skillpm.content.frontmatter import Frontmatter, declared_name, parse_frontmatter
from skillpm.content.tokens import estimate_tokens
from skillpm.model.names import SKILL_FILE
from skillpm.util import fs
from skillpm.util.frozen import frozen_no_eq

# A link can lead into a tree of any size. Skills themselves do not count.
MAX_SUBFOLDERS = 5000
_PASSED_OVER = {".git", "node_modules"}


@frozen_no_eq
class FoundCopy:
    """A skill's folder, where an agent finds it."""

    path: Path
    scope: str
    known: Content | None = None
    """The content that a plan will write here. It is used in place of what is on disk."""
    target: "FoundCopy | None" = None
    """Where `path` leads, if it is a link. Links to one folder share this, so that it is read once."""
    plugin: str = ""
    """The plugin that it is part of."""
    same_as: "FoundCopy | None" = None
    """Another with the same bytes, whose SKILL.md is read for both."""

    @cached_property
    def content(self) -> Content:
        if self.target:
            return self.target.content
        return self.known or read_folder(self.path)

    @property
    def head(self) -> bytes:
        """Return the start of its SKILL.md. It is not kept, since there may be thousands."""
        if self.same_as:
            return self.same_as.head
        file = self.known.files.get(SKILL_FILE) if self.known else None
        try:
            chunks = file.stream() if file else read_span(self.path / SKILL_FILE)
            return next(iter(chunks), b"")
        except OSError:
            return b""

    @property
    def is_skill(self) -> bool:
        """Return False for a planned copy of a whole plugin that has no SKILL.md at its top."""
        return not self.known or SKILL_FILE in self.known.files

    @cached_property
    def declared(self) -> str:
        return self.same_as.declared if self.same_as else declared_name(self.head)

    @property
    def frontmatter(self) -> Frontmatter:
        """Return it without the body, since there may be thousands."""
        return self._parsed[0]

    @property
    def body_tokens(self) -> int:
        return self._parsed[1]

    @cached_property
    def _parsed(self) -> tuple[Frontmatter, int]:
        if self.same_as:
            return self.same_as._parsed
        whole = parse_frontmatter(self.head)
        return whole._replace(body=""), estimate_tokens(whole.body)

    @cached_property
    def file_names(self) -> list[str]:
        """Return the paths inside it, without reading any file."""
        if self.known:
            return list(self.known.files)
        try:
            return [name for name, _ in walk(self.path)]
        except OSError:
            return []

    def inner_skills(self) -> list["FoundCopy"]:
        """Return the skills nested inside this one, such as examples."""
        ending = f"/{SKILL_FILE}"
        folders = sorted(name.removesuffix(ending) for name in self.file_names if name.endswith(ending))
        return [FoundCopy(self.path / folder, self.scope, self._known_below(f"{folder}/")) for folder in folders]

    def outermost_skills(self) -> list["FoundCopy"]:
        """Return the nested skills that are not inside another nested skill."""
        skills = {inner.path: inner for inner in self.inner_skills()}
        return [inner for path, inner in skills.items() if skills.keys().isdisjoint(path.parents)]

    def _known_below(self, prefix: str) -> Content | None:
        if not self.known:
            return None
        files = self.known.files
        return Content({name.removeprefix(prefix): file for name, file in files.items() if name.startswith(prefix)})

    def name_for(self, agent: Agent) -> str:
        """Return the name that the agent knows this skill by.

        Empty if the agent needs a declared name and there is none.
        """
        name = self.bare_name_for(agent)
        if self.plugin and agent.prefixes:
            return f"{self.plugin}:{name}"
        return name

    def bare_name_for(self, agent: Agent) -> str:
        if agent.identity == "folder":
            return self.path.name
        if agent.identity == "name":
            return self.declared
        return self.declared or self.path.name


class _FolderContents(NamedTuple):
    copies: list[FoundCopy]
    subfolders: list[Path]
    """The real paths of the folders that are not skills, though they may hold some."""


class Survey:
    """Finds the skills in folders, and lists no folder twice."""

    def __init__(self, project: Path | None, planned: Mapping[Path, Content | None] = {}) -> None:
        """Start a survey in which `planned` overrides the disk. None there means a skill that will be removed."""
        self.project = project
        self._planned = fs.by_folder(planned)
        self._first_with_hash: dict[str, FoundCopy] = {}
        self._listings: dict[Path, tuple[_FolderContents, _FolderContents]] = {}
        """By folder: the entries whose names do not start with a dot, and those whose names do."""
        self._scans: dict[tuple[Path, int, bool], list[FoundCopy]] = {}
        self._link_targets: dict[Path, FoundCopy] = {}
        self.unreadable: list[str] = []
        """A sentence for each place that may hold skills which were not found."""

    def seen_by(self, agent: Agent) -> list[FoundCopy]:
        """Return the skills in the agent's folders, whether or not it loads them. Highest precedence first."""
        copies = []
        for scope, folder in read_folders(agent, self.project):
            for copy in self.scan(folder, scope, agent.depth, dotted=agent.dotted):
                if copy.is_skill:
                    copies.append(copy)
                elif agent.depth > 1:
                    copies += copy.outermost_skills()
        return list(dict.fromkeys(copies))

    def scan(self, folder: Path, scope: str, depth: int = 1, *, dotted: bool = False) -> list[FoundCopy]:
        """Return the skills that are at most `depth` levels below `folder`."""
        folder = fs.real(folder)
        key = (folder, depth, dotted)
        if key not in self._scans:
            self._scans[key] = self._walk(folder, scope, depth, dotted)
        return list(self._scans[key])

    def subfolders(self, folder: Path, scope: str) -> list[Path]:
        """Return the real paths of the folders in `folder` that are not skills."""
        return self._listing(fs.real(folder), scope, dotted=False).subfolders

    def _walk(self, top: Path, scope: str, depth: int, dotted: bool) -> list[FoundCopy]:
        copies = []
        subfolder_count = 0
        # Links can lead to a folder many times. Only a shorter way to it lets the walk reach anything new.
        searched_to: dict[Path, int] = {}
        pending = [(top, depth)]
        while pending:
            folder, levels = pending.pop()
            is_new = folder not in searched_to
            if not is_new and searched_to[folder] >= levels:
                continue
            if subfolder_count > MAX_SUBFOLDERS:
                cause = f"it has over {MAX_SUBFOLDERS:,} folders that are not skills"
                self.unreadable.append(f"could not look in all of {fs.pretty(top)}: {cause}")
                break
            searched_to[folder] = levels
            listing = self._listing(folder, scope, dotted=dotted)
            if is_new:
                copies += listing.copies
                subfolder_count += len(listing.subfolders)
            if levels > 1:
                pending += [(subfolder, levels - 1) for subfolder in reversed(listing.subfolders)]
        return copies

    def _listing(self, folder: Path, scope: str, *, dotted: bool) -> _FolderContents:
        if folder not in self._listings:
            is_link = self._entries(folder)
            names = sorted({*self._planned.get(folder, {}), *is_link} - _PASSED_OVER)
            self._listings[folder] = (
                self._list(folder, scope, [name for name in names if not name.startswith(".")], is_link),
                self._list(folder, scope, [name for name in names if name.startswith(".")], is_link),
            )
        plain, with_dot = self._listings[folder]
        if not dotted:
            return plain
        return _FolderContents(with_dot.copies + plain.copies, with_dot.subfolders + plain.subfolders)

    def _list(self, folder: Path, scope: str, names: list[str], is_link: Mapping[str, bool]) -> _FolderContents:
        planned = self._planned.get(folder, {})
        copies, subfolders = [], []
        for name in names:
            path = fs.child(folder, name)
            if name in planned:
                content = planned[name]
                if content:
                    copies.append(self._planned_copy(path, scope, content))
            elif os.path.isfile(os.path.join(path, SKILL_FILE)):
                target = self._link_target(path, scope) if is_link[name] else None
                copies.append(FoundCopy(path, scope, target=target))
            elif os.path.isdir(path):
                subfolders.append(fs.real(path) if is_link[name] else path)
                if not os.access(path, os.R_OK | os.X_OK):
                    self.unreadable.append(f"could not look in {fs.pretty(path)}: Permission denied")
        return _FolderContents(copies, list(dict.fromkeys(subfolders)))

    def _planned_copy(self, path: Path, scope: str, content: Content) -> FoundCopy:
        copy = FoundCopy(path, scope, content, same_as=self._first_with_hash.get(content.hash))
        self._first_with_hash.setdefault(content.hash, copy)
        return copy

    def _entries(self, folder: Path) -> dict[str, bool]:
        """Map each name in a folder, except those of plain files, to whether it is a link."""
        try:
            with os.scandir(folder) as entries:
                return {entry.name: fs.is_link(entry) for entry in entries if not entry.is_file(follow_symlinks=False)}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            self.unreadable.append(f"could not look in {fs.pretty(folder)}: {error.strerror}")
            return {}

    def _link_target(self, link: Path, scope: str) -> FoundCopy:
        path = fs.real(link)
        return self._link_targets.setdefault(path, FoundCopy(path, scope))


def by_name(agent: Agent, copies: Iterable[FoundCopy]) -> dict[str, list[FoundCopy]]:
    names: dict[str, list[FoundCopy]] = {}
    for copy in copies:
        name = copy.name_for(agent)
        if name:
            names.setdefault(name, []).append(copy)
    return names


def loaded_by(agent: Agent, copies: Iterable[FoundCopy]) -> list[FoundCopy]:
    """Return the first copy of each name, and the others too where they differ and the agent lists them all."""
    loaded = []
    for rivals in by_name(agent, copies).values():
        if agent.clash == "keep-all" and differ(rivals):
            loaded += rivals
        else:
            loaded.append(rivals[0])
    return loaded


def differ(copies: Sequence[FoundCopy]) -> bool:
    """Return whether the copies have different files. One that cannot be read counts as different."""
    if len(copies) < 2 or len(set(copies)) < 2:
        return False
    try:
        if len({copy.content.hash for copy in copies}) == 1:
            return False
        return not all(_is_cut_from(copy, copies) for copy in copies)
    except OSError:
        return True


def _is_cut_from(copy: FoundCopy, copies: Sequence[FoundCopy]) -> bool:
    """Return whether the copy equals the largest of `copies`, with or without its `.claude-plugin` folder.

    That folder is all that tells a plugin which is itself a skill from that skill's plain copy.
    """
    whole = max(copies, key=lambda each: len(each.content.files)).content.digests
    plain = {path: digest for path, digest in whole.items() if not path.startswith(".claude-plugin/")}
    return copy.content.digests in (whole, plain)
