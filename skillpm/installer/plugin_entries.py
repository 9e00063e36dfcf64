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
from skillpm.project.entry_receipts import digest_of, parse_entry_receipts
from skillpm.project.layers import State
from skillpm.project.receipts import ENTRY_RECEIPTS
from skillpm.project.scope import Scope, find_scope
from skillpm.util import fs
from skillpm.util.errors import SkillpmError


def plugin_entries(state: State, roots: Mapping[Path, tuple[Package, Content]]) -> Iterator[Entry]:
    """Yield the entries of the plugins at these roots. The team's come first, and so keep a name that two want."""
    scope, placement, of_team = state.scope, Placement(state), Placement(state.only(TEAM))
    is_portable = path_in_repository(scope) is not None
    values_in, user_wide = cache(_values_in), cache(lambda: _written_user_wide(scope))
    for root in sorted(roots, key=lambda root: (roots[root][0].layer != TEAM, root)):
        package, content = roots[root]
        team_agents = of_team.agents_of(package.agents) if package.layer == TEAM and is_portable else []
        for entry in translate(scope, root, content, placement.agents_of(package.agents)).entries:
            agent, slot = AGENTS[entry.agent], entry.slot
            others = [expand(agent, template, scope.own_project) for template in agent.other_settings]
            files = [Path(file) for file in others if file and slot.is_key and Path(file) != slot.file]
            values = filter(None, (setting(values_in(file), ".".join(slot.key)) for file in files))
            is_set_elsewhere = any((entry.owner, digest_of(value)) not in user_wide() for value in values)
            yield entry._replace(is_personal=entry.agent not in team_agents, is_set_elsewhere=is_set_elsewhere)


def _written_user_wide(scope: Scope) -> set[tuple[str, str]]:
    """Return the owner and the digest of each entry that `install -g` wrote."""
    user = find_scope("user", scope.cwd)
    try:
        receipts = parse_entry_receipts(user, fs.read_bytes(user.own(ENTRY_RECEIPTS))).slots.values()
    except (SkillpmError, OSError):
        return set()  # a command with -g names it
    return {(owner, digest) for receipt in receipts for owner in receipt.owners for digest in receipt.digests}


def _values_in(file: Path) -> dict[str, Any]:
    try:
        return read_settings(file)
    except (OSError, ValueError, RecursionError):
        return {}  # `doctor` names it
