"""Gathering every copy and its state, for the agents that were asked about."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillpm.agents.budgets import listing_tokens, over_budget
from skillpm.agents.collisions import collisions
from skillpm.agents.folders import find_agent, real_read_folders
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.view import View
from skillpm.engine.abilities import KnownCapabilities
from skillpm.engine.members import with_outer
from skillpm.engine.run import Run
from skillpm.engine.state import State, read_state
from skillpm.errors import SkillpmError
from skillpm.ops.list_.plugins import plugin_row
from skillpm.ops.list_.rows import Listed, Status, disabled_row, skill_rows
from skillpm.outcome import Outcome, problem
from skillpm.scope.copies import Copy as InstalledCopy
from skillpm.scope.copies import Shape
from skillpm.scope.pin import Pin
from skillpm.skill.content import Content


@dataclass(frozen=True)
class Load:
    """What one agent has in every prompt."""

    id: str
    skills: int
    tokens: int


@dataclass(frozen=True)
class Listing(Outcome):
    skills: list[Listed]
    agents: list[Load]


def list_skills(run: Run, agent_ids: Sequence[str] = ()) -> Listing:
    state = read_state(run.scope)
    project = run.scope.own_project
    agents = [find_agent(id) for id in agent_ids] or state.placement.agents_in_play()
    dirs = [] if agent_ids else state.placement.dirs()
    read = real_read_folders(agents, project)
    statuses, contents, disabled, warnings = _known(state, read)
    if agent_ids:
        disabled = [(row, paths) for row, paths in disabled if any(path.parent in read for path in paths)]
        statuses = {path: status for path, status in statuses.items() if path.parent in read}

    survey = Survey(project, contents)
    copies = {copy.path: copy for folder in dirs for copy in survey.scan(folder, run.scope.kind)}
    views = [View(agent, survey) for agent in agents]
    for view in views:
        copies.update({copy.path: copy for copy in view.found})
        warnings += over_budget(view)

    rows = _skills_and_plugins(copies, statuses, views, warnings)
    rows += [row for row, _ in disabled]
    rows.sort(key=lambda row: (row.scope, row.name))
    loads = [Load(view.agent.id, len(list(view.loaded())), listing_tokens(view)) for view in views]

    of_plugins = {path: status.plugin_name for path, status in statuses.items() if status.plugin_name}
    warnings += collisions(survey, agents, dirs, of_plugins)
    return Listing(rows, loads, warnings=warnings)


def _skills_and_plugins(
    copies: Mapping[Path, Copy], statuses: Mapping[Path, Status], views: Sequence[View], warnings: list[str]
) -> list[Listed]:
    plugins: dict[tuple[str, str | None, str], dict[Path, Status]] = {}
    for path, status in statuses.items():
        if status.plugin_name:
            plugins.setdefault((status.scope, status.root, status.plugin_name), {})[path] = status
    places = {path for parts in plugins.values() for path in parts}
    rest = {path: status for path, status in statuses.items() if path not in places}
    alone = {path: copy for path, copy in copies.items() if not _is_inside(path, places)}
    rows = skill_rows(alone, rest, views, warnings)
    rows += [plugin_row(name, parts, views, warnings) for (_, _, name), parts in plugins.items()]
    return rows


def _is_inside(path: Path, places: set[Path]) -> bool:
    return bool(places) and not places.isdisjoint([path, *path.parents])


class _Known(NamedTuple):
    """What the locks say."""

    statuses: dict[Path, Status]
    contents: dict[Path, Content]
    """Of the skills that are as locked, which need not be read again."""
    disabled: list[tuple[Listed, list[Path]]]
    """Each with the places that it would have."""
    warnings: list[str]


def _known(state: State, read: Collection[Path]) -> _Known:
    """In this scope, the projects above it and the wider scopes. `read` are the folders that agents read here."""
    known = _Known({}, {}, [], [])
    _add_scope(known, state, None)
    for scope in with_outer(state.scope)[1:]:
        try:
            outer = read_state(scope)
            if scope.kind != "project":
                _add_scope(known, outer, None)
            elif state.inherited or not set(read).isdisjoint(outer.placement.folders()):
                _add_scope(known, outer, Path(os.path.relpath(scope.root, state.scope.root)).as_posix())
        except (SkillpmError, OSError) as error:
            whose = "the root's" if scope.kind == "project" else f"the {scope.kind} scope's"
            known.warnings.append(f"{whose} skills are shown as unmanaged: {problem(error).message}")
    return known


def _add_scope(known: _Known, state: State, root: str | None) -> None:
    def status(name: str, condition: str, pin: Pin | None = None, plugin: Pin | None = None) -> Status:
        return Status(state.scope.kind, condition, pin, plugin, state.is_personal(name), root)

    placement = state.placement
    for name in state.manifest.skills.keys() - state.lock.skills.keys():
        known.statuses.update(dict.fromkeys(placement.paths(name, None), status(name, "unlocked")))
    disk = state.disk(state.lock.skills)
    capabilities = KnownCapabilities(state.scope)
    for copy in state.copies(disk):
        if not (copy.pin or copy.found):
            continue
        plugin = state.lock.skills[copy.name] if copy.pin and copy.plugin else None
        found = status(copy.name, copy.state.value, copy.pin, plugin)
        content = disk.content(copy.path)
        if copy.pin and content and _is_exactly_as_locked(copy, content):
            known.contents[copy.path] = content
            with suppress(OSError):  # its row tries again, and says why
                found = found._replace(can=capabilities.of(copy.key, copy.pin, content))
        known.statuses[copy.path] = found
    capabilities.save()
    for name, pin in placement.disabled(state.lock.skills).items():
        if pin.build is None:
            known.disabled.append((disabled_row(name, status(name, "disabled", pin)), placement.paths(name, pin)))


def _is_exactly_as_locked(copy: InstalledCopy, content: Content) -> bool:
    """A plain skill in a folder of its own, with not even other line ends."""
    if copy.pin is None or copy.plugin or copy.found is None or copy.found.shape is not Shape.FOLDER:
        return False
    return (content.hash, content.executable) == (copy.pin.result, copy.pin.executable)
