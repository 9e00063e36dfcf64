"""The skills of the agent `mcp`, for a process that stays up: only what a lock pins, and only while it is so."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm import fs
from skillpm.agents.folders import install_folders
from skillpm.agents.table import MCP
from skillpm.engine.as_installed import action_on, breaches
from skillpm.engine.members import with_outer
from skillpm.engine.run import Run
from skillpm.engine.session import Session, in_scope, open_fetcher
from skillpm.engine.state import State, read_state
from skillpm.engine.trust import Trust
from skillpm.errors import ErrorKind, SkillpmError, suggest
from skillpm.library import Library
from skillpm.ops.verify import fault
from skillpm.outcome import Problem, problem
from skillpm.scope.copies import Disk
from skillpm.scope.pin import Pin
from skillpm.scope.policy import Policy
from skillpm.scope.scope import Scope, find_scope
from skillpm.skill.content import SKILL_FILE
from skillpm.skill.loaded import LoadedSkill
from skillpm.skill.names import skill_name, tool_name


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
    pin: Pin
    state: State


class ServedSkills:
    """What `skillpm mcp` serves in a folder: the project's skills, its root's, the user's. For one thread."""

    def __init__(self, directory: str | os.PathLike[str] = ".") -> None:
        self._directory = fs.real(Path(directory))
        self._project: Scope | None = None
        """Where it was started. That project's policies judge the skills of the wider scopes too."""
        self._readings: list[_Reading | Problem] = []
        self._places: dict[str, _Place] = {}
        self._verdicts: dict[str, LoadedSkill | Problem] = {}
        self._unwanted: dict[str, Problem] = {}
        """Why each skill that has no place here, though one might expect it to, has none."""
        self._scope_problems: list[Problem] = []
        self._library = Library([])

    def library(self) -> Library:
        """The same one each time, until something changes."""
        self._refresh()
        return self._library

    def load(self, name: str) -> ServedSkill:
        """One skill, with every file in its folder checked again. Raises SkillpmError with the reason if it fails."""
        self._refresh()
        name = self._find(name)
        place = self._places[name]
        verdicts = _examine(place.state, self._judged_with(place), self._project)
        if any(_refusal_in(verdict) != _refusal_in(self._verdicts[each]) for each, verdict in verdicts.items()):
            self._verdicts.update(verdicts)
            self._library = self._new_library()
        verdict = verdicts[name]
        if isinstance(verdict, Problem):
            raise _not_served(name, verdict)
        return ServedSkill(verdict, place.path)

    def _judged_with(self, place: _Place) -> dict[Path, Pin]:
        """A policy judges a plugin as a whole."""
        if place.pin.plugin is None:
            return {place.path: place.pin}
        beside = [other for other in self._places.values() if other.state is place.state]
        return {other.path: other.pin for other in beside if other.pin.plugin is place.pin.plugin}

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
            if isinstance(reading, Problem):
                if reading not in self._scope_problems:  # a policy that cannot be read fails each scope alike
                    self._scope_problems.append(reading)
                continue
            try:
                self._add(reading.state)
            except (SkillpmError, OSError) as error:
                self._scope_problems.append(problem(error))
        self._library = self._new_library()

    def _add(self, state: State) -> None:
        """A nearer scope keeps a name even if its copy is refused, so that no other skill is served in its stead."""
        [folder] = install_folders(state.scope, [MCP.id], ())
        wanted = _inside(folder, state.placement.wanted(state.lock.skills))
        for name, reason in _unwanted(state, folder, wanted):
            self._unwanted.setdefault(name, problem(reason, name))
        wanted = {path: pin for path, pin in wanted.items() if path.name not in self._places}
        self._verdicts.update(_examine(state, wanted, self._project))
        self._places.update({path.name: _Place(path, pin, state) for path, pin in wanted.items()})

    def _new_library(self) -> Library:
        skills = [verdict for verdict in self._verdicts.values() if isinstance(verdict, LoadedSkill)]
        problems = [*self._scope_problems, *filter(None, map(_refusal_in, self._verdicts.values()))]
        for name, reason in self._unwanted.items():
            if name not in self._places and reason.kind is not ErrorKind.CHOICE:
                problems.append(reason)
        return Library(skills, [found.message for found in problems])

    def _find(self, typed: str) -> str:
        """By its name, its tool name, or PLUGIN:SKILL."""
        if typed in self._places:
            return typed
        for name, place in self._places.items():
            if place.pin.part and typed == f"{place.pin.part.plugin}:{name}":
                return name
        if typed in self._unwanted:
            raise _not_served(typed, self._unwanted[typed])
        for name in self._places:
            if tool_name(name) == tool_name(typed):
                return name
        message = f"there is no skill called {typed}{suggest(typed, self._places)}"
        raise SkillpmError(message, kind=ErrorKind.NOT_FOUND, details=[found.message for found in self._scope_problems])


