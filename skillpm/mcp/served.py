"""The skills of the agent `mcp`, for a process that stays up: only what a lock pins, and only while it is so."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.folders import install_folders
from skillpm.agents.placement import Placement
from skillpm.agents.table import MCP
from skillpm.content.loaded import LoadedSkill
from skillpm.installer.copies import Disk
from skillpm.mcp.library import Library
from skillpm.model.names import SKILL_FILE, tool_name
from skillpm.model.package import Artifact
from skillpm.ops.common.faults import action_on, breaches, fault
from skillpm.ops.common.workspace import with_outer
from skillpm.ops.run import Run
from skillpm.ops.session import in_scope, offline_session
from skillpm.policy.rules import Policy
from skillpm.project.layers import State, read_state
from skillpm.project.scope import Scope, find_scope
from skillpm.util import fs
from skillpm.util.diagnostics import Diagnostic, failure
from skillpm.util.errors import ErrorKind, SkillpmError, suggest


class ServedSkill(NamedTuple):
    skill: LoadedSkill
    folder: Path


class _Reading(NamedTuple):
    """Of one scope. While it stays equal, no command has changed what is served."""

    state: State
    policies: list[Policy]
    changed_at: int | None
    """Of the agent's folder, since restoring a copy changes none of the scope's files."""


class _Place(NamedTuple):
    path: Path
    artifact: Artifact
    state: State


class ServedSkills:
    """What `skillpm mcp` serves in a folder: the project's skills, its root's, the user's. For one thread."""

    def __init__(self, directory: str | os.PathLike[str] = ".") -> None:
        self._directory = fs.real(Path(directory))
        self._project: Scope | None = None
        """Where it was started. That project's policies judge the skills of the wider scopes too."""
        self._readings: list[_Reading | Diagnostic] = []
        self._places: dict[str, _Place] = {}
        self._verdicts: dict[str, LoadedSkill | Diagnostic] = {}
        self._unwanted: dict[str, Diagnostic] = {}
        """Why each skill that has no place here, though one might expect it to, has none."""
        self._scope_problems: list[Diagnostic] = []
        self._library = Library([])

    def library(self) -> Library:
        """Return the skills that are served. It is the same object each time, until something changes."""
        self._refresh()
        return self._library

    def load(self, name: str) -> ServedSkill:
        """Return one skill, with every file in its folder checked again. Raise with the reason if it fails."""
        self._refresh()
        name = self._find(name)
        place = self._places[name]
        verdicts = _examine(place.state, self._judged_with(place), self._project)
        if any(_refusal_in(verdict) != _refusal_in(self._verdicts[each]) for each, verdict in verdicts.items()):
            self._verdicts.update(verdicts)
            self._library = self._new_library()
        verdict = verdicts[name]
        if isinstance(verdict, Diagnostic):
            raise _not_served(name, verdict)
        return ServedSkill(verdict, place.path)

    def _judged_with(self, place: _Place) -> dict[Path, Artifact]:
        """Return the served copies of a place's package, which a policy judges as a whole."""
        package = place.state.lock.packages[place.artifact.package]
        beside = [self._places[name] for name in package.names if name in self._places]
        return {other.path: other.artifact for other in beside if other.artifact in package.artifacts}

    def _refresh(self) -> None:
        self._project = find_scope("project", self._directory)
        readings = [_read(scope, self._project) for scope in with_outer(self._project) if scope.kind != "system"]
        if readings == self._readings:
            return
        # Emptied first, so that two sets of skills are never in memory at once.
        self._places, self._verdicts, self._unwanted, self._scope_problems = {}, {}, {}, []
        self._library = Library([])
        self._readings = readings
        for reading in readings:
            if isinstance(reading, Diagnostic):
                if reading not in self._scope_problems:  # a policy that cannot be read fails each scope alike
                    self._scope_problems.append(reading)
                continue
            try:
                self._add(reading.state)
            except (SkillpmError, OSError) as error:
                self._scope_problems.append(failure(error))
        self._library = self._new_library()

    def _add(self, state: State) -> None:
        """Add a scope's skills.

        A nearer scope keeps a name even if its copy is refused, so that no other skill is served in its stead.
        """
        [folder] = install_folders(state.scope, [MCP.id], ())
        wanted = _inside(folder, Placement(state).wanted(state.lock.packages.values()))
        for name, reason in _unwanted(state, folder, wanted):
            self._unwanted.setdefault(name, failure(reason, name))
        wanted = {path: artifact for path, artifact in wanted.items() if path.name not in self._places}
        self._verdicts.update(_examine(state, wanted, self._project))
        self._places.update({path.name: _Place(path, artifact, state) for path, artifact in wanted.items()})

    def _new_library(self) -> Library:
        skills = [verdict for verdict in self._verdicts.values() if isinstance(verdict, LoadedSkill)]
        problems = [*self._scope_problems, *filter(None, map(_refusal_in, self._verdicts.values()))]
        for name, reason in self._unwanted.items():
            if name not in self._places and reason.code is not ErrorKind.CHOICE:
                problems.append(reason)
        return Library(skills, [found.message for found in problems])

    def _find(self, typed: str) -> str:
        """Return the name of the skill that is meant by its name, its tool name, or PLUGIN:SKILL."""
        if typed in self._places:
            return typed
        for name, place in self._places.items():
            if place.artifact.is_part and typed == f"{place.artifact.package}:{name}":
                return name
        if typed in self._unwanted:
            raise _not_served(typed, self._unwanted[typed])
        for name in self._places:
            if tool_name(name) == tool_name(typed):
                return name
        message = f"there is no skill called {typed}{suggest(typed, self._places)}"
        raise SkillpmError(message, kind=ErrorKind.NOT_FOUND, details=[found.message for found in self._scope_problems])


