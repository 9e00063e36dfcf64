"""The entries that give installed plugins' parts to the agents that they are installed for."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from skillpm.agents.folders import expand
from skillpm.agents.parts.translate import translate
from skillpm.agents.placement import Placement
from skillpm.agents.settings import read_settings, setting
from skillpm.agents.table import AGENTS
from skillpm.agents.team.files import path_in_repository
from skillpm.content.files import Content
from skillpm.model.entry import Entry
from skillpm.model.names import TEAM
from skillpm.model.package import Package
from skillpm.project.layers import State


def plugin_entries(state: State, roots: Mapping[Path, tuple[Package, Content]]) -> Iterator[Entry]:
    """Yield the entries of the plugins at these roots. The team's come first, and so keep a name that two want."""
    scope, placement, of_team = state.scope, Placement(state), Placement(state.only(TEAM))
    is_portable = path_in_repository(scope) is not None
    values_in = cache(_values_in)
    for root in sorted(roots, key=lambda root: (roots[root][0].layer != TEAM, root)):
        package, content = roots[root]
        team_agents = of_team.agents_of(package.agents) if package.layer == TEAM and is_portable else []
        for entry in translate(scope, root, content, placement.agents_of(package.agents)).entries:
            agent, slot = AGENTS[entry.agent], entry.slot
            others = [expand(agent, template, scope.own_project) for template in agent.other_settings]
            files = [Path(file) for file in others if file and Path(file) != slot.file]
            is_set_elsewhere = slot.is_key and any(setting(values_in(file), ".".join(slot.key)) for file in files)
            yield entry._replace(is_personal=entry.agent not in team_agents, is_set_elsewhere=is_set_elsewhere)


def _values_in(file: Path) -> dict[str, Any]:
    try:
        return read_settings(file)
    except (OSError, ValueError, RecursionError):
        return {}  # `doctor` names it