def _read(scope: Scope, project: Scope) -> _Reading | Problem:
    try:
        [folder] = install_folders(scope, [MCP.id], ())
        changed_at = folder.stat().st_mtime_ns if folder.exists() else None
        # Less the warning, which tells a cached policy's age and so changes by the minute.
        policies = [policy._replace(warning="") for policy in _offline(scope, project).policies]
        return _Reading(read_state(scope), policies, changed_at)
    except (SkillpmError, OSError) as error:
        return problem(error)


def _offline(scope: Scope, project: Scope | None) -> Run:
    return Run(scope, offline=True, dry_run=True, started_in=project)


def _inside(folder: Path, places: Mapping[Path, Pin]) -> dict[Path, Pin]:
    return {path: pin for path, pin in places.items() if path.parent == folder}


def _unwanted(state: State, folder: Path, wanted: Collection[Path]) -> Iterator[tuple[str, SkillpmError]]:
    scope, placement = state.scope, state.placement
    for path, pin in _inside(folder, placement.places(placement.disabled(state.lock.skills))).items():
        name = pin.part.plugin if pin.part else path.name
        hint = f"{scope.command('enable', name)} switches it on"
        yield path.name, SkillpmError(f"{name} is disabled", hint, kind=ErrorKind.CHOICE)
    for file in folder.glob(f"*/{SKILL_FILE}"):
        if file.parent not in wanted:
            message = f"{fs.pretty(file.parent)} is not in {fs.pretty(scope.lock)}"
            hint = f"only a skill that {scope.command('install', 'SOURCE', '--only', MCP.id)} has pinned is served"
            yield file.parent.name, SkillpmError(message, hint, kind=ErrorKind.DRIFT)


def _examine(state: State, wanted: Mapping[Path, Pin], project: Scope | None) -> dict[str, LoadedSkill | Problem]:
    """The survey and the check that `verify` makes, for these copies alone. No source is read."""
    names = {pin.part.plugin if pin.part else path.name for path, pin in wanted.items()}
    pins = {key: pin for key, pin in state.lock.skills.items() if skill_name(key) in names}
    disk = Disk(state.receipts, pins, state.homes(pins), stamps=None, system=False)
    found: dict[str, LoadedSkill | Problem] = {}
    copies = []
    for path, pin in wanted.items():
        try:
            copies += disk.survey({path: pin})
        except (SkillpmError, OSError) as error:
            found[path.name] = problem(error, path.name)
    run = _offline(state.scope, project)
    # Not open_session, which trims the cache.
    with open_fetcher(run) as fetcher:
        breached = breaches(in_scope(Session(run, fetcher, Trust(run)), state), pins, disk, copies)
    for copy in copies:
        path = copy.path
        refusal = fault(state.scope, action_on(copy), ()) or breached.get(copy.key)
        found[path.name] = refusal or _opened(LoadedSkill(path.name, disk.content(path) or path))
    return found


def _opened(skill: LoadedSkill) -> LoadedSkill | Problem:
    """SKILL.md is read now, so that a later edit to it cannot fail a search."""
    try:
        _ = skill.description
    except (SkillpmError, OSError) as error:
        return problem(error, skill.name)
    return skill


def _refusal_in(verdict: LoadedSkill | Problem) -> Problem | None:
    return verdict if isinstance(verdict, Problem) else None


def _not_served(name: str, reason: Problem) -> SkillpmError:
    return SkillpmError(
        f"{name} is not served: {reason.message}", reason.hint, kind=reason.kind, details=reason.details
    )
