"""The types for what a skill is missing, and for the copies among which that is looked for."""

import os
from collections.abc import Collection, Mapping
from dataclasses import field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import install_folder, read_folders
from skillpm.agents.placement import Placement
from skillpm.content.files import Content, folders_of
from skillpm.doctor.siblings import Sibling
from skillpm.doctor.upstream import Upstreams
from skillpm.model.names import SKILL_FILE, TEAM
from skillpm.model.package import SCOPES_AGENTS, Artifact, Package, Pin
from skillpm.project.manifest import Manifest
from skillpm.project.scope import Scope
from skillpm.util import fs
from skillpm.util.frozen import frozen


class DoctorRule(StrEnum):
    """The kind of requirement that is missing. Each value is the spelling in JSON."""

    SKILL = "skill"
    ALIAS = "alias"
    PATH = "path"
    BUILD = "build"
    PROGRAM = "program"
    PACKAGES = "packages"
    VARIABLE = "variable"
    UNCHECKED = "unchecked"


class MissingRequirement(NamedTuple):
    rule: DoctorRule
    skill: str
    target: str
    cause: str = ""
    """A clause that follows the target."""
    fix: str = ""
    sibling: Sibling | None = None
    """In place of `fix`: the skill whose install would do it."""
    is_declared: bool = False
    place: str = SKILL_FILE
    """The file that says so, and the line if that is known."""


@frozen
class DoctorFinding:
    """A problem that `doctor` reports. The fields are the keys of its JSON output."""

    rule: str
    skills: tuple[str, ...]
    agent: str | None
    message: str
    mend: str
    """A command in backticks, or a step."""
    details: tuple[str, ...] = ()
    """Each place that it was found at."""


class Subject(NamedTuple):
    """A copy to be checked."""

    path: Path
    package: Package
    artifact: Artifact
    content: Content
    in_whole: bool = False
    """Whether it is a skill inside the whole copy of a plugin."""

    @property
    def name(self) -> str:
        return self.artifact.name

    @property
    def alias_of(self) -> str | None:
        """Return the skill's name in its source, if it is installed under another."""
        return None if self.artifact.cut else self.artifact.pin.select.skill


@frozen
class Surroundings:
    """A scope's skills as they are, or as a plan will leave them."""

    scope: Scope
    manifest: Manifest
    placement: Placement
    packages: Mapping[str, Package]
    artifacts: Mapping[Path, Artifact]
    """What belongs at each copy's path."""
    planned: Mapping[Path, Content | None]
    """Stands in for the disk at these paths."""
    upstreams: Upstreams
    _listings: dict[Path, set[str]] = field(default_factory=dict)

    def exists(self, path: Path) -> bool:
        # Most paths that are asked about lie in no copy, and making a path's parents is slow.
        for copy in (path, *path.parents) if not self._copy_names.isdisjoint(path.parts) else ():
            if copy in self.planned:
                return path.relative_to(copy).as_posix() in self._paths_in(copy)
            # A copy that is missing as a whole is a fault of its own.
            if copy in self.artifacts and not os.path.exists(copy):
                return True
        return os.path.exists(path)

    def finds_skill(self, folder: Path, name: str) -> bool:
        """Return whether every agent that this folder is for has a skill of that name, in any folder that it reads."""
        wholes = [path for path in (folder, *folder.parents) if path in self._whole_plugins]
        if wholes:
            folder = wholes[0].parent
        if self._has_skill(folder, name):
            return True
        readers = self._readers.get(folder, [])
        return bool(readers) and all(any(self._has_skill(other, name) for other in folders) for folders in readers)

    def installed_as(self, folder: Path, like: Pin, path: str) -> str | None:
        """Return the name under which this folder has the skill at that path in the same source."""
        return self._names.get((folder, like.source.location, path))

    def only_for(self, name: str, *wanted: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """Return what `--only` must say for a skill to reach all of these agents, and keep those that it has."""
        holder = self.holder_of(name)
        choices = [*wanted, holder.agents] if holder else wanted
        agents = [agent for choice in choices for agent in self.placement.agents_of(choice)]
        follows_scope = any(choice is None or SCOPES_AGENTS in choice for choice in choices)
        if not follows_scope or not set(agents).issubset(self.placement.agents):
            return tuple(dict.fromkeys(agents))
        return (SCOPES_AGENTS,) if holder and holder.agents else None

    def scope_for(self, needer: Subject, name: str) -> Scope:
        """Return the layer that a skill belongs in for another's sake. A personal one changes no team file."""
        layers = {package.layer for package in (needer.package, self.holder_of(name)) if package}
        return self.scope.team if TEAM in layers else self.scope.personal

    def holder_of(self, name: str) -> Package | None:
        """Return the package that has a copy of this name."""
        return self.packages.get(self.by_name[name].package) if name in self.by_name else None

    @cached_property
    def disabled(self) -> Mapping[str, str]:
        """Map each name that a disabled package would take to the name that `enable` takes."""
        return {
            name: package.name for package in self.placement.disabled(self.packages.values()) for name in package.names
        }

    def _has_skill(self, folder: Path, name: str) -> bool:
        in_plugins = (names for path, names in self._whole_plugins.items() if path.parent == folder)
        return self.exists(folder / name / SKILL_FILE) or any(name in names for names in in_plugins)

    @cached_property
    def _copy_names(self) -> set[str]:
        return {path.name for path in (*self.planned, *self.artifacts)}

    @cached_property
    def _whole_plugins(self) -> Mapping[Path, Collection[str]]:
        """Map the path of each whole plugin to the names of its skills."""
        return {path: self.packages[each.package].skills for path, each in self.artifacts.items() if each.is_whole}

    def _paths_in(self, copy: Path) -> set[str]:
        if copy not in self._listings:
            content = self.planned[copy]
            self._listings[copy] = {".", *content.files, *folders_of(content.files)} if content else set()
        return self._listings[copy]

    @cached_property
    def by_name(self) -> Mapping[str, Artifact]:
        return {artifact.name: artifact for artifact in self.artifacts.values()}

    @cached_property
    def _names(self) -> Mapping[tuple[Path, str, str], str]:
        return {(path.parent, each.pin.source.location, each.path): path.name for path, each in self.artifacts.items()}

    @cached_property
    def _readers(self) -> Mapping[Path, list[list[Path]]]:
        readers: dict[Path, list[list[Path]]] = {}
        for agent in self.placement.agents_in_play():
            own = install_folder(agent, self.scope)
            if own:
                folders = [fs.real(folder) for _, folder in read_folders(agent, self.scope.own_project)]
                readers.setdefault(fs.real(own), []).append(folders)
        return readers
