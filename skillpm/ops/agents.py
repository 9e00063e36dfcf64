"""`agents`: the known agents, their folders, and which are chosen or on this machine."""

from skillpm.agents.folders import detect, install_folder
from skillpm.agents.placement import Placement
from skillpm.agents.table import AGENTS, Agent
from skillpm.ops.run import Run
from skillpm.project.layers import read_state
from skillpm.project.scope import Scope, find_scope
from skillpm.util import fs
from skillpm.util.diagnostics import Outcome
from skillpm.util.frozen import frozen


@frozen
class KnownAgent:
    id: str
    name: str
    project: str
    user: str | None
    system: str | None
    detected: bool
    chosen: bool


@frozen
class KnownAgents(Outcome):
    agents: list[KnownAgent]


def list_agents(run: Run) -> KnownAgents:
    scope = run.scope
    chosen = Placement(read_state(scope)).agents
    detected = detect(scope.project)
    user_scope = find_scope("user", scope.cwd)
    system_scope = find_scope("system", scope.cwd)
    rows = [
        KnownAgent(
            id=agent.id,
            name=agent.name,
            project=agent.project,
            user=_shown_folder(agent, user_scope),
            system=_shown_folder(agent, system_scope),
            detected=agent in detected,
            chosen=agent.id in chosen,
        )
        for agent in AGENTS.values()
    ]
    return KnownAgents(rows)


def _shown_folder(agent: Agent, scope: Scope) -> str | None:
    folder = install_folder(agent, scope)
    return fs.pretty(folder) if folder else None
