"""Gathering every copy and its state, for the agents that were asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.agents.budgets import listing_tokens, over_budget
from skillpm.agents.collisions import collisions
from skillpm.agents.folders import find_agent, read_folders
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.view import View
from skillpm.engine.run import Run
from skillpm.engine.state import State, read_state
from skillpm.errors import SkillpmError
from skillpm.ops.list_.plugins import plugin_row
from skillpm.ops.list_.rows import Listed, Status, skill_rows
from skillpm.outcome import Outcome, problem
from skillpm.scope.scope import with_wider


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
    statuses, warnings = _every_status(state)
    if agent_ids:
        read = {fs.real(folder) for agent in agents for _, folder in read_folders(agent, project)}
        statuses = {path: status for path, status in statuses.items() if path.parent in read}

    survey = Survey(project)
    copies = {copy.path: copy for folder in dirs for copy in survey.scan(folder, run.scope.kind)}
    views = [View(agent, survey) for agent in agents]
    for view in views:
        copies.update({copy.path: copy for copy in view.found})
        warnings += over_budget(view)
    of_plugins = {path: status.plugin_name for path, status in statuses.items() if status.plugin_name}
    skills = _skills_and_plugins(copies, statuses, views, warnings)
    loads = [Load(view.agent.id, len(list(view.loaded())), listing_tokens(view)) for view in views]
    return Listing(skills, loads, warnings=warnings + collisions(survey, agents, dirs, of_plugins))


def _skills_and_plugins(
    copies: Mapping[Path, Copy], statuses: Mapping[Path, Status], views: Sequence[View], warnings: list[str]
) -> list[Listed]:
    plugins: dict[tuple[str, str], dict[Path, Status]] = {}
    for path, status in statuses.items():
        if status.plugin_name:
            plugins.setdefault((status.scope, status.plugin_name), {})[path] = status
    places = {path for parts in plugins.values() for path in parts}
    rest = {path: status for path, status in statuses.items() if path not in places}
    alone = {path: copy for path, copy in copies.items() if path not in places and places.isdisjoint(path.parents)}
    rows = skill_rows(alone, rest, views, warnings)
    rows += [plugin_row(name, parts, views, warnings) for (_, name), parts in plugins.items()]
    return sorted(rows, key=lambda row: (row.scope, row.name))


def _every_status(state: State) -> tuple[dict[Path, Status], list[str]]:
    """In this scope and the wider ones, with a warning for each of those that cannot be read."""
    statuses = _statuses(state)
    warnings = []
    for scope in with_wider(state.scope)[1:]:
        try:
            statuses.update(_statuses(read_state(scope)))
        except (SkillpmError, OSError) as error:
            warnings.append(f"the {scope.kind} scope's skills are shown as unmanaged: {problem(error).message}")
    return statuses, warnings


def _statuses(state: State) -> dict[Path, Status]:
    kind = state.scope.kind
    statuses = {}
    for name in state.manifest.skills.keys() - state.lock.skills.keys():
        statuses.update(dict.fromkeys(state.placement.paths(name, None), Status(kind, "unlocked")))
    for copy in state.copies():
        if copy.pin or copy.found:
            plugin = state.lock.skills[copy.name] if copy.pin and copy.plugin else None
            statuses[copy.path] = Status(kind, copy.state.value, copy.pin, plugin)
    return statuses
