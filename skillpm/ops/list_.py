"""`list`: every skill that each agent sees, managed or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpm import fs
from skillpm.agents.budgets import listing_tokens, over_budget
from skillpm.agents.collisions import collisions
from skillpm.agents.folders import find_agent, read_folders
from skillpm.agents.survey import Copy, Survey
from skillpm.agents.view import View
from skillpm.engine.report import Origin, origin
from skillpm.engine.run import Run
from skillpm.engine.state import State, read_state
from skillpm.errors import SkillpmError
from skillpm.outcome import Outcome, problem
from skillpm.resolvers.kinds import is_fixed
from skillpm.scope.pin import Pin
from skillpm.scope.scope import with_wider
from skillpm.skill.capabilities import capabilities
from skillpm.skill.tokens import Tokens, token_cost


@dataclass(frozen=True)
class Refusal:
    agent: str
    rule: str
    """refused, switched-off or unreadable."""
    reason: str


@dataclass(frozen=True)
class Listed:
    name: str
    scope: str
    state: str
    """ok, missing, stale, edited, foreign, unlocked or unmanaged."""
    description: str
    origin: Origin | None
    folders: list[str]
    agents: list[str]
    """Those that load it."""
    shadowed_for: list[str]
    """Those that load a different skill of its name instead."""
    refused_by: list[Refusal]
    """Those that leave it out for another reason."""
    can: tuple[str, ...]
    """Worked out from the files that are there."""
    tokens: Tokens | None
    pinned: bool
    """Whether the manifest holds it at a commit or a tag, so that `update` does not move it."""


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


@dataclass(frozen=True)
class _Status:
    scope: str
    state: str
    pin: Pin | None = None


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
    skills = _rows(copies, statuses, views, warnings)
    loads = [Load(view.agent.id, len(list(view.loaded())), listing_tokens(view)) for view in views]
    return Listing(skills, loads, warnings=warnings + collisions(survey, agents, dirs))


def _rows(
    copies: Mapping[Path, Copy], statuses: Mapping[Path, _Status], views: Sequence[View], warnings: list[str]
) -> list[Listed]:
    """Copies of one skill that are in one state share a row."""
    rows: dict[tuple[str, str, str, str], Listed] = {}
    row_at = {}
    for path in sorted({*copies, *statuses}, key=str):
        copy = copies.get(path)
        status = statuses.get(path) or _Status(copies[path].scope, "unmanaged")
        description = copy.frontmatter.text("description") if copy else ""
        key = (status.scope, path.name, status.state, description)
        if key not in rows:
            rows[key] = _row(path.name, status, description, copy, warnings)
        rows[key].folders.append(str(path))
        row_at[path] = rows[key]
    readings = [(copy, view) for view in views for copy in view.found]
    for copy, view in sorted(readings, key=lambda reading: str(reading[0].path)):
        _add_reader(row_at[copy.path], view, copy)
    return [rows[key] for key in sorted(rows)]


def _add_reader(row: Listed, view: View, copy: Copy) -> None:
    id = view.agent.id
    obstacle = view.obstacle(copy)
    if obstacle:
        refusal = Refusal(id, obstacle.rule, obstacle.reason)
        if refusal not in row.refused_by:
            row.refused_by.append(refusal)
        return
    readers = row.shadowed_for if view.is_shadowed(copy) else row.agents
    if id not in readers:
        readers.append(id)


def _row(name: str, status: _Status, description: str, copy: Copy | None, warnings: list[str]) -> Listed:
    try:
        can = capabilities(copy.content) if copy else ()
    except OSError as error:
        can = ()
        warnings.append(f"capabilities could not be worked out: {problem(error).message}")
    return Listed(
        name=name,
        scope=status.scope,
        state=status.state,
        description=description,
        origin=origin(status.pin),
        folders=[],
        agents=[],
        shadowed_for=[],
        refused_by=[],
        can=can,
        tokens=token_cost(name, copy.frontmatter) if copy else None,
        pinned=status.pin is not None and is_fixed(status.pin),
    )


def _every_status(state: State) -> tuple[dict[Path, _Status], list[str]]:
    """In this scope and the wider ones, with a warning for each of those that cannot be read."""
    statuses = _statuses(state)
    warnings = []
    for scope in with_wider(state.scope)[1:]:
        try:
            statuses.update(_statuses(read_state(scope)))
        except (SkillpmError, OSError) as error:
            warnings.append(f"the {scope.kind} scope's skills are shown as unmanaged: {problem(error).message}")
    return statuses, warnings


def _statuses(state: State) -> dict[Path, _Status]:
    kind = state.scope.kind
    statuses = {}
    for name in state.manifest.skills.keys() - state.lock.skills.keys():
        statuses.update(dict.fromkeys(state.placement.paths(name, None), _Status(kind, "unlocked")))
    for copy in state.copies():
        if copy.pin or copy.found:
            statuses[copy.path] = _Status(kind, copy.state.value, copy.pin)
    return statuses
