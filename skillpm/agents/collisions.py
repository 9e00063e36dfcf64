"""Every skill that each agent sees, and the names that clash there."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import read_folders
from skillpm.agents.table import Agent
from skillpm.skill.content import SKILL_FILE, Content, read_folder, read_span
from skillpm.skill.frontmatter import Frontmatter, declared_name, parse_frontmatter
from skillpm.skill.names import tool_name

# A link can lead into a tree of any size. Skills themselves do not count.
MAX_SUBFOLDERS = 5000


@dataclass(frozen=True, eq=False)
class Copy:
    """A skill's folder, where an agent finds it."""

    path: Path
    scope: str
    known: Content | None = None
    """Stands in for what is on disk."""
    target: "Copy | None" = None
    """Where `path` leads, if it is a link. Links to one folder share this, so that it is read once."""

    @cached_property
    def content(self) -> Content:
        if self.target:
            return self.target.content
        return self.known or read_folder(self.path)

    @cached_property
    def head(self) -> bytes:
        """The start of its SKILL.md."""
        file = self.known.files.get(SKILL_FILE) if self.known else None
        try:
            chunks = file.stream() if file else read_span(self.path / SKILL_FILE)
            return next(iter(chunks), b"")
        except OSError:
            return b""

    @cached_property
    def declared(self) -> str:
        return declared_name(self.head)

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return parse_frontmatter(self.head)

    def name_for(self, agent: Agent) -> str:
        """Empty where the agent drops a skill that has no name."""
        if agent.identity == "folder":
            return self.path.name
        if agent.identity == "name":
            return self.declared
        return self.declared or self.path.name


@dataclass(frozen=True)
class _Listing:
    copies: list[Copy]
    subfolders: list[Path]
    """The real paths of the folders that are not skills, though they may hold some."""


class Survey:
    """Finds the skills in folders, and lists no folder twice."""

    def __init__(self, project: Path | None, planned: Mapping[Path, Content | None] = {}) -> None:
        """`planned` stands in for the disk at the paths that it has; None is a skill that is going."""
        self._project = project
        self._planned: dict[Path, dict[str, Content | None]] = {}
        for path, content in planned.items():
            self._planned.setdefault(path.parent, {})[path.name] = content
        self._listings: dict[Path, _Listing] = {}
        self._scans: dict[tuple[Path, int], list[Copy]] = {}
        self._link_targets: dict[Path, Copy] = {}
        self.unreadable: list[str] = []
        """A sentence for each place that may hold skills which were not found."""

    def seen_by(self, agent: Agent) -> list[Copy]:
        """Highest precedence first."""
        copies = []
        for scope, folder in read_folders(agent, self._project):
            copies += self.scan(folder, scope, agent.depth)
        return list(dict.fromkeys(copies))

    def scan(self, folder: Path, scope: str, depth: int = 1) -> list[Copy]:
        """The skills that are at most `depth` levels below `folder`."""
        folder = fs.real(folder)
        if (folder, depth) not in self._scans:
            self._scans[folder, depth] = self._walk(folder, scope, depth)
        return list(self._scans[folder, depth])

    def _walk(self, top: Path, scope: str, depth: int) -> list[Copy]:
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
            if folder not in self._listings:
                self._listings[folder] = self._list(folder, scope)
            listing = self._listings[folder]
            if is_new:
                copies += listing.copies
                subfolder_count += len(listing.subfolders)
            if levels > 1:
                pending += [(subfolder, levels - 1) for subfolder in reversed(listing.subfolders)]
        return copies

    def _list(self, folder: Path, scope: str) -> _Listing:
        planned = self._planned.get(folder, {})
        is_link = self._entries(folder)
        copies, subfolders = [], []
        for name in sorted({*planned, *is_link}):
            if name.startswith(".") or name == "node_modules":
                continue
            path = folder / name
            if name in planned:
                if planned[name]:
                    copies.append(Copy(path, scope, planned[name]))
            elif os.path.isfile(os.path.join(path, SKILL_FILE)):
                target = self._link_target(path, scope) if is_link[name] else None
                copies.append(Copy(path, scope, target=target))
            elif os.path.isdir(path):
                subfolders.append(fs.real(path) if is_link[name] else path)
                if not os.access(path, os.R_OK | os.X_OK):
                    self.unreadable.append(f"could not look in {fs.pretty(path)}: Permission denied")
        return _Listing(copies, list(dict.fromkeys(subfolders)))

    def _entries(self, folder: Path) -> dict[str, bool]:
        """For each name in a folder but those of plain files, whether it is a link."""
        try:
            with os.scandir(folder) as entries:
                return {entry.name: entry.is_symlink() for entry in entries if not entry.is_file(follow_symlinks=False)}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            self.unreadable.append(f"could not look in {fs.pretty(folder)}: {error.strerror}")
            return {}

    def _link_target(self, link: Path, scope: str) -> Copy:
        path = fs.real(link)
        return self._link_targets.setdefault(path, Copy(path, scope))


