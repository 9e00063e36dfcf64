"""What a skill can lack, and the layout of copies that it is looked for in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.agents.folders import install_folder, read_folders
from skillpm.engine.personal import Choices
from skillpm.engine.placement import Placement
from skillpm.engine.siblings import Sibling
from skillpm.engine.upstream import Upstreams
from skillpm.scope.manifest import Manifest
from skillpm.scope.pin import SCOPES_AGENTS, Pin
from skillpm.scope.scope import Scope
from skillpm.skill.content import SKILL_FILE, Content, folders_of


class Rule(StrEnum):
    """Each value is the spelling in JSON."""

    SKILL = "skill"
    ALIAS = "alias"
    PATH = "path"
    BUILD = "build"
    PROGRAM = "program"
    VARIABLE = "variable"
    UNCHECKED = "unchecked"


class Lack(NamedTuple):
    rule: Rule
    skill: str
    target: str
    cause: str = ""
    """A clause that follows the target."""
    mend: str = ""
    sibling: Sibling | None = None
    """In place of `mend`: the skill whose install would do it."""
    is_declared: bool = False
    place: str = SKILL_FILE
    """The file that says so, and the line if that is known."""


class Subject(NamedTuple):
    """A copy to be judged."""

    path: Path
    pin: Pin
    content: Content
    in_whole: bool = False
    """Whether it is a skill inside the whole copy of a plugin."""

    @property
    def name(self) -> str:
        member = self.pin.part.member if self.pin.part else None
        return member.name if member else self.path.name

    @property
    def is_whole_plugin(self) -> bool:
        return self.pin.part is not None and self.pin.part.member is None


@dataclass(frozen=True)
class Layout:
    """A scope's skills as they are, or as a plan will leave them."""

    scope: Scope
    manifest: Manifest
    placement: Placement
    pins: Mapping[Path, Pin]
    """What belongs at each copy's path."""
    planned: Mapping[Path, Content | None]
    """Stands in for the disk at these paths."""
    upstreams: Upstreams
    choices: Choices = field(default_factory=Choices)
    _listings: dict[Path, set[str]] = field(default_factory=dict)

    def exists(self, path: Path) -> bool:
        for copy in (path, *path.parents):
            if copy in self.planned:
                return path.relative_to(copy).as_posix() in self._paths_in(copy)
            # A copy that is missing as a whole is a fault of its own.
            if copy in self.pins and not os.path.exists(copy):
                return True
        return os.path.exists(path)

    def finds_skill(self, folder: Path, name: str) -> bool:
        """Whether every agent that this folder is for has a skill of that name, in any folder that it reads."""
        wholes = [path for path in (folder, *folder.parents) if path in self._whole_plugins]
        if wholes:
            folder = wholes[0].parent
        if self._has_skill(folder, name):
            return True
        readers = self._readers.get(folder, [])
        return bool(readers) and all(any(self._has_skill(other, name) for other in folders) for folders in readers)

    def installed_as(self, folder: Path, like: Pin, path: str) -> str | None:
        """The name under which this folder has the skill at that path in the same source."""
        return self._names.get((folder, like.source.location, path))

    def only_for(self, name: str, *wanted: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """What `--only` must say for a skill to reach all of these agents, and keep those that it has."""
        holder = self.by_name.get(name)
        choices = [*wanted, holder.agents] if holder else wanted
        agents = [agent for choice in choices for agent in self.placement.agents_of(choice)]
        follows_scope = any(choice is None or SCOPES_AGENTS in choice for choice in choices)
        if not follows_scope or not set(agents).issubset(self.placement.agents):
            return tuple(dict.fromkeys(agents))
        return (SCOPES_AGENTS,) if holder and holder.agents else None

    def scope_for(self, needer: Subject, name: str) -> Scope:
        """The layer that a skill belongs in for another's sake: a personal skill changes none of the team's files."""
        personal = self.choices.personal
        is_teams = name in self.by_name and name not in personal
        return self.scope.personal if needer.name in personal and not is_teams else self.scope.team

    def _has_skill(self, folder: Path, name: str) -> bool:
        in_plugins = (names for path, names in self._whole_plugins.items() if path.parent == folder)
        return self.exists(folder / name / SKILL_FILE) or any(name in names for names in in_plugins)

    @cached_property
    def _whole_plugins(self) -> Mapping[Path, set[str]]:
        """Each with the names of its skills."""
        wholes = {path: pin.plugin for path, pin in self.pins.items() if pin.part and not pin.part.member}
        return {path: {member.name for member in plugin.included} for path, plugin in wholes.items() if plugin}

    def _paths_in(self, copy: Path) -> set[str]:
        if copy not in self._listings:
            content = self.planned[copy]
            self._listings[copy] = {".", *content.files, *folders_of(content.files)} if content else set()
        return self._listings[copy]

    @cached_property
    def by_name(self) -> Mapping[str, Pin]:
        return {path.name: pin for path, pin in self.pins.items()}

    @cached_property
    def _names(self) -> Mapping[tuple[Path, str, str], str]:
        return {(copy.parent, pin.source.location, pin.path): copy.name for copy, pin in self.pins.items()}

    @cached_property
    def _readers(self) -> Mapping[Path, list[list[Path]]]:
        readers: dict[Path, list[list[Path]]] = {}
        for agent in self.placement.agents_in_play():
            own = install_folder(agent, self.scope)
            if own:
                folders = [fs.real(folder) for _, folder in read_folders(agent, self.scope.own_project)]
                readers.setdefault(fs.real(own), []).append(folders)
        return readers
