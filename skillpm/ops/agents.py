"""`agents`: the known agents, their folders, and which are chosen or on this machine."""

from dataclasses import dataclass

from skillpm import fs
from skillpm.agents.folders import detect, install_folder
from skillpm.agents.table import AGENTS
from skillpm.engine.run import Run
from skillpm.engine.state import chosen_agents, read_state
from skillpm.outcome import Outcome
from skillpm.scope.scope import find_scope


@dataclass(frozen=True)
class KnownAgent:
    id: str
    name: str
    project: str
    user: str | None
    system: str | None
    detected: bool
    chosen: bool


@dataclass(frozen=True)
class KnownAgents(Outcome):
    agents: list[KnownAgent]


def list_agents(run: Run) -> KnownAgents:
    scope = run.scope
    chosen, detected = chosen_agents(scope, read_state(scope).manifest), detect(scope.project)
    scopes = find_scope("user", scope.cwd), find_scope("system", scope.cwd)
    rows = []
    for agent in AGENTS.values():
        user, system = (fs.pretty(folder) if (folder := install_folder(agent, one)) else None for one in scopes)
        rows.append(
            KnownAgent(agent.id, agent.name, agent.project, user, system, agent in detected, agent.id in chosen)
        )
    return KnownAgents(rows)
