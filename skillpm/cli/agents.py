"""`skillpm agents`."""

from functools import partial
from typing import Annotated

from skillpm.cli.options import OutputFlags, ScopeFlags, flag
from skillpm.cli.present import finish, start
from skillpm.cli.render.text import heading_row, table
from skillpm.ops.agents import KnownAgents, list_agents


def agents(
    output: OutputFlags,
    scope: ScopeFlags,
    active: Annotated[bool, flag("--active", help="Only those that you install for, or have on this machine.")] = False,
) -> int:
    """List the agents that skillpm knows, and their skill folders.

    The first column has the names that -a takes.

    Example: skillpm agents --active
    """
    known = list_agents(start(scope, output))
    if active:
        known = KnownAgents([agent for agent in known.agents if agent.chosen or agent.detected])
    return finish(known, output, body=partial(_print_agents, system=scope.system))


def _print_agents(known: KnownAgents, *, system: bool) -> None:
    rows = [heading_row("agent", "name", "project", "system" if system else "user", "")]
    active_first = sorted(known.agents, key=lambda agent: not (agent.chosen or agent.detected))
    for agent in active_first:
        marks = []
        if agent.chosen:
            marks.append("chosen")
        if agent.detected:
            marks.append("on this machine")
        folder = agent.system if system else agent.user
        rows.append([(agent.id, "bold"), agent.name, agent.project, folder or "-", (", ".join(marks), "green")])
    table(rows)
