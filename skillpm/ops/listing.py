"""`list`: every skill that each agent sees, managed or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpm.agents.budgets import listing_tokens, over_budget
from skillpm.agents.collisions import Copy, Survey, by_name, collisions, loaded_by
from skillpm.agents.folders import find_agent, install_folders, read_folders
from skillpm.engine.report import Origin, origin
from skillpm.engine.run import Run
from skillpm.engine.state import agents_in_play, read_state, target_folders
from skillpm.errors import SkillpmError
from skillpm.ops.verify import copy_state
from skillpm.outcome import Outcome, problem
from skillpm.scope.lock import Pin
from skillpm.scope.scope import Scope, with_wider
from skillpm.skill.capabilities import capabilities
from skillpm.skill.tokens import Tokens, token_cost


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
    shadowed_for: list[str]
    can: tuple[str, ...]
    """Worked out from the files that are there."""
    tokens: Tokens | None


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
class _Managed:
    scope: str
    state: str
    pin: Pin | None


def list_skills(run: Run, agent_ids: Sequence[str] = ()) -> Listing:
    scope = run.scope
    project = scope.own_project
    manifest = read_state(scope).manifest
    agents = [find_agent(id) for id in agent_ids] or agents_in_play(scope, manifest)
    managed, warnings = _managed(scope), []
    for wider in with_wider(scope)[1:]:
        try:
            managed |= _managed(wider)
        except (SkillpmError, OSError) as error:
            warnings.append(f"the {wider.kind} scope's skills are shown as unmanaged: {problem(error).message}")
    survey = Survey(project)
    readers: dict[Path, list[str]] = {}
    losers: dict[Path, list[str]] = {}
    dirs = [] if agent_ids else install_folders(scope, (), manifest.dirs)
    copies = {copy.path: copy for folder in dirs for copy in survey.scan(folder, scope.kind)}
    loads = []
    for agent in agents:
        for copy in (seen := survey.seen_by(agent)):
            copies[copy.path] = copy
            readers.setdefault(copy.path, []).append(agent.id)
        loaded = loaded_by(agent, seen)
        loads.append(Load(agent.id, len(loaded), listing_tokens(agent, loaded)))
        warnings += over_budget(agent, loaded)
        for first, *rest in by_name(agent, seen).values():
            for copy in rest:
                if agent.clash == "first-wins" and copy.content.hash != first.content.hash:
                    losers.setdefault(copy.path, []).append(agent.id)
    if agent_ids:
        read = {folder.resolve() for agent in agents for _, folder in read_folders(agent, project)}
        managed = {path: one for path, one in managed.items() if path.parent in read}

    rows: dict[tuple[str, str, str, str], Listed] = {}
    for path in sorted({*copies, *managed}, key=str):
        found: Copy | None = copies.get(path)
        ours = managed.get(path) or _Managed(copies[path].scope, "unmanaged", None)
        description = found.frontmatter.text("description") if found else ""
        if (key := (ours.scope, path.name, ours.state, description)) not in rows:
            can, tokens = _can(found, warnings), token_cost(path.name, found.frontmatter) if found else None
            rows[key] = Listed(
                path.name, ours.scope, ours.state, description, origin(ours.pin), [], [], [], can, tokens
            )
        row = rows[key]
        row.folders.append(str(path))
        row.agents.extend(id for id in readers.get(path, ()) if id not in row.agents)
        row.shadowed_for.extend(id for id in losers.get(path, ()) if id not in row.shadowed_for)
    return Listing([rows[key] for key in sorted(rows)], loads, warnings=warnings + collisions(survey, agents, dirs))


def _can(copy: Copy | None, warnings: list[str]) -> tuple[str, ...]:
    try:
        return capabilities(copy.content) if copy else ()
    except OSError as error:
        warnings.append(f"capabilities could not be worked out: {problem(error).message}")
        return ()


def _managed(scope: Scope) -> dict[Path, _Managed]:
    state = read_state(scope)
    folders, pins = target_folders(scope, state.manifest), state.lock.skills
    wanted = {folder / name: pin for folder in folders for name, pin in pins.items()}
    found, receipts = state.disk(pins).survey(wanted, ())
    rows = {
        folder / name: _Managed(scope.kind, "unlocked", None)
        for name in state.manifest.skills.keys() - pins.keys()
        for folder in folders
    }
    for path in {*wanted, *found}:
        pin = wanted.get(path)
        rows[path] = _Managed(scope.kind, copy_state(pin, found.get(path), receipts.get(path)), pin)
    return rows
