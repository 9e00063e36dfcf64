"""Every skill that each agent sees, and the names that clash there."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillpm import fs
from skillpm.agents.folders import read_folders
from skillpm.agents.table import Agent
from skillpm.skill.content import SKILL_FILE, Content, read_folder, read_span
from skillpm.skill.frontmatter import Frontmatter, declared_name, parse_frontmatter
from skillpm.skill.names import tool_name


@dataclass(frozen=True, eq=False)
class Copy:
    path: Path
    scope: str
    known: Content | None = None

    @cached_property
    def content(self) -> Content:
        return self.known or read_folder(self.path)

    @cached_property
    def head(self) -> bytes:
        """The start of its SKILL.md."""
        file = self.known.files.get(SKILL_FILE) if self.known else None
        with suppress(OSError):
            return next(iter(file.stream() if file else read_span(self.path / SKILL_FILE)), b"")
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
        return self.declared or (self.path.name if agent.identity == "name-or-folder" else "")


class Survey:
    def __init__(self, project: Path | None, planned: Mapping[Path, Content | None] = {}) -> None:
        """`planned` stands in for the disk at the paths that it has; None is a skill that is going."""
        self._project = project
        self._planned: dict[Path, dict[str, Content | None]] = {}
        for path, content in planned.items():
            self._planned.setdefault(path.parent, {})[path.name] = content
        self._folders: dict[Path, tuple[list[Copy], list[Path]]] = {}
        self.unreadable: list[str] = []

    def seen_by(self, agent: Agent) -> list[Copy]:
        """Highest precedence first."""
        folders = read_folders(agent, self._project)
        return list(dict.fromkeys(copy for scope, folder in folders for copy in self.scan(folder, scope, agent.depth)))

    def scan(self, folder: Path, scope: str, depth: int = 1) -> list[Copy]:
        folder = fs.real(folder)
        if folder not in self._folders:
            self._folders[folder] = self._list(folder, scope)
        copies, groups = self._folders[folder]
        return copies + [copy for group in groups if depth > 1 for copy in self.scan(group, scope, depth - 1)]

    def _list(self, folder: Path, scope: str) -> tuple[list[Copy], list[Path]]:
        planned = self._planned.get(folder, {})
        names = set(planned)
        try:
            names.update(os.listdir(folder))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.unreadable.append(f"could not look in {fs.pretty(folder)}: {error.strerror}")
        copies, groups = [], []
        for name in sorted(name for name in names if not name.startswith(".") and name != "node_modules"):
            path = folder / name
            if name in planned:
                copies += [Copy(path, scope, planned[name])] if planned[name] else []
            elif os.path.isfile(path / SKILL_FILE):
                copies.append(Copy(path, scope))
            elif os.path.isdir(path):
                groups.append(path)
                if not os.access(path, os.R_OK | os.X_OK):
                    self.unreadable.append(f"could not look in {fs.pretty(path)}: Permission denied")
        return copies, groups


def by_name(agent: Agent, copies: Iterable[Copy]) -> dict[str, list[Copy]]:
    names: dict[str, list[Copy]] = {}
    for copy in copies:
        if name := copy.name_for(agent):
            names.setdefault(name, []).append(copy)
    return names


def loaded_by(agent: Agent, copies: Iterable[Copy]) -> list[Copy]:
    """The first of each name, and the others too where the agent lists them all."""
    loaded = []
    for rivals in by_name(agent, copies).values():
        loaded += rivals if agent.clash == "keep-all" and _differ(rivals) else rivals[:1]
    return loaded


def collisions(survey: Survey, agents: Iterable[Agent], dirs: Iterable[Path] = ()) -> list[str]:
    warnings: list[str] = []
    alike: dict[tuple[str, ...], list[str]] = {}
    views = [(agent.name, by_name(agent, survey.seen_by(agent)), agent) for agent in agents]
    for _, names, agent in views:
        warnings += [_shadowing(agent, name, copies) for name, copies in names.items() if _differ(copies)]
    folders = [(fs.pretty(folder), [copy.path.name for copy in survey.scan(folder, "project")]) for folder in dirs]
    for reader, spellings in [*((reader, list(names)) for reader, names, _ in views), *folders]:
        for group in _look_alikes(spellings):
            alike.setdefault(group, []).append(reader)
    for group, readers in alike.items():
        warnings.append(f"{' and '.join(group)} look alike, and may get one tool name in {', '.join(readers)}")
    return warnings + list(dict.fromkeys(survey.unreadable))


def _differ(copies: Sequence[Copy]) -> bool:
    try:
        return len(copies) > 1 and len({copy.content.hash for copy in copies}) > 1
    except OSError:
        return True


def _look_alikes(names: Iterable[str]) -> Iterator[tuple[str, ...]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(tool_name(name), []).append(name)
    return (tuple(sorted(group)) for group in groups.values() if len(group) > 1)


def _shadowing(agent: Agent, name: str, copies: Sequence[Copy]) -> str:
    places = [fs.pretty(copy.path) for copy in copies]
    outcome = {
        "first-wins": f"{agent.name} loads {places[0]}",
        "keep-all": f"{agent.name} lists {'both' if len(copies) == 2 else 'them all'}",
        "unknown": f"the vendor of {agent.name} does not say which it loads",
    }
    return f"{name} differs between {' and '.join(places)}; {outcome[agent.clash]}"