def _read(scope: Scope, project: Scope) -> _Reading | Diagnostic:
    try:
        [folder] = install_folders(scope, [MCP.id], ())
        changed_at = folder.stat().st_mtime_ns if folder.exists() else None
        # Less the warning, which tells a cached policy's age and so changes by the minute.
        policies = [policy._replace(warning="") for policy in _offline(scope, project).policies]
        return _Reading(read_state(scope), policies, changed_at)
    except (SkillpmError, OSError) as error:
        return failure(error)


def _offline(scope: Scope, project: Scope | None) -> Run:
    return Run(scope, offline=True, dry_run=True, started_in=project)


def _inside(folder: Path, places: Mapping[Path, Artifact]) -> dict[Path, Artifact]:
    return {path: artifact for path, artifact in places.items() if path.parent == folder}


def _unwanted(state: State, folder: Path, wanted: Collection[Path]) -> Iterator[tuple[str, SkillpmError]]:
    scope, placement = state.scope, Placement(state)
    for path, artifact in _inside(folder, placement.places(placement.disabled(state.lock.packages.values()))).items():
        name = artifact.package
        hint = f"{scope.command('enable', name)} switches it on"
        yield path.name, SkillpmError(f"{name} is disabled", hint, kind=ErrorKind.CHOICE)
    for file in folder.glob(f"*/{SKILL_FILE}"):
        if file.parent not in wanted:
            message = f"{fs.pretty(file.parent)} is not in {fs.pretty(scope.lock)}"
            hint = f"only a skill that {scope.command('install', 'SOURCE', '--only', MCP.id)} has pinned is served"
            yield file.parent.name, SkillpmError(message, hint, kind=ErrorKind.DRIFT)


def _examine(
    state: State, wanted: Mapping[Path, Artifact], project: Scope | None
) -> dict[str, LoadedSkill | Diagnostic]:
    """Check these copies as `verify` does, and return each skill or why it is refused. No source is read."""
    packages = {artifact.package: state.lock.packages[artifact.package] for artifact in wanted.values()}
    disk = Disk(state.scope, state.receipts, packages.values(), stamps=None)
    found: dict[str, LoadedSkill | Diagnostic] = {}
    copies = []
    for path, artifact in wanted.items():
        try:
            copies += disk.survey({path: artifact})
        except (SkillpmError, OSError) as error:
            found[path.name] = failure(error, path.name)
    with offline_session(_offline(state.scope, project)) as session:
        breached = breaches(in_scope(session, state), packages, disk, copies)
    for copy in copies:
        path = copy.path
        refusal = fault(state.scope, action_on(copy), ()) or breached.get(copy.name)
        found[path.name] = refusal or _opened(LoadedSkill(path.name, disk.content(path) or path))
    return found


def _opened(skill: LoadedSkill) -> LoadedSkill | Diagnostic:
    """Read a skill's SKILL.md now, so that a later edit to it cannot fail a search."""
    try:
        _ = skill.description
    except (SkillpmError, OSError) as error:
        return failure(error, skill.name)
    return skill


def _refusal_in(verdict: LoadedSkill | Diagnostic) -> Diagnostic | None:
    return verdict if isinstance(verdict, Diagnostic) else None


def _not_served(name: str, reason: Diagnostic) -> SkillpmError:
    return SkillpmError(
        f"{name} is not served: {reason.message}", reason.hint, kind=reason.code, details=reason.details
    )