def by_name(agent: Agent, copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    names: dict[str, list[Copy]] = {}
    for copy in copies:
        name = copy.name_for(agent)
        if name:
            names.setdefault(name, []).append(copy)
    return names


def loaded_by(agent: Agent, copies: Iterable[Copy]) -> list[Copy]:
    """The first of each name, and the others too where the agent lists them all."""
    loaded = []
    for rivals in by_name(agent, copies).values():
        if agent.clash == "keep-all" and _differ(rivals):
            loaded += rivals
        else:
            loaded.append(rivals[0])
    return loaded


def collisions(survey: Survey, agents: Iterable[Agent], dirs: Iterable[Path] = ()) -> list[str]:
    """Warnings of different skills with one name, of names that look alike, and of places that could not be read."""
    warnings = []
    names_by_reader: dict[str, list[str]] = {}
    for agent in agents:
        skills = by_name(agent, survey.seen_by(agent))
        names_by_reader[agent.name] = list(skills)
        for name, copies in skills.items():
            if _differ(copies):
                warnings.append(_clash_warning(agent, name, copies))
    for folder in dirs:
        names_by_reader[fs.pretty(folder)] = [copy.path.name for copy in survey.scan(folder, "project")]
    return [*warnings, *_look_alike_warnings(names_by_reader), *dict.fromkeys(survey.unreadable)]


def _differ(copies: Sequence[Copy]) -> bool:
    if len(copies) < 2:
        return False
    try:
        return len({copy.content.hash for copy in copies}) > 1
    except OSError:
        return True


def _clash_warning(agent: Agent, name: str, copies: Sequence[Copy]) -> str:
    places = [fs.pretty(copy.path) for copy in copies]
    if agent.clash == "first-wins":
        outcome = f"{agent.name} loads {places[0]}"
    elif agent.clash == "keep-all":
        which = "both" if len(copies) == 2 else "them all"
        outcome = f"{agent.name} lists {which}"
    else:
        outcome = f"the vendor of {agent.name} does not say which it loads"
    return f"{name} differs between {' and '.join(places)}; {outcome}"


def _look_alike_warnings(names_by_reader: Mapping[str, list[str]]) -> list[str]:
    """A reader is an agent, or a folder that was named with `--dir`."""
    readers_by_group: dict[tuple[str, ...], list[str]] = {}
    for reader, names in names_by_reader.items():
        for group in _look_alikes(names):
            readers_by_group.setdefault(group, []).append(reader)
    return [
        f"{' and '.join(group)} look alike, and may get one tool name in {', '.join(readers)}"
        for group, readers in readers_by_group.items()
    ]


def _look_alikes(names: Iterable[str]) -> list[tuple[str, ...]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(tool_name(name), []).append(name)
    return [tuple(sorted(group)) for group in groups.values() if len(group) > 1]
